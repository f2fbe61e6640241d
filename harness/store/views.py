"""The UI's saved views: which runs a link shows, in what order, and with which charts."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from harness.api.task import Score
from harness.suite.claims import is_number
from harness.suite.runs import digest_json

from .layout import PUBLISHED_SECONDS, WHOLE_SWEEP, Tag
from .tracking import legal_key

MAIN_VIEW = "harness"
VIEW_TAG = "mlflow.sharedViewState."
SWEEP_MEAN = "score over all points"
_MOST_POINT_VIEWS = 30
Chart = dict[str, Any]


class Place(NamedTuple):
    """Where a point of a sweep is drawn."""

    metric: str
    axis: str | None
    """The metric that holds the swept value. A point that has no number is a bar."""
    value: float


def place_of(values: Mapping[str, Any]) -> Place:
    """The first number is the axis, and each combination of the other values has a chart."""
    axis = next((key for key, value in values.items() if is_number(value)), None)
    others = ", ".join(f"{key} {value}" for key, value in values.items() if key != axis)
    metric = "score" + (f" by {axis}" if axis else "") + (f" at {others}" if others else "")
    name = axis and (f"{axis} at {others}" if others else f"swept {axis}")
    return Place(legal_key(metric), name and legal_key(name), values[axis] if axis else 0)


def comparison_views(
    score: Score, points: Mapping[str, Mapping[str, Any]], has_leftovers: bool, has_published: bool
) -> dict[str, str]:
    """As experiment tags. A sweep has one view of all its points, and one of each."""

    def view(name: str, charts: list[Chart], point: str, order: str) -> str:
        shown = [f"tags.point = '{point}'"] if point else []
        shown += [f"tags.`{Tag.SUPERSEDED}` IS NULL"] if has_leftovers else []
        metrics = (order, "score_low", "score_high", "seeds", "failed", "missing", "cpu_seconds")
        columns = [f"metrics.`{metric}`" for metric in metrics]
        columns += [f"metrics.`{PUBLISHED_SECONDS}`", f"tags.`{Tag.PUBLISHED}`"] * has_published
        state = {
            "searchFilter": " AND ".join(shown),
            "orderByKey": f"metrics.`{order}`",
            "orderByAsc": score.minimize,
            "selectedColumns": columns,
        }
        return _view(name, score, charts, state)

    test, train = _curves(score)
    curves = [test, _chart("BAR", "score"), train]
    if not any(points):
        return {VIEW_TAG + MAIN_VIEW: view("Scores", curves, "", "score")}
    places = {place.metric: place.axis for place in map(place_of, points.values())}
    charts = [_against(metric, axis) for metric, axis in places.items()]
    views = {MAIN_VIEW: view("Scores", charts, WHOLE_SWEEP, SWEEP_MEAN)}
    # The UI's filters have no way to escape a quotation mark.
    for label in [label for label in points if "'" not in label][:_MOST_POINT_VIEWS]:
        views[f"{MAIN_VIEW}-{digest_json(label)[:8]}"] = view(label, curves, label, "score")
    return {VIEW_TAG + key: value for key, value in views.items()}


def live_view(score: Score, command: str, is_sweep: bool) -> dict[str, str]:
    """The seeds that a command is making, which the UI averages for each method."""
    keys = [{"mode": "tag", "groupByData": tag} for tag in ("method", "point")[: 1 + is_sweep]]
    state = {
        "searchFilter": f"tags.`{Tag.COMMAND}` = '{command}'",
        "groupBy": {"aggregateFunction": "average", "groupByKeys": keys},
        "selectedColumns": ["metrics.`score`"],
    }
    return {VIEW_TAG + MAIN_VIEW: _view("Latest command", score, _curves(score), state)}


def _curves(score: Score) -> list[Chart]:
    names = (f"{kind}/{score.name}" for kind in ("test", "train"))
    return [_chart("LINE", legal_key(name)) for name in names]


def _against(metric: str, axis: str | None) -> Chart:
    if axis is None:
        return _chart("BAR", metric)
    against = {"xAxisKey": "metric", "selectedXAxisMetricKey": axis, "displayPoints": True}
    return _chart("LINE", metric) | against


def _chart(kind: str, metric: str) -> Chart:
    return {
        "uuid": metric,
        "type": kind,
        "metricSectionId": MAIN_VIEW,
        "metricKey": metric,
        "xAxisKey": "step",
        "scaleType": "linear",
        "xAxisScaleType": "linear",
        "lineSmoothness": 0,
        "displayPoints": False,
        "runsCountToCompare": 100,
        "range": {},
    }


def _view(name: str, score: Score, charts: list[Chart], state: Mapping[str, Any]) -> str:
    """The score comes first. The UI would sort it below the genome's metrics."""
    section = {
        "uuid": MAIN_VIEW,
        "name": f"{score.name}: {'lower' if score.minimize else 'higher'} is better",
        "display": True,
        "isReordered": True,
        "columns": 1,  # a legend has two lines, and needs the whole width
        "cardHeight": 375,
    }
    layout = {
        "compareRunSections": [section],
        "compareRunCharts": charts,
        "isAccordionReordered": True,
        "runsHiddenMode": "SHOW_ALL",
    }
    return json.dumps({"name": name, "createdAt": 0, "state": json.dumps({**layout, **state})})
