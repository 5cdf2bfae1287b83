"""Finds the files that come with the package: the workflow, its profiles and the experiments."""

from pathlib import Path


def bundled() -> Path:
    """Their folder: in the wheel, or else the checkout."""
    package = Path(__file__).parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[1]


def rules_file() -> str:
    """The path of Oddsmith's rules, for the `include:` or the `module` of a Snakefile."""
    return str(bundled() / "workflow" / "oddsmith.smk")
