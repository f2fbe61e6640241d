"""The wavelet encoding's parameters."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

import harness


class WaveletParams(harness.Params):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "coded": {"start": "unit", "shape_step": 1.0, "shape_drift": 0.1}
    }

    preset: Literal["printed", "coded"] = Field(
        "printed", description="Defaults from the paper's text, or from its authors' code."
    )
    start: Literal["small", "unit"] = Field(
        "small",
        description="A new wavelet: `small` has every value N(0, sd 0.1); `unit` has directions of "
        "unit length, offsets U(-1, 1), alpha N(0, sd 0.3) and sigma N(0.5, sd 0.3).",
    )
    add_wavelet: float = Field(
        0.1, ge=0, le=1, description="The chance that a child gains a wavelet and nothing else."
    )
    perturb: float = Field(
        0.3, ge=0, le=1, description="In any other child, the chance that a wavelet is perturbed."
    )
    step: float = Field(
        0.1, ge=0, le=100, description="The standard deviation of a perturbation of a and b."
    )
    shape_step: float = Field(
        0.1, ge=0, le=100, description="The standard deviation for alpha and sigma."
    )
    shape_drift: float = Field(
        0.0, ge=-100, le=100, description="The mean of a perturbation of alpha and sigma."
    )
    tournament: int = Field(3, ge=1, le=1000, description="Entrants in a parent's tournament.")
    threshold: float = Field(
        0.3, ge=0, le=1000, description="A sum of wavelets up to this size is a weight of 0."
    )
    full: float = Field(
        3.0, ge=0.001, le=1000, description="A sum of this size is the largest weight."
    )

    @model_validator(mode="after")
    def _check_expression(self) -> Self:
        if self.full - self.threshold < 1e-3:
            raise ValueError(f"full ({self.full}) must be above threshold ({self.threshold})")
        return self
