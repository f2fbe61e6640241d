"""A Gymnasium environment, checked, and seen as vectors in and vectors out."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from harness import Array, BadInput

# Some environments write "no bound" as the largest float.
_NO_BOUND = 1e6


class Range:
    """A box as centres and half widths, which are 0 and 1 on an axis that lacks bounds."""

    def __init__(self, box: Box) -> None:
        low, high = box.low.astype(float).ravel(), box.high.astype(float).ravel()
        self.bounded = (low > -_NO_BOUND) & (high < _NO_BOUND) & (low < high)
        low, high = np.where(self.bounded, low, -1), np.where(self.bounded, high, 1)
        self.centre, self.reach = (high + low) / 2, (high - low) / 2


class Environment:
    def __init__(
        self, name: str, keywords: Mapping[str, Any], max_steps: int | None, scale: bool
    ) -> None:
        self.name, self.scale = name, scale
        limit = {"max_episode_steps": max_steps} if max_steps else {}
        self._keywords = {"disable_env_checker": True, **keywords, **limit}
        try:
            env = self.make()
        except Exception as error:
            # An environment's constructor may raise anything at an argument that it dislikes.
            given = f" with env_kwargs {dict(keywords)}" if keywords else ""
            raise BadInput(f"env: Gymnasium cannot make {name!r}{given}: {error}") from error
        env.close()
        self._observations, self._actions = env.observation_space, env.action_space
        self._check(env.spec)
        self.max_steps: int = env.spec.max_episode_steps
        self.solved_at: float | None = None if keywords or limit else env.spec.reward_threshold
        # A vector version may not know the arguments, and cannot take wrappers.
        self.vectorised = bool(
            env.spec.vector_entry_point and not keywords and not env.spec.additional_wrappers
        )
        self._observed = Range(self._observations)
        self.inputs = len(self._observed.centre)
        self._allowed = Range(self._actions) if isinstance(self._actions, Box) else None
        self.outputs = len(self._allowed.centre) if self._allowed else int(self._actions.n)

    def _check(self, spec: Any) -> None:
        seen, problem = self._observations, ""
        if not isinstance(seen, Box):
            problem = f"observes a {type(seen).__name__} space; choose one that observes a vector"
        elif len(seen.shape) > 1:
            problem = f"observes images, of shape {seen.shape}; choose one that observes a vector"
        elif not isinstance(self._actions, Box | Discrete):
            problem = f"acts in {self._actions}; choose one with Discrete or Box actions"
        elif spec.max_episode_steps is None:
            problem = "has no step limit, so an episode might never end; set max_steps"
        if problem:
            raise BadInput(f"env: {self.name} {problem}")

    def make(self) -> Any:
        return gymnasium.make(self.name, **self._keywords)

    def make_vector(self, count: int) -> Any:
        return gymnasium.make_vec(self.name, count, max_episode_steps=self.max_steps)

    def to_inputs(self, observations: Array) -> Array:
        """The network's inputs, `(n, inputs)`."""
        flat = np.reshape(observations, (-1, self.inputs))
        return (flat - self._observed.centre) / self._observed.reach if self.scale else flat

    def to_actions(self, sums: Array) -> Array:
        """The `n` actions for the output nodes' summed inputs, `(n, outputs)`."""
        space, allowed = self._actions, self._allowed
        if allowed is None:
            return np.asarray(space.start + sums.argmax(axis=1), space.dtype)
        values = np.where(allowed.bounded, allowed.centre + allowed.reach * np.tanh(sums), sums)
        values = values.round() if space.dtype.kind in "iu" else values
        return np.asarray(values.reshape(-1, *space.shape).clip(space.low, space.high), space.dtype)
