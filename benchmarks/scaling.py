"""Time and peak memory at the usual size, and at ten times that."""

from benchmarks.measure import row, run_once, staircase

SIZES = {
    "trials: 10 and 100 million": lambda n: staircase(n * 10_000_000),
    "points: 20 and 200": lambda n: staircase(100_000).replace(
        "{}", f"{{fall: {{from: 0.001, to: {n * 20}e-3, step: 0.001}}}}"
    ),
    "seeds: 5 and 50": lambda n: staircase(100_000, seeds=f"{{from: 1, to: {n * 5}}}"),
    "turns: 100 and 1,000": lambda n: staircase(1_000_000, more=f"params: {{rolls: {n * 100}}}"),
}


def main():
    row("what grows", "seconds", "peak MB")
    for name, text in SIZES.items():
        small, large = run_once(text(1), cores=2), run_once(text(10), cores=2)
        row(
            name,
            f"{small.seconds:.1f} and {large.seconds:.1f}",
            f"{small.peak_mb:.0f} and {large.peak_mb:.0f}",
        )
