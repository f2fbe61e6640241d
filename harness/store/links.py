"""Links into the MLflow UI, and the view that they open."""

import json

from .index import Index
from .layout import Kind
from .tracking import Store, legal_key

_VIEW = "harness"


def save_view(store: Store, experiment_id: str, score: str) -> None:
    """Put the score's curves first and large. The UI would sort them below the genome's."""
    section = {"uuid": _VIEW, "name": "The champion's score", "display": True, "isReordered": True}
    charts = [
        {
            "uuid": metric,
            "type": "LINE",
            "metricSectionId": _VIEW,
            "metricKey": metric,
            "selectedMetricKeys": [metric],
            "xAxisKey": "step",
            "scaleType": "linear",
            "xAxisScaleType": "linear",
            "lineSmoothness": 0,
            "displayPoints": False,
            "runsCountToCompare": 20,
            "range": {},
        }
        for metric in (legal_key(f"{kind}/{score}") for kind in ("train", "test"))
    ]
    view = {
        "compareRunSections": [section | {"columns": 2, "cardHeight": 520}],
        "compareRunCharts": charts,
        "isAccordionReordered": True,
        "runsHiddenMode": "FIRST_20_RUNS",
    }
    saved = json.dumps({"name": "Scores", "createdAt": 0, "state": json.dumps(view)})
    store.client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{_VIEW}", saved)


def comparison_links(index: Index, server: str) -> dict[str, str]:
    """For each experiment with summaries, the page that overlays their curves."""
    names = index.store.experiment_names()
    # Without the first option the UI opens on a page for language models, with no runs.
    view = f"runs?workflowType=machine_learning&compareRunsMode=CHART&viewStateShareKey={_VIEW}"
    return {
        names[entry.experiment_id]: f"{server}/#/experiments/{entry.experiment_id}/{view}"
        for entry in index.of_kind(Kind.SUMMARY)
        if entry.experiment_id in names
    }
