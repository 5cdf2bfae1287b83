"""A billion staircase trials, to the end."""

import oddsmith
from benchmarks.measure import row, scratch_project, snakemake, staircase


def main():
    with scratch_project(bench=staircase(10**9)) as folder:
        run = snakemake(folder, "only=bench")
        disk = sum(
            path.stat().st_size for path in (folder / "results").rglob("*") if path.is_file()
        )
        row(
            "a billion trials",
            f"{run.seconds:.0f} s",
            f"{run.peak_mb:.0f} MB at peak",
            f"{disk / 1e9:.2f} GB on disk",
        )
        win = oddsmith.load("bench", folder / "results").summary().set_index("question").loc["win"]
        print(f"win: {win.estimate:.6f} against exactly {win.exact:.6f}; agrees: {win.agrees}")
