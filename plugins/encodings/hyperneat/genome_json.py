"""One genome as JSON, and back."""

from graphlib import CycleError, TopologicalSorter

import numpy as np

import harness

from .activations import check_activation
from .genes import LINK, NODE, SPECIAL_KINDS, Cppns, Genomes, Readout, genes_of, list_kinds

FORMAT = 1

# The values that each kind of node uses. Any other kind has just a bias.
NODE_VALUES = {"product": (), "rbf": ("width",), "wavelet": ("bias", "across", "width")}


def to_json(
    cppns: Cppns, index: int, substrate: harness.Substrate, outputs: list[str]
) -> harness.Genome:
    nodes, links = genes_of(cppns.genomes, index)
    node_tables = {}
    for node_id, code, bias, across, width in nodes.tolist():
        kind, values = cppns.kinds[code], {"bias": bias, "across": across, "width": width}
        used = {name: values[name] for name in NODE_VALUES.get(kind, ("bias",))}
        node_tables[node_id] = {"id": node_id, "kind": kind, **used}
    link_tables = []
    for key, weight, across, _, enabled, _ in links.tolist():
        target, source = divmod(key, 2**32)
        link = {"source": source, "target": target, "weight": weight, "enabled": bool(enabled)}
        if node_tables[target]["kind"] == "wavelet":
            link["across"] = across
        link_tables.append(link)
    return {
        "format": FORMAT,
        "features": substrate.n_features,
        "feature_names": substrate.feature_names,
        "outputs": outputs,
        **cppns.readout._asdict(),
        "nodes": list(node_tables.values()),
        "links": link_tables,
    }


def count_inputs(genome: harness.Genome) -> int:
    return int(genome["features"]) + bool(genome["bias_input"])


def _check(genome: harness.Genome) -> None:
    """The kernels trust their arrays, so a genome that was edited by hand is checked first."""
    if genome.get("format") != FORMAT:
        raise harness.BadInput(f"expected a genome of format {FORMAT}, got {genome.get('format')}")
    inputs, outputs = count_inputs(genome), len(genome["outputs"])
    ids = sorted(node["id"] for node in genome["nodes"])
    if ids[:outputs] != list(range(inputs, inputs + outputs)) or len(set(ids)) < len(ids):
        raise harness.BadInput(f"expected distinct node ids, with the outputs' from {inputs} up")
    try:
        for kind in {str(node["kind"]) for node in genome["nodes"]} - set(SPECIAL_KINDS):
            check_activation(kind)
    except ValueError as error:
        raise harness.BadInput(f"a node of this genome: {error}") from None
    sources: dict[int, list[int]] = {node_id: [] for node_id in ids}
    for link in genome["links"]:
        source, target = link["source"], link["target"]
        if target not in sources or not (source in sources or source in range(inputs)):
            raise harness.BadInput(f"the link from {source} to {target} lacks a node at one end")
        sources[target].append(source)
    try:
        TopologicalSorter(sources).prepare()
    except CycleError as error:
        raise harness.BadInput(f"the links make a cycle: {error.args[1]}") from None


def from_json(genome: harness.Genome) -> Cppns:
    """A population of one, whose ids have no gaps but keep their order."""
    _check(genome)
    tables = sorted(genome["nodes"], key=lambda node: node["id"])
    old_ids = [*range(count_inputs(genome)), *(node["id"] for node in tables)]
    ids = {old: new for new, old in enumerate(old_ids)}
    nodes, links = np.zeros(len(tables), NODE), np.zeros(len(genome["links"]), LINK)
    nodes["id"] = [ids[node["id"]] for node in tables]
    kinds = list_kinds(sorted(node["kind"] for node in tables))
    nodes["kind"] = [kinds.index(node["kind"]) for node in tables]
    for name in ("bias", "across", "width"):
        nodes[name] = [node.get(name, 0) for node in tables]
    links["key"] = [ids[link["target"]] << 32 | ids[link["source"]] for link in genome["links"]]
    links["enabled"] = [bool(link["enabled"]) for link in genome["links"]]
    for name in ("weight", "across"):
        links[name] = [link.get(name, 0) for link in genome["links"]]
    readout = Readout(*(float(genome[name]) for name in Readout._fields))
    return Cppns(Genomes.of(nodes[None], links[None]), len(ids), kinds, readout)
