"""The report as one self-contained HTML page."""

import base64
import itertools
import json
import re
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from harness.analysis import wording
from harness.analysis.study import Study

from . import remarks, tables
from .figures.looks import method_looks
from .files import to_csv
from .headlines import headline
from .latex import to_latex

_TAG = re.compile(r"<[^>]*>")
_SHAPE_ID = re.compile(r'(?<=["#])([pm][0-9a-f]{10}|C\d+_\d+_[0-9a-f]{10})(?=[")])')
_EXCESS = re.compile(r"(?<=\.\d\d)\d+|\n")  # digits finer than any screen shows
_GROUP_ID = re.compile(r'^<g id="(?:(method-\d+)|[^"]*)"')


def render(template: str, report: Study, **parts: object) -> str:
    copies = itertools.count()
    page = _templates().get_template(f"{template}.html.jinja")
    looks = method_looks(report.manifest)
    return page.render(
        report=report, looks=looks, inline=lambda svg: _inline(svg, next(copies)), **parts
    )


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(tables=tables, remarks=remarks, wording=wording, headline=headline)
    environment.filters.update(settings=_settings, address=_address, csv=to_csv, latex=to_latex)
    return environment


def _inline(svg: bytes, copy: int) -> Markup:
    """A figure as part of the page: no id is used twice, and each method's marks name it."""

    def rewrite(tag: re.Match[str]) -> str:
        named = _GROUP_ID.sub(lambda m: f'<g data-method="{m[1]}"' if m[1] else "<g", tag[0])
        return _SHAPE_ID.sub(rf"\1-{copy}", _EXCESS.sub("", named))

    text = svg[svg.index(b"<svg") :].decode()
    return Markup(_TAG.sub(rewrite, re.sub(r">\s+<", "><", text)))


def _address(content: bytes, kind: str) -> Markup:
    return Markup(f"data:{kind};base64,{base64.b64encode(content).decode()}")


def _settings(values: dict[str, object]) -> str:
    return ", ".join(
        f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in values.items()
    )
