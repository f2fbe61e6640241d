"""Checks that a peer computes what we compute, so that its time is for the same work."""

import numpy as np
from harness_plugins.tasks.line_following.task import LineFollowing
from peer_encodings import Peer

from harness import Array

# Float32 rounding grows at each node of a deep CPPN, so a few weights may lie further apart.
TOLERANCE, SHARE_WITHIN = 1e-2, 0.95
# Driving is chaotic after the first steps.
STEPS_COMPARED = 20


def _require_close(what: str, ours: Array, theirs: Array, tolerance: float) -> None:
    share = np.isclose(ours, theirs, rtol=0, atol=tolerance).mean()
    if share < SHARE_WITHIN:
        raise AssertionError(f"only {share:.1%} of the peer's {what} agree with ours")


def check_peer(peer: Peer, weights: Array) -> None:
    """`weights` is what we developed from the genomes that the peer took over."""
    _require_close("weights", weights, peer.develop(), TOLERANCE)
    # Evolved networks have ties that rounding decides. Random ones have none.
    networks = np.random.default_rng(0).uniform(-3, 3, weights.shape).astype(np.float32)
    ours = peer.task.evaluate(networks, np.random.default_rng(1))["fitness"]
    _require_close(
        "fitness values", 1 / ours, 1 / peer.score(networks, np.random.default_rng(1)), 1e-3
    )


def check_robots(ours: LineFollowing, theirs: LineFollowing) -> None:
    networks = np.random.default_rng(0).uniform(-1, 1, (100, ours.substrate.size))
    first, second = (task.drive(networks).poses[:, :STEPS_COMPARED] for task in (ours, theirs))
    _require_close("poses", first, second, 1e-3)
