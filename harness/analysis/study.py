"""All the tables of one suite's results."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from harness.store.results import RUN_COLUMNS, Results

from .curves import curves_table, level_table
from .diagnostics import diagnostics_table
from .evidence import claim_tables
from .labels import swept_table
from .ranking import ranking_table
from .samples import gather
from .summary import chances_table, summary_table, transfer_table

_CELL = ["experiment", "method", "point"]


class Study:
    """A suite's results as pandas tables. docs/report.md describes their columns."""

    def __init__(self, results: Results) -> None:
        results = replace(results, runs=results.runs.join(level_table(results)))
        self._results = results
        self.manifest = results.manifest
        """The plan that was run."""
        self.samples = gather(results)
        swept = pd.concat(swept_table(each) for each in self.manifest.experiments)
        runs = results.runs[list(dict.fromkeys([*RUN_COLUMNS, *results.runs]))]
        self.runs: pd.DataFrame = runs.merge(swept, how="left", on=_CELL)
        """A row for each run that has ended."""
        self.summary = summary_table(self.samples).merge(swept, how="left", on=_CELL)
        """A row for each experiment, method and point."""
        claims, evidence = claim_tables(self.samples)
        self.claims = claims
        """A row for each claim, with its verdict."""
        self.evidence = evidence
        """A row for each claim and point."""
        self.diagnostics = diagnostics_table(self.samples)
        """Complexities and breaking points."""
        self.ranking = ranking_table(self.samples)
        """A row for each family and method."""
        self.transfer = transfer_table(self.samples)
        """The scores on the substrates that answers were transferred to."""
        self.chances = chances_table(self.samples)
        """The chance that a run of one method beats a run of another."""
        self.failed = int((self.runs["status"] == "failed").sum())
        """How many runs have failed."""
        self.pending = sum(each.status.size for each in self.samples) - len(self.runs)
        """How many have not ended."""

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each run and generation. It is large, so it is read when first asked for."""
        return curves_table(self._results)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_results"}
