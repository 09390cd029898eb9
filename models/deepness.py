"""The Deepness plugin's contract for segmentation models, whose metadata values are all JSON."""

import ast
import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..errors import UserError
from ..progress import Progress
from .card import ModelCard

# Deepness pins onnxruntime 1.17, which reads no later version.
_IR_VERSION = 8
_MOST_OVERLAP_PERCENT = 50


class Described(NamedTuple):
    """What a model's metadata says, with None for what it does not."""

    is_deepness: bool
    names: list[str] | None
    resolution_m: float | None
    tile_px: int | None
    overlap_percent: float | None
    mean: list[float] | None
    std: list[float] | None
    threshold: float | None


def described(metadata: Mapping[str, str], file_name: str) -> Described:
    """Read Deepness's keys."""

    def value(*keys: str) -> Any:
        text = next((metadata[key] for key in keys if key in metadata), "null")
        try:
            return json.loads(text)
        except ValueError:
            return ast.literal_eval(text)  # Some exporters write Python's spelling.

    try:
        kind = metadata.get("model_type", "").strip("\"'")
        if kind and kind.casefold() != "segmentor":
            raise UserError(f"{file_name} is a Deepness {kind}. Only a Segmentor makes a map.")
        names, scaling = value("class_names", "names"), ("mean", "std")
        names = names[0] if isinstance(names, list) and isinstance(names[0], dict) else names
        if isinstance(names, dict):
            by_id = {int(key): name for key, name in names.items()}
            names = [by_id[number] for number in range(len(by_id))]
        mean, std = (value(f"standardization_{own}") for own in scaling)
        has_both = mean is not None and std is not None
        return Described(
            bool(kind),
            names and list(map(str, names)),
            float(value("resolution") or 0) / 100 or None,
            int(value("tile_size", "tiles_size") or 0) or None,
            None if value("tiles_overlap") is None else float(value("tiles_overlap")),
            list(map(float, mean)) if has_both else None,
            list(map(float, std)) if has_both else None,
            float(value("seg_thresh") or 0) or None,
        )
    except (ValueError, TypeError, LookupError, SyntaxError, RecursionError) as error:
        raise UserError(f"The Deepness metadata in {file_name} is damaged: {error!r}") from error


def for_deepness(content: bytes, card: ModelCard, tile_px: int, progress: Progress) -> bytes:
    """Return one of our networks with a fixed tile, full-sized output and Deepness's metadata."""
    import onnx  # Mapping needs none of it.

    side = card.window_px or tile_px
    if card.features or card.scaling.get("extra_spreads"):
        raise UserError("Deepness cannot work out a forest's features, or scale EXTRA_BANDS.")
    if not card.window_px and side % 32:
        raise UserError(f"TILE_PX must be a multiple of 32, not {side}.")
    if ranges := card.scaling.get("band_ranges"):
        progress.warn(
            "Deepness reads only 8-bit imagery. Order your bands as "
            f"{', '.join(card.bands)}, and scale these ranges to 0 to 255: "
            f"{', '.join(f'{low:g} to {high:g}' for low, high in ranges)}."
        )
    elif card.scaling["full_scale"] != 255:
        progress.warn(
            "Deepness reads only 8-bit imagery. Scale yours first, so that "
            f"{card.scaling['full_scale']:g} becomes 255."
        )
    proto = onnx.load_model_from_string(content)
    graph, last = proto.graph, proto.graph.output[0].name

    def then(kind: str, *constants: Any, **attributes: Any) -> str:
        name = f"deepness_{len(graph.node)}"
        inputs = [own if isinstance(own, str) else f"{name}_{n}" for n, own in enumerate(constants)]
        for label, own in zip(inputs, constants, strict=True):
            if not isinstance(own, str):
                graph.initializer.append(onnx.numpy_helper.from_array(own, label))
        graph.node.append(onnx.helper.make_node(kind, [last, *inputs], [name], **attributes))
        return name

    # Deepness would take a coarser output for the middle of the tile.
    last = then("Resize", "", np.array([1, 1, *[card.output_stride] * 2], "f4"), mode="linear")
    if card.thresholds:
        limits = np.array([card.thresholds[name] for name in card.classes.names], "f4")
        last = then("Div", limits.reshape(-1, 1, 1))
        last = then("Div", then("ReduceSum", np.array([1], "i8")))
    graph.output[0].name = last
    for tensor in (graph.input[0], graph.output[0]):
        for axis in tensor.type.tensor_type.shape.dim[2:]:
            axis.dim_value = side
    overlap = min(math.ceil(200 * card.margin_px / side), _MOST_OVERLAP_PERCENT)
    values: dict[str, Any] = {"class_names": dict(enumerate(card.classes.names))}
    # Its code reads tile_size, and its manual says tiles_size. Under any threshold it would
    # give doubtful pixels to the first class, which here is a real habitat.
    values |= {"tile_size": side, "tiles_size": side, "tiles_overlap": overlap}
    values |= {"model_type": "Segmentor", "seg_thresh": 0, "seg_small_segment": 0}
    if card.resolution_m:
        values["resolution"] = round(100 * card.resolution_m, 4)
    onnx.helper.set_model_props(proto, {key: json.dumps(own) for key, own in values.items()})
    proto.ir_version = _IR_VERSION
    return proto.SerializeToString()
