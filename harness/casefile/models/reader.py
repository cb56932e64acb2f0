"""Makes cases of the sampling nodes of a model, or of an ONNX test folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, TypeProto, ValueInfoProto, inliner, numpy_helper
from pydantic import ValidationError

from ...base import InputError, listed, printable, suggest
from ...model import Array, Case, Fields, Given, Tolerance
from ...results.run import NODE_TAG
from ..expand import build_case
from ..fields import FIELDS
from .nodes import Node, grid_sample_cases, roi_align_cases
from .resize_nodes import resize_cases
from .sources import Dims, data_sets
from .values import Unstatable, Value, Walk

SAMPLING_NODES: Mapping[str, Callable[[Node], Iterator[Fields]]] = {
    "Resize": resize_cases,
    "Upsample": resize_cases,
    "GridSample": grid_sample_cases,
    "RoiAlign": roi_align_cases,
}
_OWN_DOMAINS = ("", "ai.onnx")
# What ONNX's own runner holds stored outputs to.
_STORED_TOLERANCE = Tolerance(rtol=1e-3, atol=1e-7)


@dataclass
class _Reading:
    cases: list[Case] = field(default_factory=list)
    # A sentence for each node that could not be made a case.
    left_out: list[str] = field(default_factory=list)
    # Those of the dimensions and inputs that `dims` may name.
    names: set[str] = field(default_factory=set)


def read_models(
    paths: Sequence[Path], dims: Dims, max_bytes: int, warn: Callable[[str], None]
) -> list[Case]:
    """Each path is a model, or a test folder."""
    readings = [_read(path, dims, max_bytes) for path in paths]
    names = sorted({name for each in readings for name in each.names})
    for name in sorted(dims.keys() - {*names}):
        raise InputError(f"no model has an input or a dimension {name}; {suggest(name, names)}")
    cases = [case for each in readings for case in each.cases]
    left_out = [printable(line) for each in readings for line in each.left_out]
    if not cases:
        where = paths[0] if len(paths) == 1 else f"each of {len(paths)} models"
        none = f"{where} has no {listed([*SAMPLING_NODES], 'or')} node"
        raise InputError("\n".join(left_out) or none)
    for line in left_out:
        warn(line)
    return cases


def _read(path: Path, dims: Dims, max_bytes: int) -> _Reading:
    file = path / "model.onnx" if path.is_dir() else path
    model, reading = _loaded(file), _Reading()
    opsets = {"" if e.domain in _OWN_DOMAINS else e.domain: e.version for e in model.opset_import}
    walk = Walk(opsets, file.parent, lambda graph: _declared(graph, dims))
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    reading.names = {name for each in inputs for name in (each.name, *_open_names(each.type))}
    stored: Sequence[Path | None] = data_sets(path)
    for data_set in (stored or [None]) if _has_sampling_node(model.graph) else ():
        scope = {each.name: _given(each, dims, file) for each in inputs}
        scope |= {n: Value.holding(a) for n, a in _stored(data_set, "input", inputs).items()}
        outputs = _stored(data_set, "output", [*model.graph.output])
        is_node_test = data_set and len(model.graph.node) == 1
        for proto, known in walk.nodes(model.graph, scope):
            if proto.op_type in SAMPLING_NODES:
                node = Node(proto, known, opsets.get("", 0), outputs)
                _add(reading, node, path.resolve().name if is_node_test else node.name, max_bytes)
    reading.left_out = [f"{path}: {each}" for each in dict.fromkeys(reading.left_out)]
    return reading


def _has_sampling_node(graph: GraphProto) -> bool:
    subgraphs = (each.g for node in graph.node for each in node.attribute if each.HasField("g"))
    has_own = any(node.op_type in SAMPLING_NODES for node in graph.node)
    return has_own or any(map(_has_sampling_node, subgraphs))


def _add(reading: _Reading, node: Node, name: str, max_bytes: int) -> None:
    proto = node.proto
    try:
        if proto.domain not in _OWN_DOMAINS and proto.op_type != "GridSample":
            raise Unstatable(f"it belongs to {proto.domain}, and not to ONNX")
        for fields in SAMPLING_NODES[proto.op_type](node):
            tolerance = _STORED_TOLERANCE if "output.values" in fields else None
            labels = {"name": printable(name), "tags": (NODE_TAG,), "tolerance": tolerance}
            case, _ = build_case(
                {key: _typed(key, value) for key, value in fields.items()} | labels
            )
            case.check(max_bytes)
            reading.cases.append(case)
    # The last three are what an attribute of the wrong type or range comes to.
    except (Unstatable, ValueError, TypeError, IndexError) as error:
        reading.left_out.append(f"the {proto.op_type} {name} was not checked: {error}")


def _typed(key: str, value: Any) -> Any:
    try:
        return value if isinstance(value, Given) else FIELDS[key].adapter.validate_python(value)
    except ValidationError:
        raise Unstatable(f"no case has {key} {value}") from None


def _loaded(file: Path) -> ModelProto:
    try:
        model = onnx.load(file, format="protobuf", load_external_data=False)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except DecodeError:
        hint = "it may be cut short, or be a Git LFS pointer"
        raise InputError(f"{file}: this is not an ONNX model; {hint}") from None
    if not model.HasField("graph"):
        raise InputError(f"{file}: this is not an ONNX model, since it has no graph")
    try:
        return inliner.inline_local_functions(model) if model.functions else model
    except Exception as error:
        raise InputError(f"{file}: its functions cannot be inlined: {error}") from None


def _stored(data_set: Path | None, role: str, values: list[ValueInfoProto]) -> dict[str, Array]:
    """Files are numbered as the graph lists its values. Sequences and maps are left out."""
    arrays = {}
    for place, value in enumerate(values if data_set else ()):
        file = Path(str(data_set), f"{role}_{place}.pb")
        if file.exists() and value.type.WhichOneof("value") in ("tensor_type", None):
            try:
                arrays[value.name] = numpy_helper.to_array(onnx.load_tensor(file))
            except (DecodeError, OSError, TypeError, ValueError) as error:
                raise InputError(f"{file}: this is not an ONNX tensor ({error})") from None
    return arrays


def _open_names(kind: TypeProto) -> list[str]:
    return [each.dim_param for each in kind.tensor_type.shape.dim if each.dim_param]


def _with_dims(kind: TypeProto, dims: Dims) -> TypeProto:
    known = TypeProto()
    known.CopyFrom(kind)
    for each in known.tensor_type.shape.dim:
        if len(given := dims.get(each.dim_param, ())) == 1:
            each.dim_value = given[0]
        elif each.dim_value < 0:  # as some exporters write a dynamic one
            each.ClearField("dim_value")
    return known


def _declared(graph: GraphProto, dims: Dims) -> dict[str, TypeProto]:
    values = (*graph.input, *graph.value_info, *graph.output)
    return {each.name: _with_dims(each.type, dims) for each in values}


def _given(declared: ValueInfoProto, dims: Dims, file: Path) -> Value:
    """One of the model's inputs. A batch that is left open is 1."""
    name, value = declared.name, Value(_with_dims(declared.type, dims))
    if (shape := dims.get(name, value.shape)) is not None:
        lengths = value.lengths or shape
        if len(lengths) != len(shape) or any(
            a not in (None, b) for a, b in zip(lengths, shape, strict=True)
        ):
            form = "x".join(str(each or "?") for each in lengths)
            raise InputError(
                f"{file}: its input {name} is {form}, so --dim cannot make it {[*shape]}"
            )
        return Value(onnx.helper.make_tensor_type_proto(value.element_type, shape))
    dims_open = [e for e in value.type.tensor_type.shape.dim if not e.HasField("dim_value")]
    if dims_open and all(each.dim_param for each in dims_open):
        flags = " ".join(f"--dim {each}=N" for each in _open_names(value.type))
    else:
        flags = f"--dim {name}=" + "x".join(str(e or "N") for e in value.lengths or [0] * 4)
    return Value(value.type, doubt=f"the input {name} has dynamic dimensions; give {flags}")
