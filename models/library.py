"""The downloaded and exported models that have been made ready on this computer."""

import hashlib
import re
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..progress import Progress
from . import hub

RUN_SETUP = "Run set-up, with everything: 'Set up HabiTrace' in QGIS, or 'habitrace setup'."


@dataclass(frozen=True)
class Library:
    """One kind of model, and how a checkpoint of it is exported into a folder.

    `layout` is raised whenever the export changes, so that old ones are not reused.
    """

    noun: str
    example: str
    layout: int
    export: Callable[[Path, Path, Progress], None]
    extra_files: tuple[str, ...] = ()
    optional_files: tuple[str, ...] = ()
    other_weights: str | None = None  # Taken where a model has no safetensors.

    def export_folder(self, name: str, pretrained: Path) -> Path:
        """Return where the export of a hub name, a folder or a file is, or would be."""
        source, identity = self._local_source(name), name
        if source is not None:
            files = [source]
            if source.is_dir():
                weights = [source / file for file in (hub.WEIGHTS, self.other_weights) if file]
                if not any(file.is_file() for file in weights):
                    raise UserError(
                        f"The folder {source} has no {hub.WEIGHTS}, so it is not a {self.noun}."
                    )
                files = [source / file for file in (*self._files, *self.optional_files)]
                files += weights[1:]
            identity = " ".join(
                f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}"
                for file in files
                if file.is_file()
            )
        digest = hashlib.sha256(f"{self.noun} {self.layout} {identity}".encode()).hexdigest()
        return pretrained / f"{Path(name).name}-{digest[:10]}"

    def prepare(self, name: str, pretrained: Path, progress: Progress) -> Path:
        """Download a model if it is a hub name, and export it, unless that has been done."""
        target = self.export_folder(name, pretrained)
        if target.is_dir():
            return target
        remedy = f"save its files in a folder and give that as the {self.noun}"
        fetching = hub.downloaded(
            name,
            self._files,
            pretrained.parent,
            remedy,
            progress.stage(0, 0.7),
            self.optional_files,
            self.other_weights,
        )
        local = self._local_source(name)
        with nullcontext(local) if local else fetching as source:
            exporting = progress.stage(0.7, 1, f"Preparing {Path(name).name}; this is done once")
            pretrained.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=pretrained, prefix="unfinished-") as scratch:
                folder = Path(scratch, "export")
                folder.mkdir()
                self.export(source, folder, exporting)
                if not target.is_dir():
                    folder.rename(target)
        return target

    def require(self, name: str, default: str, pretrained: Path, progress: Progress) -> Path:
        """Like `prepare`, but the default model, which the user never named, comes from set-up."""
        if name == default and not self.export_folder(name, pretrained).is_dir():
            raise UserError(f"The {self.noun} is not downloaded yet. {RUN_SETUP}")
        return self.prepare(name, pretrained, progress)

    @property
    def _files(self) -> tuple[str, ...]:
        return ("config.json", *self.extra_files, hub.WEIGHTS)

    def _local_source(self, name: str) -> Path | None:
        path = Path(name).expanduser()
        if path.exists():
            return path
        is_file_name = path.suffix.lower() in (".pth", ".pt", ".onnx")
        if is_file_name or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
            raise UserError(
                f"The {self.noun} '{name}' is not a file or folder here, "
                f"nor a Hugging Face name such as {self.example}."
            )
        return None
