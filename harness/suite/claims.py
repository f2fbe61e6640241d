"""A claim, as a suite file states it."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from harness.api.params import Model

if TYPE_CHECKING:
    from .manifest import Experiment


class Claim(Model):
    text: str
    method: str
    relation: Literal["better", "no-worse", "equivalent", "not-better"] = Field(alias="is")
    than: str | float
    margin: float | str = 0.0
    metric: str | None = None


def check_claims(experiment: "Experiment", where: str, profiled: bool) -> None:
    """Raise `BadInput` for a claim that names what the experiment lacks."""
