"""Runtimes that trade a little precision for speed, through OpenVINO."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...errors import UserError
from .model import Model
from .openvino_library import openvino
from .quantisation import can_quantise, pack, quantise, starts_as_resnet

# OpenVINO deadlocks if two threads make their first calls together.
_FIRST_CALLS = threading.Lock()


class Compiled:
    """One graph, compiled for the CPU. Any thread may call it."""

    def __init__(self, graph: Any, float_type: str) -> None:
        settings = {"INFERENCE_PRECISION_HINT": float_type, "ENABLE_CPU_PINNING": False}
        self._request = _core().compile_model(graph, "CPU", settings).create_infer_request()
        self._one_at_a_time = threading.Lock()
        self._has_run = False

    def __call__(self, inputs: Sequence[Array]) -> Sequence[Array]:
        with self._one_at_a_time:
            if self._has_run:
                return self._run(inputs)
            with _FIRST_CALLS:
                self._has_run = True
                return self._run(inputs)

    def _run(self, inputs: Sequence[Array]) -> Sequence[Array]:
        self._request.start_async(list(inputs), share_inputs=True)
        self._request.wait()
        return [np.array(tensor.data, np.float32) for tensor in self._request.output_tensors]


class Bfloat16Graph(Compiled):
    """An ONNX file, as it is, in bfloat16."""

    description = "OpenVINO, bfloat16, CPU"

    def __init__(self, path: Path, shape: Sequence[int] | None = None) -> None:
        """Fixing the input's `shape` makes a graph with free axes quicker."""
        try:
            graph = _core().read_model(path)
            if shape:
                graph.reshape(list(shape))
            super().__init__(graph, "bf16")
        except RuntimeError as error:
            raise UserError(f"{path} is damaged. Delete its folder and run set-up.") from error


@dataclass
class OpenVinoRuntime:
    """A segmentation network. `feed` turns a picture's pixels into its input."""

    description: str
    tile_px: int
    compiled: Compiled
    feed: Callable[[Array], Array]
    finish: Callable[[Array], Array]

    def __call__(self, pixels: Array) -> Array:
        return self.finish(self.compiled([self.feed(pixels)])[0])


def abilities() -> list[str]:
    """Return the number formats that this processor has instructions for, such as BF16."""
    return _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def reduced_runtimes(model: Model) -> Iterator[OpenVinoRuntime]:
    """Yield the runtimes that this processor has instructions for, fastest first."""
    try:
        yield from _runtimes(model)
    except RuntimeError:
        if not model.foreign:  # Another tool's graph may hold what only onnxruntime knows.
            raise


def _runtimes(model: Model) -> Iterator[OpenVinoRuntime]:
    network, has_bfloat16 = _core().read_model(model.onnx_bytes), "BF16" in abilities()
    side, foreign = model.card.window_px or -1, model.foreign
    network.reshape(foreign.input_shape if foreign else [1, len(model.card.bands), side, side])
    if "INT8" in abilities() and not foreign and can_quantise(network):
        is_packed = starts_as_resnet(network)
        int8 = Compiled(quantise(network, is_packed), "bf16" if has_bfloat16 else "f32")
        feed = pack if is_packed else model.feed
        yield OpenVinoRuntime("OpenVINO, int8, CPU", 2304, int8, feed, model.finish)
    if has_bfloat16:
        compiled = Compiled(network, "bf16")
        yield OpenVinoRuntime(Bfloat16Graph.description, 2048, compiled, model.feed, model.finish)


@cache
def _core() -> Any:
    return openvino.Core()
