"""Running an encoder of the BERT family on ONNX Runtime, with a graph built from its weights."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_COUNTS_FROM_PADDING = ("roberta", "xlm-roberta", "camembert")
KINDS = ("bert", "distilbert", *_COUNTS_FROM_PADDING)
_PREFIX = re.compile(r"^(bert|distilbert|roberta)\.")
_OTHER_NAMES = {
    # The first BERT checkpoints
    "LayerNorm.gamma": "LayerNorm.weight",
    "LayerNorm.beta": "LayerNorm.bias",
    # DistilBERT
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}
_RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's fused operators."""
_LARGEST_WEIGHT = 63
"""Beyond this, processors without VNNI overflow when they add two 8-bit products."""
_GELU_FLOOR = 0.2
"""GELU is never below minus this."""


def fits_graph(config: Mapping[str, Any]) -> bool:
    """Tell whether an encoder computes just what `Graph` does."""
    return (
        config.get("model_type") in KINDS
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and not config.get("auto_map")  # it brings code of its own
    )


class Graph:
    """Gives the states after each of `layers`, where 0 is the embeddings. Later ones are left out.

    It takes one window a call, and may be called from several threads. In int8 the inputs of each
    product are scaled by their largest, so a batch would make one text depend on another.
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, Any],
        layers: Sequence[int],
        *,
        int8: bool,
    ) -> None:
        weights = {_usual_name(name): array for name, array in weights.items()}
        self._words, self._positions = (
            weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position")
        )
        self._types = weights.get("embeddings.token_type_embeddings.weight")
        if config["model_type"] in _COUNTS_FROM_PADDING:
            self._positions = self._positions[config.get("pad_token_id", 1) + 1 :]
        builder = _Builder(config, weights, int8=int8)
        states = [builder.normalised("embedded", "embeddings.LayerNorm")]
        for layer in range(max(layers)):
            states.append(builder.layer(states[-1], f"encoder.layer.{layer}"))
        self._outputs = [states[layer] for layer in layers]
        self._session = builder.session("embedded", sorted(set(self._outputs)))
        self._constants = builder.constants  # the session may go on reading their memory

    def __call__(self, ids: Sequence[int]) -> list[Any]:
        """Return an array for each layer, with a row for each subword."""
        # Looking words up here spares the session a copy of what is most of the weights.
        embedded = self._words[ids].astype("float32")
        if self._types is not None:
            embedded += self._types[0].astype("float32")
        embedded += self._positions[: len(ids)].astype("float32", copy=False)
        states = self._session.run(self._outputs, {"embedded": embedded[None]})
        return [batch[0] for batch in states]


def _usual_name(name: str) -> str:
    name = _PREFIX.sub("", name)
    for other, usual in _OTHER_NAMES.items():
        name = name.replace(other, usual)
    return name


class _Builder:
    """Collects nodes and constants. Each method takes and returns the names of values."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Any], *, int8: bool):
        self.config, self.weights, self.int8 = config, weights, int8
        self.nodes: list[Any] = []
        self.constants: dict[str, Any] = {}
        self.gains: dict[str, Any] = {}

    def layer(self, states: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        attended = self.node(
            "MultiHeadAttention",
            *self.from_states(states, parts),
            domain=_RUNTIME,
            num_heads=self.config["num_attention_heads"],
        )
        total = self.node("Add", states, self.linear(attended, f"{name}.attention.output.dense"))
        states = self.normalised(total, f"{name}.attention.output.LayerNorm")
        widened = self.from_states(states, [f"{name}.intermediate.dense"])
        inner = self.node("Gelu", *widened, domain=_RUNTIME)
        total = self.node("Add", states, self.from_activations(inner, f"{name}.output.dense"))
        return self.normalised(total, f"{name}.output.LayerNorm")

    def normalised(self, states: str, name: str) -> str:
        gains, bias = (self.weight(f"{name}.{part}") for part in ("weight", "bias"))
        inputs = states, self.constant(gains), self.constant(bias)
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        output = self.node("LayerNormalization", *inputs, epsilon=epsilon)
        self.gains[output] = np.abs(gains)
        return output

    def from_states(self, states: str, names: Sequence[str]) -> list[str]:
        """Project normalised states, in which a few dimensions are far larger than the rest.

        Those would use up the range of int8, so their excess is moved into the weights.
        """
        if not self.int8:
            return [self.linear(states, name) for name in names]
        excess = np.maximum(self.gains[states] / np.median(self.gains[states]), 1)
        evened = self.node("Mul", states, self.constant(1 / excess))
        return [self.linear(evened, name, excess) for name in names]

    def from_activations(self, inner: str, name: str) -> str:
        """Project activations, in which a few subwords are far larger than the rest.

        For int8 each subword is therefore scaled by its own largest.
        """
        if not self.int8:
            return self.linear(inner, name)
        largest = self.node("ReduceMax", inner, axes=[2])
        sizes = self.node("Max", largest, self.constant(np.array([_GELU_FLOOR], "float32")))
        scaled = self.product(self.node("Div", inner, sizes), self.weight(f"{name}.weight"))
        bias = self.constant(self.weight(f"{name}.bias"))
        return self.node("Add", self.node("Mul", scaled, sizes), bias)

    def linear(self, states: str, name: str, factors: Any = 1) -> str:
        matrix = self.weight(f"{name}.weight") * factors
        return self.product(states, matrix, self.weight(f"{name}.bias"))

    def product(self, states: str, matrix: Any, bias: Any = None) -> str:
        biases = [] if bias is None else [self.constant(bias)]
        if not self.int8:
            return self.node("Add", self.node("MatMul", states, self.constant(matrix.T)), *biases)
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        rounded = np.rint(matrix / scales[:, None]).astype("int8")
        no_zero_point = ""
        inputs = states, self.constant(rounded.T), self.constant(scales), no_zero_point, *biases
        return self.node("DynamicQuantizeMatMul", *inputs, domain=_RUNTIME)

    def weight(self, name: str) -> Any:
        return self.weights[name].astype("float32", copy=False)

    def constant(self, array: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants[name] = np.ascontiguousarray(array)
        return name

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        from onnx.helper import make_node

        output = f"value{len(self.nodes)}"
        self.nodes.append(make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def session(self, source: str, outputs: Sequence[str]) -> Any:
        import onnxruntime
        from onnx import TensorProto, helper

        def states(name: str) -> Any:
            shape: list[int | str] = [1, "pieces", self.config["hidden_size"]]
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        # The constants are handed over beside the graph, which cannot hold more than 2 GB.
        declared = [
            TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": "location", "value": name}],
            )
            for name, array in self.constants.items()
        ]
        graph = helper.make_graph(
            self.nodes, "encoder", [states(source)], list(map(states, outputs)), declared
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a window to a thread wastes less
        # Further fusions are slower: SkipLayerNormalization takes four times as long as its parts.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        values = [
            onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in self.constants.values()
        ]
        options.add_external_initializers(list(self.constants), values)
        onnxruntime.disable_telemetry_events()
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
