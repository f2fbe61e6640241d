"""The task: its parameters, substrate and metrics."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

import harness
from harness import Array, Metrics

from .network import Nodes, layered, on_lattice

MAX_NODES = 1024


def _check_layer(layer: Any) -> Any:
    """One message for all the ways to write a layer, instead of one for each that failed."""
    if type(layer) is int:
        count = layer
    else:
        try:
            nodes = np.array(layer)
        except ValueError:
            nodes = np.array([])
        numbers = nodes.dtype.kind in "if" and np.isfinite(nodes).all()
        if not (numbers and nodes.ndim in (1, 2) and nodes.size):
            raise ValueError(
                "expected each node's coordinates, as in [-1, 1] or [[-1, 0], [1, 0]], "
                f"all finite and of one length; got {layer!r:.80}"
            )
        count = len(nodes)
    if not 1 <= count <= MAX_NODES:
        raise ValueError(f"expected 1 to {MAX_NODES} nodes in a layer, got {count}")
    return layer


_Points = tuple[float, ...] | tuple[tuple[float, ...], ...]
_Coordinates = Annotated[_Points, pydantic.BeforeValidator(_check_layer)]
_HiddenLayer = Annotated[int | _Points, pydantic.BeforeValidator(_check_layer)]
_HIDDEN_LAYERS = pydantic.TypeAdapter(
    Annotated[tuple[_HiddenLayer, ...], pydantic.Field(max_length=16)]
)


def _check_hidden(hidden: Any) -> Any:
    """Settles which kind was meant, so that a mistake is not reported once for each kind."""
    if not isinstance(hidden, str):
        return _HIDDEN_LAYERS.validate_python(hidden)
    if hidden != "lattice":
        raise ValueError(
            f'expected "lattice" or a list of layers, as in [8, 4]; got {hidden!r:.80}'
        )
    return hidden


_Hidden = Annotated[
    tuple[int | _Points, ...] | Literal["lattice"], pydantic.BeforeValidator(_check_hidden)
]


class Control(harness.Task):
    """A Gymnasium environment with vector observations, controlled by a layered network.

    The score `return` is an episode's summed reward, averaged over episodes. It needs the extra
    `gym`.
    """

    class Params(harness.Params):
        env: str = pydantic.Field("CartPole-v1", description="The environment's Gymnasium id.")
        env_kwargs: dict[str, pydantic.JsonValue] = pydantic.Field(
            {}, description="Keyword arguments for the environment."
        )
        max_steps: int | None = pydantic.Field(
            None,
            ge=1,
            le=10**7,
            description="Steps an episode; by default the environment's limit.",
        )
        episodes: int = pydantic.Field(
            3, ge=1, le=10_000, description="Episodes for each network during evolution."
        )
        test_episodes: int = pydantic.Field(
            20, ge=1, le=10_000, description="Episodes for each test of a champion."
        )
        hidden: _Hidden = pydantic.Field(
            (8,),
            description="The hidden layers: for each, a number of nodes or their coordinates. "
            "Or `lattice`, for ES-HyperNEAT's 84 nodes.",
        )
        inputs: _Coordinates | None = pydantic.Field(
            None, description="Coordinates for each observed value; by default on a line."
        )
        outputs: _Coordinates | None = pydantic.Field(
            None,
            description="Coordinates for each discrete action, or each axis of a continuous one.",
        )
        scale_observations: bool = pydantic.Field(
            True, description="Map each observed value that has bounds onto [-1, 1]."
        )

    score = harness.Score("return")

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        with harness.needs("Gymnasium", "it comes with the extra 'gym': pip install gymnasium"):
            import gymnasium  # noqa: F401
        from .environment import Environment

        self.params = params
        self.environment = env = Environment(
            params.env, params.env_kwargs, params.max_steps, params.scale_observations
        )
        inputs = self._outer_layer("inputs", params.inputs, env.inputs)
        outputs = self._outer_layer("outputs", params.outputs, env.outputs)
        if params.hidden == "lattice":
            self.network = on_lattice(inputs, outputs)
        else:
            self.network = layered(inputs, params.hidden, outputs)
        self.substrate = self.network.substrate
        if env.solved_at is not None:
            self.reference_lines = {"solved": float(env.solved_at)}

    def _outer_layer(self, key: str, given: _Points | None, count: int) -> Nodes:
        if given is not None and len(given) != count:
            raise harness.BadInput(
                f"{key}: {self.params.env} needs coordinates for {count} nodes, got {len(given)}"
            )
        return given or count

    def _measure(self, weights: Array, episodes: int, rng: np.random.Generator) -> Metrics:
        from .episodes import mean_returns

        returns = mean_returns(self.environment, self.network, weights, episodes, rng)
        return {"fitness": returns, "return": returns}

    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, self.params.episodes, rng)

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, self.params.test_episodes, rng)

    def draw(self, weights: Array, folder: Path) -> None:
        from .episodes import play_singles, policy
        from .picture import draw_episode

        act = policy(self.environment, self.network, weights[None])
        with self.environment.make() as env:
            steps = list(play_singles([env], act, seeds=np.zeros(1, int)))
        draw_episode(self.params.env, steps, folder / "episode.png")
