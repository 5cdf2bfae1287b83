"""Makes a new project around the installed package."""

from pathlib import Path

from oddsmith.bundle import bundled as bundled  # The Snakefile of release 1.0 imports it from here.

_SNAKEFILE = """\
# Runs every experiment in config/experiments:  snakemake --cores 8
# Or just a few:                                snakemake --cores 8 --config only=stairs,galileo
# The rules are those of the installed Oddsmith, so upgrading it upgrades them.
from oddsmith.bundle import rules_file


include: rules_file()


rule run:
    input:
        rules.oddsmith.input,
"""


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
