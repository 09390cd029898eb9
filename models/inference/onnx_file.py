"""Read an ONNX file as one self-contained graph whose first output is class scores."""

from pathlib import Path
from typing import Any

from ...errors import UserError

# What one ONNX file can hold.
MAX_MODEL_BYTES = 2**31
# Exporters put these between ArgMax and the output. None changes which class a pixel has.
_TRANSPARENT_OPERATORS = ("Cast", "Identity", "Squeeze", "Unsqueeze")


def read_onnx(path: Path) -> bytes:
    """Return the model with its external weights inlined, and without a final ArgMax."""
    if not path.is_file():
        raise UserError(f"The model {path} does not exist.")
    _check_size(path, path.stat().st_size)
    content = path.read_bytes()
    # "location" is the key of an external tensor. Other models need no import of onnx.
    if b"location" not in content and b"ArgMax" not in content:
        return content
    import onnx
    from google.protobuf.message import DecodeError, EncodeError  # type: ignore[import-untyped]

    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        return content  # onnxruntime reports the damage.
    try:
        # This refuses absolute paths, `..` and links, so nothing outside the directory is read.
        onnx.load_external_data_for_model(model, str(path.absolute().parent))
    except (onnx.checker.ValidationError, OSError, ValueError) as error:
        raise UserError(
            f"{path.name} keeps weights in other files, which must be regular files in its own "
            f"directory: {error}"
        ) from error
    if model.graph.output and (scores := _find_argmax_input(model.graph)):
        model.graph.output[0].CopyFrom(onnx.ValueInfoProto(name=scores))
    try:
        content = model.SerializeToString()
    except EncodeError:
        _check_size(path, MAX_MODEL_BYTES + 1)
    _check_size(path, len(content))
    return content


def _check_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_MODEL_BYTES:
        raise UserError(f"{path.name} is over the limit of {MAX_MODEL_BYTES >> 30} GiB.")


def _find_argmax_input(graph: Any) -> str | None:
    """Return the tensor of which the first output is the ArgMax, if it is one."""
    name = graph.output[0].name
    for node in reversed(graph.node):  # Nodes are in topological order.
        if name in node.output and node.input:
            if node.op_type == "ArgMax":
                return str(node.input[0])
            if node.op_type not in _TRANSPARENT_OPERATORS:
                break
            name = node.input[0]
    return None
