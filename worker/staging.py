"""Make outputs appear whole or not at all: write beside the target, then rename."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..progress import Progress
from ..steps.schema import DESTINATIONS, Kind, S, Step
from .outputs import output_files
from .overwriting import OverwritePolicy
from .publishing import publish_files
from .unfinished import remove_abandoned

_SCRATCH_PREFIX = ".habitrace-"
# Waiting for the disk on each of many photos' maps would take longer than making them.
_MOST_SYNCED = 100


class Staging:
    """The scratch folders of one run, and where their files are bound."""

    def __init__(self, on_scratch: Callable[[Path], None] = lambda folder: None) -> None:
        self._on_scratch = on_scratch
        self._targets: dict[Path, Path] = {}
        # Inputs of which the step was given a copy.
        self.originals: Sequence[str] = ()
        # A cancel must not fall between two renames.
        self._lock = threading.Lock()

    def redirect(self, step: S, skipped_products: Collection[str] = ()) -> S:
        """Return the step with its outputs pointed at scratch folders."""
        OverwritePolicy(step, self.originals).check_declared_outputs(skipped_products)
        redirected: dict[str, Any] = {}
        on_photos = step.is_on_photos(step.values())
        for name, parameter in step.parameters().items():
            target = getattr(step, name.lower())
            if parameter.kind not in DESTINATIONS or target is None or parameter.resumable:
                continue
            if parameter.kind is Kind.NEW_FOLDER or (
                on_photos and parameter.kind is Kind.NEW_RASTER
            ):
                redirected[name.lower()] = self._scratch_for(name, target)
            else:
                redirected[name.lower()] = self._scratch_for(name, target.parent) / target.name
        staged = replace(step, **redirected)
        staged.targets = output_files(step)
        return staged

    def publish(self, step: Step, progress: Progress) -> None:
        """Move every finished file into place. If that cannot be done, they are all kept aside."""
        with self._lock:
            staged = {
                folder / file.relative_to(scratch): file
                for scratch, folder in self._targets.items()
                for file in sorted(scratch.rglob("*"))
                if file.is_file()
            }
            # A disk may report only now that it is full, and a power cut must not empty a file.
            for file in islice(staged.values(), _MOST_SYNCED):
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            try:
                # The targets may have changed during the run, so they are checked again.
                policy = OverwritePolicy(step, self.originals)
                publish_files(staged, step.name, policy, self._targets, progress)
            except (OSError, UserError) as error:
                cause = str(error)
                if isinstance(error, OSError):
                    cause += ". A file there may be open in QGIS or another program."
                kept = [own.rename(own.with_name(own.name.lstrip("."))) for own in self._targets]
                raise UserError(
                    f"The results could not take their place: {cause} "
                    f"They are in {', '.join(map(str, kept))}."
                ) from error

    def discard(self) -> None:
        """Remove the scratch folders and whatever is still in them."""
        with self._lock:
            for scratch in self._targets:
                shutil.rmtree(scratch, ignore_errors=True)

    def _scratch_for(self, name: str, folder: Path) -> Path:
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        remove_abandoned(existing.glob(f"{_SCRATCH_PREFIX}*"))
        with self._lock:
            try:
                scratch = Path(tempfile.mkdtemp(dir=existing, prefix=_SCRATCH_PREFIX))
            except OSError as error:
                raise UserError(
                    f"Cannot write {name} in {existing}: {error.strerror}. Choose another folder."
                ) from error
            self._targets[scratch] = folder
        self._on_scratch(scratch)
        return scratch
