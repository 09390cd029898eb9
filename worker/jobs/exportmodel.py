"""The `exportmodel` step."""

from ...models.deepness import for_deepness
from ...models.inference.model import Model
from ...progress import Progress
from ...steps.exporting import ExportModel


def run(step: ExportModel, progress: Progress) -> None:
    """Write the copy."""
    model = Model(step.model, progress)
    step.output.write_bytes(for_deepness(model.onnx_bytes, model.card, step.tile_px, progress))
