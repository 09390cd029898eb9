"""Downloads from Hugging Face, with progress."""

import io
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..progress import Progress

WEIGHTS = "model.safetensors"


@contextmanager
def downloaded(
    name: str,
    files: Sequence[str],
    home: Path,
    remedy: str,
    progress: Progress,
    optional: Sequence[str] = (),
    other_weights: str | None = None,
) -> Iterator[Path]:
    """Give a folder with a model's files for a while. Its weights are fetched last."""
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Relay(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "file": io.StringIO(), "disable": False})

        def display(self, *position: Any, **message: Any) -> None:
            if self.total and self.desc.endswith((WEIGHTS, other_weights or WEIGHTS)):
                progress.update(self.n / self.total)

    # Named after the model, so that the next try reuses and removes what a killed one left.
    folder = home / f"unfinished-{name.replace('/', '--')}"
    progress.stage(0, 1, f"Downloading {name}")
    try:
        wanted = [*optional, *files]
        for file in wanted:
            try:
                # Users name any model, so none is pinned. Its files are never run as code.
                hf_hub_download(name, file, local_dir=folder, tqdm_class=Relay)  # nosec B615
            except Exception as error:  # Its HTTP client has errors of its own, and has changed.
                if file == WEIGHTS and other_weights and _is_absent(error):
                    wanted.append(other_weights)
                elif file not in optional or not _is_absent(error):
                    raise UserError(
                        f"Could not download {file} of {name} from huggingface.co. Check the "
                        f"name and the connection, or {remedy}.\n{error}"
                    ) from error
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _is_absent(error: Exception) -> bool:
    """Tell a 404 from a lost connection. The library reports a mirror's as only the cause."""
    responses = (getattr(own, "response", None) for own in (error, error.__cause__))
    return any(response is not None and response.status_code == 404 for response in responses)
