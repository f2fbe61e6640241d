"""The MLflow app that `harness ui` serves: MLflow's own, with other defaults for a new browser."""

import json
from typing import Any

_PREFERENCES = {
    # Otherwise experiments and runs open on pages for language models,
    "mlflow.workflowType_v1": "machine_learning",
    # and a chat panel takes a quarter of the screen.
    "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": True,
}
_SCRIPT = (
    f"<script>for (const [key, value] of Object.entries({json.dumps(_PREFERENCES)})) "
    "localStorage[key] ??= JSON.stringify(value)</script>"
)
# A description is folded after two lines, which would hide a method's table of seeds.
_FOLDED = "div:has(> [data-testid=truncation-gradient]):has(table)"
_STYLE = (
    f"<style>{_FOLDED} {{ max-height: none !important }} "
    f"{_FOLDED} > [data-testid=truncation-gradient], {_FOLDED} + button "
    "{ display: none !important }</style>"
)


def create_app() -> Any:
    from mlflow.server import app as pages
    from mlflow.server import fastapi_app

    pages.after_request(_add_preferences)
    return fastapi_app.app


def _add_preferences(response: Any) -> Any:
    if response.headers.get("Content-Disposition") == "inline; filename=index.html":
        response.direct_passthrough = False
        page = response.get_data(as_text=True)
        response.set_data(page.replace("</head>", f"{_SCRIPT}{_STYLE}</head>", 1))
    return response
