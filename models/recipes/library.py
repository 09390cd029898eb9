"""The pretrained SegFormers, Swins and Mask2Formers on this computer."""

import shutil
from pathlib import Path

from ...progress import Progress
from .. import hub
from ..library import Library

# Older checkpoints come only in this format. transformers reads it as weights alone.
_TORCH_WEIGHTS = "pytorch_model.bin"


def _keep(source: Path, folder: Path, progress: Progress) -> None:
    weights = hub.WEIGHTS if (source / hub.WEIGHTS).is_file() else _TORCH_WEIGHTS
    for name in ("config.json", weights):
        shutil.copyfile(source / name, folder / name)


NETWORKS = Library("pretrained network", "nvidia/mit-b0", 1, _keep, other_weights=_TORCH_WEIGHTS)
