"""The stages of an experiment's results, the files of each, and what the DAG needs to make them."""

import re
from dataclasses import dataclass
from pathlib import Path

from oddsmith.ir.values import fingerprint
from oddsmith.report.headlines import HEADLINES_FILE
from oddsmith.results.store.receipts import WORK, Receipt
from oddsmith.results.store.workbook import WORKBOOK_FILE

TABLES = tuple(
    f"{name}.{ext}"
    for name in ("summary", "by_seed", "comparison", "runs")
    for ext in ("csv", "parquet")
)
TABLE_FILES = (*TABLES, WORKBOOK_FILE)
FIND_FILES = tuple(f"{name}.{ext}" for name in ("found", "searched") for ext in ("csv", "parquet"))
STRATEGY_FILES = ("strategy.csv", "strategy.parquet")
_FILES = {
    "tables": (*TABLE_FILES, *FIND_FILES, *STRATEGY_FILES, "tables/*"),
    "description": ("experiment.json",),
    "report": ("report.html", HEADLINES_FILE, "figures/*"),
}


def slug_of(name: str) -> str:
    """Stands for an experiment in the jobs that a cluster runs, which cannot quote every name."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return name if plain == name else f"{plain[:80]}-{fingerprint(name)[:8]}"


@dataclass(frozen=True)
class Outline:
    """An experiment's place in the DAG, as plain data. Paths start from the results folder."""

    name: str
    plans: dict[str, str]  # for each stage, a fingerprint of all that its files depend on
    inputs: dict[str, list[str]]  # each file behind the tables, with the files that it is made from
    extras: list[str]  # the tables that only some experiments have
    threads: int  # for making the tables

    def receipt(self, stage: str, results: Path) -> Receipt:
        """Its path holds the plan, so Snakemake sees a new input in results that were copied in."""
        plan = self.plans[stage]
        path = results / WORK / "receipts" / stage / f"{slug_of(self.name)}.{plan[:16]}.json"
        return Receipt(path, plan, results / self.name, _FILES[stage])
