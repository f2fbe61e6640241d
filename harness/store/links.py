"""Links into the MLflow UI."""

from .index import Index
from .layout import Kind


def comparison_links(index: Index, server: str) -> dict[str, str]:
    """For each experiment with summaries, newest first, the page that overlays their curves."""
    names = index.store.experiment_names()
    # Without these options the UI opens on a page for language models, with no runs.
    view = "runs?workflowType=machine_learning&compareRunsMode=CHART"
    return {
        names[entry.experiment_id]: f"{server}/#/experiments/{entry.experiment_id}/{view}"
        for entry in reversed(index.of_kind(Kind.SUMMARY))
        if entry.experiment_id in names
    }
