"""A layered network with its weights, as an ONNX model."""

from itertools import pairwise
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from harness.api.arrays import Array

from .network import Layer, Network

_OPSET, _IR_VERSION = 17, 8  # old enough for any runtime since 2022
_OPERATORS = {"linear": "Identity", "tanh": "Tanh", "relu": "Relu", "sigmoid": "Sigmoid"}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def apply(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def columns(self, value: str, start: int, stop: int) -> str:
        bounds = (self.constant([each], np.int64) for each in (start, stop, 1))
        return self.apply("Slice", value, *bounds)

    def weigh(self, value: str, matrix: Array) -> str:
        return self.apply("MatMul", value, self.constant(matrix))

    def activate(self, value: str, activation: str) -> str:
        if activation == "step":
            is_above = self.apply("Greater", value, self.constant(0))
            return self.apply("Cast", is_above, to=TensorProto.FLOAT)
        return self.apply(_OPERATORS[activation], value)

    def respond(self, layer: Layer, sums: str, matrices: dict[str, Array]) -> str:
        if layer.bias:
            sums = self.apply("Add", sums, self.constant(matrices[f"{layer.name}-bias"]))
        values = ""
        for start, stop in pairwise(layer.levels if layer.upward else [0, len(layer.nodes)]):
            level = self.columns(sums, start, stop) if layer.upward else sums
            if values:
                links = matrices[f"{layer.name}-upward"][:start, start:stop]
                level = self.apply("Add", level, self.weigh(values, links))
            level = self.activate(level, layer.activation)
            values = self.apply("Concat", values, level, axis=1) if values else level
        if layer.pool == 1:
            return values
        runs = self.apply("Reshape", values, self.constant([0, layer.pool, layer.width], np.int64))
        return self.apply("ReduceMax", runs, axes=[1], keepdims=0)


def to_onnx(network: Network, weights: Array) -> ModelProto:
    """From float32 `inputs` of shape `(batch, n_inputs)` to `outputs`, `(batch, n_outputs)`."""
    graph, matrices = _Graph(), network.substrate.split(weights)
    values = {
        name: graph.columns("inputs", at.start, at.stop) for name, at in network.inputs.items()
    }
    for name, feeds in network.feeds.items():
        parts = [graph.weigh(values[source], matrices[block]) for source, block in feeds.items()]
        values[name] = graph.respond(network.layers[name], graph.apply("Sum", *parts), matrices)
    graph.apply("Identity", values[next(reversed(network.layers))], name="outputs")
    inputs, outputs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])
        for name, width in (("inputs", network.n_inputs), ("outputs", network.n_outputs))
    )
    whole = helper.make_graph(graph.nodes, "champion", [inputs], [outputs], graph.constants)
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(
        whole, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="harness"
    )
