"""NEAT's parameters.

The defaults are the `paper` preset: the settings of peas v1.1. The paper's figures probably came
from v1.0, whose selection has a bug that no preset has.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import pydantic
from pydantic import Field

import harness

from .activations import BUILT_IN, check_activation

Distribution = Literal["normal", "uniform"]

_CANONICAL = {
    "gain": 1.0,
    "node_bias": False,
    "bias_input": 0.3,
    "activations": ("sin", "wide-clip", "bell", "signed-sigmoid"),
    "output_activation": "signed-sigmoid",
    "weight_distribution": "uniform",
    "first_weight": 3.0,
    "new_weight": 3.0,
    "mutation": "independent",
    "add_link": 0.05,
    "change_values": 0.8,
    "perturb_weight": 0.1,
    "young_link_age": 18,
    "step_distribution": "uniform",
    "weight_step": 2.5,
    "redraw_weight": 0.0,
    "enable_link": 0.0,
    "weight_limit": 5.0,
    "perturb_bias": 0.0,
    "change_activation": 0.0,
    "split": "halve",
    "crossover_rate": 0.75,
    "unmatched_cost": 2.0,
    "weight_cost": 1.0,
    "species_threshold": 6.0,
    "threshold_step": 0.3,
    "young_factor": 1.0,
    "old_factor": 1.0,
    "expression_threshold": 0.2,
    "expression_full": 1.0,
}
_GAIT = _CANONICAL | {"weight_step": 1.5, "weight_limit": 3.0, "expression_threshold": 0.0}


def _chance(default: float, description: str) -> Any:
    return Field(default, ge=0, le=1, description=description)


def _amount(default: float, description: str) -> Any:
    return Field(default, ge=0, le=1000, description=description)


def _count(default: int, description: str, least: int = 0) -> Any:
    return Field(default, ge=least, le=10**9, description=description)


class NeatParams(harness.Params):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"canonical": _CANONICAL, "gait": _GAIT}

    preset: Literal["paper", "canonical", "gait"] = Field(
        "paper",
        description="Whose settings: peas v1.1's (on our NEAT, which departs from it), "
        "Gauci's C++ or Clune's quadruped.",
    )
    max_hidden: int | None = Field(
        None, ge=0, le=10**9, description="The most hidden nodes that a CPPN may have."
    )

    gain: float = _amount(4.924273, "Multiplies a node's weighted sum, but not its bias.")
    node_bias: bool = Field(True, description="Whether each node has a bias of its own.")
    bias_input: float = _amount(0.0, "The value of an extra, constant input; 0 for none.")
    activations: tuple[str, ...] = Field(
        ("sin", "clip", "linear", "gauss", "sigmoid", "abs"),
        min_length=1,
        description=f"The functions from which a node's is drawn: {', '.join(BUILT_IN)}, "
        "or your own as `name = formula`.",
    )
    output_activation: str = Field(
        "random",
        description="The outputs' fixed function, written likewise, or `random` to evolve it.",
    )
    expression_threshold: float = _amount(0.3, "An output up to this size gives no connection.")
    expression_full: float = _amount(3.0, "An output of this size gives the largest weight.")

    weight_distribution: Distribution = Field(
        "normal", description="Of first and new weights. A scale is the sd, or the half-range."
    )
    first_weight: float = _amount(2.0, "The scale of the first generation's weights.")
    new_weight: float = _amount(1.5, "The scale of a new link's weight.")

    mutation: Literal["exclusive", "independent"] = Field(
        "exclusive", description="Whether a child gets one kind of mutation, or any of them."
    )
    add_node: float = _chance(0.03, "The chance that a child gains a node.")
    add_link: float = _chance(0.1, "The chance that a child gains a link.")
    change_values: float = _chance(1.0, "The chance that a child's weights and nodes change.")
    split: Literal["disable", "halve"] = Field(
        "disable", description="What becomes of the link on which a new node is put."
    )

    perturb_weight: float = _chance(0.8, "The chance that a weight takes a step.")
    young_link_age: int = _count(0, "A link under this many generations old always takes one.")
    step_distribution: Distribution = Field("normal", description="Of steps and fresh weights.")
    weight_step: float = _amount(1.5, "The scale of a weight's step.")
    redraw_weight: float = _chance(0.1, "The chance that a weight is drawn afresh instead.")
    redraw_scale: float = _amount(1.5, "The scale of a weight that is drawn afresh.")
    enable_link: float = _chance(0.01, "The chance that mutation enables a disabled link.")
    weight_limit: float = _amount(3.0, "The largest size of a CPPN weight after a change.")

    perturb_bias: float = _chance(0.2, "The chance that a node's bias takes a step.")
    bias_step: float = _amount(0.5, "The sd of a bias's step.")
    bias_limit: float = _amount(3.0, "The largest size of a bias.")
    change_activation: float = _chance(0.2, "The chance that a node's function is drawn afresh.")

    crossover_rate: float = _chance(1.0, "The share of children that have two parents.")
    crossover: Literal["fitter", "union"] = Field(
        "fitter", description="Whose unmatched genes a child gets: the fitter parent's, or both's."
    )
    enable_inherited: float = _chance(0.25, "The chance that crossover enables a disabled link.")

    unmatched_cost: float = _amount(1.0, "The distance for each link that only one genome has.")
    weight_cost: float = _amount(0.4, "The distance for each unit of mean weight difference.")
    species_threshold: float = _amount(3.0, "The greatest distance within a species, at first.")
    threshold_step: float = _amount(0.4, "How far that threshold moves in a generation.")
    target_species: int = _count(8, "The number of species towards which it moves.", least=1)
    young_age: int = _count(10, "A species under this many generations old is young.")
    young_factor: float = _amount(1.2, "Multiplies a young species' mean fitness.")
    old_age: int = _count(30, "A species over this many generations old is old.")
    old_factor: float = _amount(0.2, "Multiplies an old species' mean fitness.")

    survival: float = _chance(0.2, "The share of a species, from the top, that may be parents.")
    tournament: int = Field(3, ge=1, le=100, description="The size of a parent's tournament.")
    elitism_size: int = _count(5, "A species with more members than this keeps its best.")
    stagnation: int = _count(15, "A species ends after this long without improving.", least=1)

    @pydantic.field_validator("activations")
    @classmethod
    def _check_activations(cls, activations: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(check_activation, activations))

    @pydantic.field_validator("output_activation")
    @classmethod
    def _check_output_activation(cls, activation: str) -> str:
        return activation if activation == "random" else check_activation(activation)

    @pydantic.model_validator(mode="after")
    def _check_expression(self) -> Self:
        if self.expression_full < self.expression_threshold + 1e-3:
            raise ValueError(
                f"expression_full ({self.expression_full}) must exceed expression_threshold "
                f"({self.expression_threshold}) by 0.001 or more; raise it, or lower the threshold"
            )
        return self


class LimitedParams(NeatParams):
    max_hidden: int = Field(
        ge=0, le=10**9, description=NeatParams.model_fields["max_hidden"].description
    )


class SpecialParams(NeatParams):
    add_special: float = _chance(0.05, "The chance that a child gains a node of the new kind.")


class BasisParams(SpecialParams):
    first_width: float = Field(
        0.7, ge=0.01, le=100, description="A new node's width, within a factor of 2."
    )
    first_amplitude: float = _amount(0.1, "The sd of the weight from a new node to its output.")
    shape_step: float = Field(
        0.1, ge=0, le=10, description="The sd of a step in its position, amplitude and log width."
    )
