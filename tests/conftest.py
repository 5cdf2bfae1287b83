import pytest

from oddsmith.process import raised_limits


@pytest.fixture(autouse=True, scope="session")
def _as_inside_the_package():
    """Many tests call inner layers, which count on the scope that each way in holds."""
    with raised_limits:
        yield


def pytest_collection_modifyitems(items):
    """Files that run Snakemake take longest. They go first, so that the workers end together."""
    items.sort(key=lambda item: not hasattr(item.module, "SNAKEMAKE"))
