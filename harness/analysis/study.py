"""All the tables of one suite's results."""

import pandas as pd

from harness.store.results import RUN_COLUMNS, Results

from .diagnostics import diagnostics_table
from .evidence import claim_tables
from .labels import swept_table
from .ranking import ranking_table
from .samples import gather
from .summary import summary_table, transfer_table

_CELL = ["experiment", "method", "point"]


class Study:
    """A suite's results as pandas tables. docs/report.md describes their columns."""

    def __init__(self, results: Results) -> None:
        self.manifest = results.manifest
        self.samples = gather(results)
        swept = pd.concat(swept_table(each) for each in self.manifest.experiments)
        runs = results.runs[list(dict.fromkeys([*RUN_COLUMNS, *results.runs]))]
        self.runs: pd.DataFrame = runs.merge(swept, how="left", on=_CELL)
        self.summary = summary_table(self.samples).merge(swept, how="left", on=_CELL)
        self.claims, self.evidence = claim_tables(self.samples)
        self.diagnostics = diagnostics_table(self.samples)
        self.ranking = ranking_table(self.samples)
        self.transfer = transfer_table(self.samples)
        self.failed = int((self.runs["status"] == "failed").sum())
        self.pending = sum(each.status.size for each in self.samples) - len(self.runs)
