"""Makes a new project around the installed package."""

from pathlib import Path

_SNAKEFILE = """\
# Runs every experiment in config/experiments:  snakemake --cores 8
# Or just a few:                                snakemake --cores 8 --config only=stairs,galileo
# The rules are those of the installed Oddsmith, so upgrading it upgrades them.
from oddsmith.pipeline.scaffold import bundled


include: bundled() / "Snakefile"


rule run:
    default_target: True
    input:
        rules.all.input,
"""


def bundled() -> Path:
    """The folder with the workflow, profiles and config: in the wheel, or else the checkout."""
    package = Path(__file__).parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[1]


def make_project(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the files that it wrote, and those that were there and were left alone."""
    files = {
        Path("Snakefile"): _SNAKEFILE.encode(),
        Path(".gitignore"): b"/results/\n.snakemake/\n",
    }
    for part in ("config", "profiles"):
        paths = (path for path in sorted((bundled() / part).rglob("*")) if path.is_file())
        files |= {path.relative_to(bundled()): path.read_bytes() for path in paths}
    written, kept = [], []
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # An experiment is known by its stem, so NAME.yml is the user's version of NAME.yaml.
        if (
            path.exists()
            or path.is_symlink()
            or (path.suffix == ".yaml" and path.with_suffix(".yml").exists())
        ):
            kept.append(path)
        else:
            path.write_bytes(content)
            written.append(path)
    return written, kept
