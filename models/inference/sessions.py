"""ONNX graphs in onnxruntime: the portable runtime, and the float32 reference."""

import importlib.util
import re
import tempfile
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as native
from onnxruntime.datasets import get_example

from ...core.arrays import Array
from ...errors import UserError
from ...progress import Progress

# Those that compute in float32. CUDA must be told not to drop to TF32, nor to time its ways of
# convolving, which takes seconds for each size of tile and need not choose the same twice.
_GPU_PROVIDERS = {
    "CUDAExecutionProvider": {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"},
    "MIGraphXExecutionProvider": {},
    "ROCMExecutionProvider": {},
    "DmlExecutionProvider": {},
}
_CPU_PROVIDER = "CPUExecutionProvider"
RUNTIME_ERRORS = (
    native.EPFail,
    native.Fail,
    native.InvalidArgument,
    native.InvalidGraph,
    native.InvalidProtobuf,
    native.NoSuchFile,
    native.NotImplemented,
    native.RuntimeException,
)
_NO_MEMORY = re.compile(
    "failed to allocate|out of memory|available memory|alloc_failed|8007000E", re.I
)


@cache
def gpu_providers() -> list[tuple[str, dict[str, str]]]:
    """Return the GPU providers that the installed build has, and that start on this computer."""
    available = onnxruntime.get_available_providers()
    if not (built := [item for item in _GPU_PROVIDERS.items() if item[0] in available]):
        return []
    if "CUDAExecutionProvider" in available:
        onnxruntime.preload_dlls()  # Those that pip installed lie on no search path.
    started = onnxruntime.InferenceSession(
        get_example("sigmoid.onnx"), providers=[*built, _CPU_PROVIDER]
    )
    return [item for item in built if item[0] in started.get_providers()]


def bfloat16_is_fastest() -> bool:
    """Tell whether there is no GPU, and a processor that OpenVINO can run in bfloat16."""
    if gpu_providers() or importlib.util.find_spec("openvino") is None:
        return False
    from .reduced import abilities

    return "BF16" in abilities()


class Graph:
    """A graph in float32, on a GPU if there is one. Any thread may call it.

    If the GPU runs out of memory, batches are halved, and in the end the CPU takes over.
    """

    def __init__(
        self, path: Path, content: bytes | None = None, told: Progress | None = None
    ) -> None:
        """Given the file's `content`, the graph must stand alone, with no weights beside it."""
        self._path, self._content, self._told = path, content, told or Progress()
        self._open(gpu_providers())
        self._inputs = [item.name for item in self.session.get_inputs()]
        self._one_at_a_time = threading.Lock()
        self._most_rows: int | None = None

    def __call__(self, inputs: Sequence[Array]) -> Sequence[Array]:
        with self._one_at_a_time:
            while True:
                rows = min(len(inputs[0]), self._most_rows or len(inputs[0]))
                try:
                    return self._run(inputs, rows)
                except RUNTIME_ERRORS as error:
                    if not (self.on_gpu and _NO_MEMORY.search(str(error))):
                        raise
                if rows > 1:
                    self._most_rows = rows // 2
                    self._told.info(f"The GPU ran out of memory, so batches shrink to {rows // 2}.")
                else:
                    self._leave_the_gpu()

    def _run(self, inputs: Sequence[Array], rows: int) -> Sequence[Array]:
        if rows == len(inputs[0]):
            return self.session.run(None, dict(zip(self._inputs, inputs, strict=True)))
        parts = ([own[n : n + rows] for own in inputs] for n in range(0, len(inputs[0]), rows))
        outputs = [self._run(part, len(part[0])) for part in parts]
        return list(map(np.concatenate, zip(*outputs, strict=True)))

    def _leave_the_gpu(self) -> None:
        self._told.warn("The GPU has too little free memory for this model, so the CPU runs it.")
        self._open([])

    def _open(self, providers: Sequence[Any]) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # Errors are raised, so they need not be printed too.
        # Spinning threads would starve those that read and write.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # Each tile shape would reserve memory of its own.
        with tempfile.TemporaryDirectory() as empty:
            if self._content is not None:
                key = "session.model_external_initializers_file_folder_path"
                options.add_session_config_entry(key, empty)
            source = self._path if self._content is None else self._content
            try:
                self.session = onnxruntime.InferenceSession(
                    source, options, providers=[*providers, _CPU_PROVIDER]
                )
            except RUNTIME_ERRORS as error:
                if providers and _NO_MEMORY.search(str(error)):
                    return self._leave_the_gpu()
                raise UserError(
                    f"{self._path.name} is not an ONNX model, is damaged, "
                    f"or keeps weights in other files: {error}"
                ) from error
        provider = self.session.get_providers()[0]
        self.on_gpu = provider != _CPU_PROVIDER
        self.description = f"onnxruntime, float32, {provider.removesuffix('ExecutionProvider')}"
