"""NEAT's mutations. A structural one returns whether it was possible."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from .activations import clip
from .genes import PRODUCT, WAVELET, is_basis, link_key, source_of, target_of
from .routines import routine
from .structure import Child, OutOfRoom, has_link, has_node, insert_link, insert_node, makes_cycle

_NOT_A_SPLIT = -1
_WIDTH_LIMIT = 100.0
_SHAPE_LIMIT = 10.0


class Context(NamedTuple):
    """What the children of one generation share."""

    rules: Any  # a record of the parameters, and of the counters `generation` and `*_id`
    activations: Array  # the kinds that an ordinary node may have
    origins: Array  # for each node invented in this generation, the key of the link that it split
    cycle_search: Array  # working space for `makes_cycle`


@harness.inline
def _pick(rng: Generator, count: int) -> int:
    return int(rng.random() * count)


@harness.inline
def _sample(rng: Generator, uniform: Any) -> float:
    return 2 * rng.random() - 1 if uniform else rng.standard_normal()


@harness.inline
def _any_activation(context: Context, rng: Generator) -> Any:
    return context.activations[_pick(rng, len(context.activations))]


@harness.inline
def _any_source(child: Child, rng: Generator) -> Any:
    inputs = child.nodes[0].id
    choice = _pick(rng, inputs + child.size.nodes)
    return choice if choice < inputs else child.nodes[choice - inputs].id


@harness.inline
def _new_weight(rules: Any, rng: Generator) -> Any:
    return rules.new_weight * _sample(rng, rules.uniform_weights)


@routine
def mark_node(child: Child, context: Context, origin: Any) -> int:
    """A new node's id. Children that split the same link in one generation get the same one."""
    rules = context.rules
    if origin != _NOT_A_SPLIT:
        for node_id in range(rules.first_new_id, rules.next_id):
            same_split = context.origins[node_id - rules.first_new_id] == origin
            if same_split and not has_node(child, node_id):
                return node_id
    if rules.next_id - rules.first_new_id == len(context.origins):
        raise OutOfRoom
    context.origins[rules.next_id - rules.first_new_id] = origin
    rules.next_id += 1
    return int(rules.next_id - 1)


@routine
def split_link(child: Child, kind: int, context: Context, rng: Generator) -> bool:
    """Put a node on an enabled link. A product node also gets a second factor."""
    rules, links = context.rules, child.links
    candidates = 0
    for place in range(child.size.links):
        candidates += links[place].enabled and not links[place].shaping
    if candidates == 0 or child.size.nodes >= rules.max_nodes:
        return False
    old = links[_pick(rng, child.size.links)]
    while old.shaping or not old.enabled:
        old = links[_pick(rng, child.size.links)]
    if rules.halve_split:
        old.weight, old.born = old.weight / 2, rules.generation
    else:
        old.enabled = False
    key, weight = old.key, float(np.float64(old.weight))
    node_id = mark_node(child, context, _NOT_A_SPLIT if kind == PRODUCT else key)
    insert_node(child, node_id, kind)
    insert_link(child, link_key(source_of(key), node_id), 1.0, rules.generation)
    out_weight = weight / 2 if rules.halve_split else weight
    insert_link(child, link_key(node_id, target_of(key)), out_weight, rules.generation)
    while kind == PRODUCT:
        factor = link_key(_any_source(child, rng), node_id)
        if not has_link(child, factor) and not makes_cycle(child, factor, context.cycle_search):
            insert_link(child, factor, 1.0, rules.generation)
            break
    return True


@routine
def add_basis_node(child: Child, context: Context, rng: Generator) -> bool:
    """Add a radial or wavelet node that reads all the features and feeds one output."""
    rules = context.rules
    if child.size.nodes >= rules.max_nodes:
        return False
    node_id = mark_node(child, context, np.int64(_NOT_A_SPLIT))
    node = child.nodes[insert_node(child, node_id, rules.special)]
    node.width = rules.first_width * np.exp(np.log(2.0) * (2 * rng.random() - 1))
    # A centre lies anywhere in the substrate. A wave starts at up to one period across it.
    reach = 0.5 if rules.special == WAVELET else 1.0
    node.bias, node.across = reach * (2 * rng.random() - 1), reach * (2 * rng.random() - 1)
    for feature in range(rules.features):
        weight = reach * (2 * rng.random() - 1)
        link = child.links[insert_link(child, link_key(feature, node_id), weight, rules.generation)]
        link.across, link.shaping = reach * (2 * rng.random() - 1), True
    output = child.nodes[_pick(rng, rules.outputs)].id
    # It starts faint, so that the child does about as well as its parents.
    amplitude = rules.first_amplitude * rng.standard_normal()
    place = insert_link(child, link_key(node_id, output), amplitude, rules.generation)
    child.links[place].shaping = True
    return True


@routine
def add_link(child: Child, context: Context, rng: Generator) -> bool:
    """Add one of the missing links that close no cycle, each as likely as any other."""
    rules = context.rules
    basis_nodes = 0
    for place in range(child.size.nodes):
        basis_nodes += is_basis(child.nodes[place].kind)
    targets, roots = child.size.nodes - basis_nodes, child.nodes[0].id + basis_nodes
    # An acyclic graph with fewer links than this always has room for one more.
    most = basis_nodes * rules.features + roots * targets + targets * (targets - 1) // 2
    while child.size.links < most:
        target = child.nodes[_pick(rng, child.size.nodes)]
        key = link_key(_any_source(child, rng), target.id)
        if (
            is_basis(target.kind)
            or has_link(child, key)
            or makes_cycle(child, key, context.cycle_search)
        ):
            continue
        insert_link(child, key, _new_weight(rules, rng), rules.generation)
        return True
    return False


@harness.inline
def _reshape(value: Any, rules: Any, rng: Generator) -> Any:
    return clip(value + rules.shape_step * rng.standard_normal(), _SHAPE_LIMIT)


@harness.inline
def _change_weight(link: Any, rules: Any, rng: Generator) -> Any:
    """A weight that is drawn afresh, takes a step, or stays. A young link's never stays.

    Working out every outcome is quicker than branching on chance.
    """
    chance, noise = rng.random(), _sample(rng, rules.uniform_steps)
    afresh = chance < rules.redraw_weight
    changes = chance < rules.redraw_weight + (1 - rules.redraw_weight) * rules.perturb_weight
    is_young = link.born > rules.generation - rules.young_link_age
    weight, redraw_scale, step = link.weight, rules.redraw_scale, rules.weight_step
    changed = (not afresh) * weight + noise * (redraw_scale if afresh else step)
    changed = clip(changed, rules.weight_limit)
    return changed if changes | is_young else weight


@routine
def change_links(child: Child, rules: Any, rng: Generator) -> None:
    for link in child.links[: child.size.links]:
        if link.shaping:
            link.weight = _reshape(link.weight, rules, rng)
            link.across = _reshape(link.across, rules, rng)
        else:
            link.weight = _change_weight(link, rules, rng)
            if not link.enabled:
                link.enabled = rng.random() < rules.enable_link


@routine
def change_nodes(child: Child, context: Context, rng: Generator) -> None:
    rules = context.rules
    for place, node in enumerate(child.nodes[: child.size.nodes]):
        if is_basis(node.kind):
            node.bias = _reshape(node.bias, rules, rng)
            node.across = _reshape(node.across, rules, rng)
            width = node.width * np.exp(rules.shape_step * rng.standard_normal())
            node.width = min(max(width, 1 / _WIDTH_LIMIT), _WIDTH_LIMIT)
        elif node.kind != PRODUCT:
            if rules.node_bias and rng.random() < rules.perturb_bias:
                node.bias = clip(
                    node.bias + rules.bias_step * rng.standard_normal(), rules.bias_limit
                )
            is_fixed = rules.first_fixed_output <= place < rules.outputs
            if not is_fixed and rng.random() < rules.change_activation:
                node.kind = _any_activation(context, rng)


@routine
def mutate(child: Child, context: Context, rng: Generator) -> None:
    """Change the structure, the values or both. Values change if a new structure is impossible."""
    rules = context.rules
    tried = done = 0
    # No number is drawn without special nodes, so that they leave plain HyperNEAT's runs alone.
    if rules.add_special > 0 and rng.random() < rules.add_special:
        tried += 1
        if is_basis(rules.special):
            done += add_basis_node(child, context, rng)
        else:
            done += split_link(child, rules.special, context, rng)
    if (rules.independent or not tried) and rng.random() < rules.add_node:
        tried += 1
        done += split_link(child, _any_activation(context, rng), context, rng)
    if (rules.independent or not tried) and rng.random() < rules.add_link:
        tried += 1
        done += add_link(child, context, rng)
    if done < tried or ((rules.independent or not tried) and rng.random() < rules.change_values):
        change_links(child, rules, rng)
        change_nodes(child, context, rng)
