"""`harness export` and `harness import`."""

import os
from pathlib import Path

from harness.api.errors import BadInput
from harness.reporting import Report
from harness.store.bundles import open_bundle, write_bundle
from harness.store.importing import import_bundle
from harness.store.index import Index
from harness.store.location import Location
from harness.store.plans import latest_plan, read_plan
from harness.store.reading import read_results
from harness.store.tracking import open_store
from harness.suite.loading import SuiteSource

from .output import make_console, output_folder
from .report import present


def export_results(
    suite: SuiteSource,
    file: str | os.PathLike[str],
    *,
    profile: str | None = None,
    tracking_uri: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> None:
    """Write the results and champions of a suite's latest command into one zip."""
    path, problems = Path(file).expanduser(), list[str]()
    if path.exists() and (path.is_dir() or path.read_bytes()[:2] not in (b"PK", b"")):
        raise BadInput(f"{path} exists and is no bundle, so it is not written over; give another")
    with open_store(Location.find(tracking_uri), create=False) as store:
        index = Index(store)
        plan = read_plan(index, command := latest_plan(index, suite, profile))
        results = read_results(index, plan, command, problems)
        for problem in problems:
            raise BadInput(f"{problem}; run the suite again before you export it")
        count = write_bundle(index, results, path)
    planned = len(plan.run_keys())
    share = f"{count} of its {planned}" if count < planned else f"its {count}"
    size = f"{path.stat().st_size / 1000:,.0f} kB"
    make_console(quiet).print(f"Wrote {plan.title} with {share} runs to {path} ({size}).")


def import_results(
    file: str | os.PathLike[str],
    *,
    tracking_uri: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> Report:
    """Add what `harness export` wrote to a store, and write its report."""
    console, location = make_console(quiet), Location.find(tracking_uri)
    output_folder(out, "")
    with open_bundle(Path(file).expanduser()) as (contents, folder), open_store(location) as store:
        index = Index(store)
        with store.locks.store, store.backend.batch():
            plan, command, added = import_bundle(index, contents, folder)
        there = len(contents.runs) - added
        console.print(f"Imported {added} runs of {plan.title}; {there} were here already.")
        results = read_results(index, plan, command, [])
        return present(index, results, output_folder(out, plan.title), console)
