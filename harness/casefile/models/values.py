"""What is known of each value of a graph before it runs: its type, and any constant data."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from math import prod
from pathlib import Path

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, TypeProto, defs, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.shape_inference import infer_node_outputs

from ...model import Array

# Shapes, scales and axes are this small. Weights that are larger are never read for a shape.
_MOST_SHAPE_DATA = 64
_TAKES_FLOAT_SHAPE_DATA = ("Resize", "Upsample", "Range")
_INTEGERS = (TensorProto.INT64, TensorProto.INT32)
_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial", "If", "Loop", "Scan")


class Unstatable(Exception):
    """Why a node cannot be made a case."""


@dataclass(frozen=True)
class Value:
    type: TypeProto = field(default_factory=TypeProto)
    # For a constant. It reads or computes the data at first use.
    data: Callable[[], Array] | None = None
    # Why its shape or its data is not known, where it is not.
    doubt: str = ""

    @classmethod
    def holding(cls, array: Array) -> "Value":
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        return cls(helper.make_tensor_type_proto(kind, array.shape), lambda: array)

    @property
    def element_type(self) -> int:
        return self.type.tensor_type.elem_type

    @property
    def lengths(self) -> list[int | None] | None:
        if not self.type.tensor_type.HasField("shape"):
            return None
        dims = self.type.tensor_type.shape.dim
        return [each.dim_value if each.HasField("dim_value") else None for each in dims]

    @property
    def shape(self) -> tuple[int, ...] | None:
        """Where only the data decides how many images there are, as for boxes, one stands in."""
        if (lengths := self.lengths) is None:
            return None
        if len(lengths) > 2 and lengths[0] is None:
            lengths[0] = 1
        known = tuple(length for length in lengths if length is not None)
        return known if len(known) == len(lengths) else None


Scope = MutableMapping[str, Value]


@dataclass
class Walk:
    """Goes through a graph in order. It folds what follows from shapes, as exporters write it."""

    opsets: dict[str, int]
    # Where the files of external weights are.
    folder: Path
    # The types that a graph declares, with the dimensions that were given.
    declared: Callable[[GraphProto], Mapping[str, TypeProto]]

    def nodes(self, graph: GraphProto, scope: Scope) -> Iterator[tuple[NodeProto, Scope]]:
        """Each node, those of its subgraphs too, once its inputs are in the scope."""
        declared = self.declared(graph)
        for tensor in graph.initializer:
            scope.setdefault(tensor.name, self._stored(tensor))
        for node in graph.node:
            yield node, scope
            branches = {}
            for each in (each for each in node.attribute if each.HasField("g")):
                inner = ChainMap(self._inputs_of(node, each.g), scope)
                yield from self.nodes(each.g, inner)
                branches[each.name] = [inner.get(out.name, Value()) for out in each.g.output]
            inputs = {name: scope.get(name, Value()) for name in node.input if name}
            results = _chosen(inputs, branches) if node.op_type == "If" else []
            results = results or self._results(node, inputs)
            for name, value in zip(node.output, results, strict=False):
                other = replace(value, type=declared.get(name, value.type))
                is_better = other.shape is not None or not value.element_type
                scope[name] = other if value.shape is None and is_better else value

    def _stored(self, tensor: TensorProto) -> Value:
        def read() -> Array:
            try:
                return numpy_helper.to_array(tensor, str(self.folder))
            except Exception as error:
                raise Unstatable(f"{tensor.name} cannot be read: {error}") from None

        return Value(helper.make_tensor_type_proto(tensor.data_type, tensor.dims), cache(read))

    def _inputs_of(self, node: NodeProto, body: GraphProto) -> dict[str, Value]:
        doubt, declared = f"it changes within {_label(node)}", self.declared(body)
        return {each.name: Value(declared[each.name], doubt=doubt) for each in body.input}

    def _results(self, node: NodeProto, inputs: dict[str, Value]) -> list[Value]:
        first = next(iter(inputs.values()), Value())
        if node.op_type in ("Shape", "Size") and first.shape is not None:
            stand_in = np.broadcast_to(np.False_, first.shape)
            inputs = dict.fromkeys(inputs, Value.holding(stand_in))
        values = inputs.values()
        is_constant = all(e.data for e in values) and not node.op_type.startswith(_NEVER_CONSTANT)
        inferred = self._inferred(node, inputs)
        doubts = (each.doubt for each in values if each.doubt)
        if not is_constant:
            results = [Value(inferred.get(name, TypeProto())) for name in node.output]
            own = f"it depends on the data, through {_label(node)}"
            doubt = next(doubts, own if inferred else f"nothing is known of {_label(node)}")
            # A tensor's doubt passes on only while its shape is unknown. A shape's always does.
            is_shape = node.op_type in ("Shape", "Size") or any(map(_is_doubtful_shape, values))
            return [Value(r.type, doubt=doubt * (is_shape or r.shape is None)) for r in results]
        computed = cache(partial(self._computed, node, inputs))
        return [
            _folded(inferred.get(name, TypeProto()), computed, place)
            for place, name in enumerate(node.output)
        ]

    def _inferred(self, node: NodeProto, inputs: dict[str, Value]) -> dict[str, TypeProto]:
        # Inference raises errors of many types, and any of them only leaves a shape unknown.
        with suppress(Exception):
            domain = "" if node.domain == "ai.onnx" else node.domain
            schema = defs.get_schema(node.op_type, self.opsets[domain], domain)
            data = {
                name: numpy_helper.from_array(each.data(), name)
                for name, each in inputs.items()
                if each.data and _may_give_a_shape(each, node)
            }
            types = {name: each.type for name, each in inputs.items()}
            imports = [helper.make_opsetid(*each) for each in self.opsets.items()]
            return infer_node_outputs(schema, node, types, data, opset_imports=imports)
        return {}

    def _computed(self, node: NodeProto, inputs: dict[str, Value]) -> list[Array]:
        feeds = {name: each.data() for name, each in inputs.items() if each.data}
        # Given a node alone, the evaluator would take it for one of the latest opset.
        untyped = helper.make_empty_tensor_value_info
        graph = helper.make_graph([node], "", [*map(untyped, feeds)], [*map(untyped, node.output)])
        try:
            results = ReferenceEvaluator(graph, opsets=self.opsets).run(None, feeds)
            return [*map(np.asarray, results)]
        except Exception as error:
            raise Unstatable(f"the onnx package cannot compute {_label(node)}: {error}") from None


def _folded(kind: TypeProto, computed: Callable[[], list[Array]], place: int) -> Value:
    value = Value(kind, lambda: computed()[place])
    if value.shape is None:
        with suppress(Unstatable, ValueError, IndexError):  # it may be a sequence, or be left out
            return Value.holding(computed()[place])
    return value


def _chosen(condition: dict[str, Value], branches: dict[str, list[Value]]) -> list[Value]:
    """The results of an If whose condition is constant, or whose branches agree on the types."""
    then, otherwise = branches["then_branch"], branches["else_branch"]
    with suppress(Unstatable):
        for each in condition.values():
            if each.data:
                return then if each.data().all() else otherwise
    agree = [each.type for each in then] == [each.type for each in otherwise]
    return [Value(each.type, doubt=each.doubt) for each in then] if agree else []


def _is_small(value: Value) -> bool:
    return (
        value.shape is not None and len(value.shape) <= 2 and prod(value.shape) <= _MOST_SHAPE_DATA
    )


def _may_give_a_shape(value: Value, node: NodeProto) -> bool:
    is_of_that_type = value.element_type in _INTEGERS or node.op_type in _TAKES_FLOAT_SHAPE_DATA
    return is_of_that_type and _is_small(value)


def _is_doubtful_shape(value: Value) -> bool:
    return bool(value.doubt) and _is_small(value)


def _label(node: NodeProto) -> str:
    return f"the {node.op_type} {node.name}".rstrip()
