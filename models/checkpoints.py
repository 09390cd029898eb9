"""Loading folders in Hugging Face's layout, without running any code that they name."""

import json
import pickle  # nosec B403  # Only for its error.
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from ..errors import UserError

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
_POINTING_KEYS = ("configuration_files", "quantization_config", "transformers_weights")
_BAD_CHECKPOINT_ERRORS = (
    OSError,
    ValueError,
    TypeError,
    RuntimeError,
    ImportError,
    SafetensorError,
    pickle.UnpicklingError,
)


def read_config(folder: Path) -> dict[str, Any]:
    """Return a checkpoint's settings."""
    with reading(folder):
        config = dict(json.loads((folder / "config.json").read_bytes()))
    require_self_contained(config, _name(folder))
    return config


def require_self_contained(settings: dict[str, Any], name: str) -> None:
    """Refuse settings that transformers would follow to other files, or to code on the hub."""
    for key, value in settings.items():
        names_a_kernel = "_implementation" in key and "/" in str(value)
        if names_a_kernel or (key in _POINTING_KEYS and value):
            raise UserError(f"The setting {key} of {name} points outside it, which is not allowed.")
        if isinstance(value, dict):
            require_self_contained(value, name)


def load_part(class_name: str, folder: Path, **options: Any) -> Any:
    """Return what one of transformers' classes reads from the folder, and from nowhere else."""
    read_config(folder)
    reader = getattr(transformers, class_name)
    return reader.from_pretrained(folder, trust_remote_code=False, local_files_only=True, **options)


def load_whole(class_name: str, folder: Path, safetensors_only: bool = True) -> Any:
    """Return a model in float32. transformers would leave missing weights random, and only warn."""
    with reading(folder):
        model, report = load_part(
            class_name,
            folder,
            use_safetensors=safetensors_only or None,
            weights_only=True,
            output_loading_info=True,
            dtype=torch.float32,
        )
    if missing := sorted(report["missing_keys"]):
        raise UserError(f"{_name(folder)} lacks {len(missing)} weights, such as {missing[0]}.")
    return model.eval()


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Turn what the libraries raise on a bad checkpoint into an error that names it."""
    try:
        yield
    except _BAD_CHECKPOINT_ERRORS as error:
        raise UserError(
            f"{_name(folder)} needs an undamaged config.json and model.safetensors, "
            f"of a model that transformers can run: {str(error).strip()[:400]}"
        ) from error


def _name(folder: Path) -> str:
    return folder.name.removeprefix("unfinished-").replace("--", "/")
