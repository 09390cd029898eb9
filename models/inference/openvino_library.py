"""OpenVINO, imported without its telemetry."""

import sys

# `import openvino` loads its model converter, which reports usage as it loads. We never
# convert, and OpenVINO carries on without it.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
from openvino import opset13 as ops  # noqa: E402

__all__ = ["openvino", "ops"]
