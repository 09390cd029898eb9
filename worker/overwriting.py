"""Which existing files a run may replace or remove."""

import sqlite3
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import UserError
from ..steps.schema import Kind, Step
from .geopackage import list_other_content
from .input_files import find_input_files, identify_file
from .manifest import Manifest
from .outputs import output_files
from .sidecars import list_sidecars, list_style_owners, list_styled_datasets
from .signatures import has_signature


class OverwritePolicy:
    """A run replaces a file that the user named, or an unmodified output of an earlier run.

    It replaces no input, and no GeoPackage that is locked or holds other content.
    """

    def __init__(self, step: Step, originals: Sequence[str]) -> None:
        """`originals` are the inputs of which the step was given a copy."""
        self._step, self._outputs = step, output_files(step)
        self._inputs = find_input_files(step, originals)
        self._names = {path: name for name, path in self._outputs.items()}
        parameters = step.parameters()
        self.named_files = {path for path, name in self._names.items() if name in parameters}
        directories = {
            name: getattr(step, name.lower())
            for name, parameter in parameters.items()
            if parameter.kind is Kind.NEW_FOLDER
        }
        # A resumable step manages its directory itself.
        self._is_resumable = any(parameters[name].resumable for name in directories)
        directory = None if self._is_resumable else next(iter(directories.values()), None)
        self.manifest = Manifest(directory) if directory else None

    def check_declared_outputs(self, skipped_products: Collection[str]) -> None:
        """Raise `UserError` before a run if one of its declared outputs may not be written."""
        step, names_by_file = self._step, dict[object, str]()
        is_on_photos = step.is_on_photos(step.values())
        for name, path in self._outputs.items():
            if name in skipped_products:
                continue
            declared = step.products.get(name) or step.parameters().get(name)
            if is_on_photos and declared and declared.kind is Kind.NEW_RASTER:
                # Its rasters have names of their own, so it may share the photos' directory.
                if path.is_file():
                    raise UserError(f"{name} must be a folder, but {path} is a file.")
                continue
            self.check_target(path)
            if (other := names_by_file.setdefault(identify_file(path), name)) != name:
                raise UserError(f"{name} would overwrite {other} ({path}). Choose another name.")

    def check_target(self, path: Path) -> None:
        """Raise `UserError` unless a dataset and its sidecars may be written to `path`."""
        name = self._names.get(path, "An output")
        if path.is_dir():
            raise UserError(f"{name} must be a file, but {path} is a folder.")
        is_shapefile = path.suffix.lower() == ".shp"
        for file in (path, *(list_sidecars(path) if is_shapefile else ())):
            if not file.exists():
                continue
            if source := self._inputs.get(identify_file(file)):
                raise UserError(f"{name} would overwrite {source} ({file}). Choose another name.")
            if not path.exists():
                raise UserError(
                    f"{name} would replace {file}, which belongs to another dataset. "
                    "Choose another name."
                )
            _check_not_in_use(name, file)
        if not path.exists():
            return
        if path.suffix.lower() == ".gpkg" and path.stat().st_size:
            _check_geopackage(name, path)
        if not (path in self.named_files or self._is_resumable or self._is_earlier_output(path)):
            raise UserError(
                f"{name} would replace {path}, which is not from HabiTrace, or has been labelled "
                "or edited since. Move or delete that file, or write the results elsewhere."
            )

    def may_write_style(self, style: Path, targets: Collection[Path]) -> bool:
        """Tell whether a .qml file affects only the datasets in `targets`, and is not a user's."""
        if not style.exists():
            return not any(map(self._is_input, list_styled_datasets(style)))
        owners = list_style_owners(style)
        written = {identify_file(p) for p in owners if p in targets}
        return self._is_earlier_output(style) and {*map(identify_file, owners)} <= written

    def find_stale_outputs(self, targets: Collection[Path]) -> tuple[list[Path], list[Path]]:
        """Return the earlier outputs that `targets` supersede: the removable, and the edited."""
        stale = [
            path
            for path in sorted(self._list_superseded(targets))
            if path not in targets and path.is_file() and not self._is_input(path)
        ]
        datasets = [path for path in stale if path.suffix != ".qml"]
        removable = {path for path in datasets if self._is_removable(path)}
        edited = [path for path in datasets if path not in removable]
        styles = [path.with_suffix(".qml") for path in removable if path.suffix == ".tif"]
        removable.update([s for s in styles if s.exists() and self.may_write_style(s, removable)])
        return sorted(removable), edited

    def _list_superseded(self, targets: Collection[Path]) -> set[Path]:
        entries = self.manifest.entries if self.manifest else {}
        step_names = {self._step.name}
        # The results of another workflow are obsolete once its model is replaced.
        if (model := self._outputs.get("MODEL")) in targets and model in entries:
            step_names.add(entries[model].step)
        if recorded := {path for path, entry in entries.items() if entry.step in step_names}:
            return recorded
        # Without entries, the evidence of an earlier run is that its outputs are being replaced.
        if self._is_resumable or not any(p in targets and p.exists() for p in self._names):
            return set()
        declared = set(self._names)
        if self.manifest:
            products = self._step.products.values()
            declared.update(self.manifest.directory / product.file_name for product in products)
        return {
            path
            for path in declared - entries.keys()
            if path not in targets and path.is_file() and has_signature(path)
        }

    def _is_removable(self, path: Path) -> bool:
        with suppress(UserError):
            self.check_target(path)
            return True
        return False

    def _is_earlier_output(self, path: Path) -> bool:
        if self.manifest and path in self.manifest.entries:
            return self.manifest.is_unmodified(path)
        return has_signature(path)

    def _is_input(self, path: Path) -> bool:
        return identify_file(path) in self._inputs


def _check_not_in_use(name: str, path: Path) -> None:
    """Windows refuses to rename an open file, even to its own name."""
    try:
        path.rename(path)
    except OSError as error:
        raise UserError(
            f"{name} would replace {path}, which is in use ({error.strerror}). "
            "Remove its layer from QGIS and close it in other programs, or choose another name."
        ) from error


def _check_geopackage(name: str, path: Path) -> None:
    try:
        other_content = list_other_content(path)
    except sqlite3.Error as error:
        raise UserError(
            f"{name} would replace {path.name}, which is locked or cannot be read ({error}). "
            "Close it in other programs, or choose another name."
        ) from error
    if other_content:
        raise UserError(
            f"{name} would replace {path.name}, which holds other layers "
            f"({', '.join(other_content)}). Choose another name."
        )
