"""The report as one self-contained HTML page."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from harness.analysis import wording
from harness.analysis.study import Study

from . import tables
from .champions import data_uri


class Plate(NamedTuple):
    """A figure that has been saved."""

    files: list[Path]
    caption: str
    inches: float

    @property
    def address(self) -> str:
        return data_uri(self.files[0].read_bytes(), "png")


def render(template: str, report: Study, **parts: object) -> str:
    return _templates().get_template(f"{template}.html.jinja").render(report=report, **parts)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(tables=tables, wording=wording)
    environment.filters["settings"] = _settings
    return environment


def _settings(values: dict[str, object]) -> str:
    return ", ".join(
        f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in values.items()
    )
