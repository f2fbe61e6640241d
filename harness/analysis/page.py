"""The report as one self-contained HTML page."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2

from . import tables, wording
from .canvas import method_looks
from .pictures import Champion, Picture, data_uri

if TYPE_CHECKING:
    from .report import Report


class Plate(NamedTuple):
    """A figure that has been saved."""

    files: list[Path]
    caption: str
    inches: float

    @property
    def address(self) -> str:
        return data_uri(self.files[0].read_bytes(), "png")


class Illustrations(NamedTuple):
    experiments: dict[str, list[Plate]]
    families: dict[str, Plate]
    champions: dict[str, dict[Champion, list[Picture]]]


def render_page(report: "Report", illustrations: Illustrations) -> str:
    looks = method_looks(report.manifest)
    template = _templates().get_template("report.html.jinja")
    return template.render(report=report, illustrations=illustrations, looks=looks)


def render_notebook(report: "Report") -> str:
    return _templates().get_template("notebook.html.jinja").render(report=report)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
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
