"""The vocabulary in which steps are declared.

A step is a dataclass whose fields carry a `Parameter`. The Toolbox dialog,
qgis_process, the command line, the Python function and the reference page are all
built from it.
"""

from __future__ import annotations

import enum
import inspect
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from ..errors import UserError

S = TypeVar("S", bound="Step")


class Kind(enum.Enum):
    """What a parameter holds. The values are the words that the reference uses."""

    RASTER = "raster"
    POLYGONS = "polygon layer"
    TABLE = "table or vector layer"
    LAYER = "raster or vector layer"
    FILE = "file"
    FOLDER = "folder"
    FIELD = "field name"
    TEXT = "text"
    NUMBER = "number"
    INTEGER = "whole number"
    BOOLEAN = "true or false"
    CHOICE = "choice"
    CRS = "CRS"
    NEW_RASTER = "new raster"
    NEW_VECTOR = "new vector file"
    NEW_FILE = "new file"
    NEW_FOLDER = "new folder"


SOURCES = (Kind.RASTER, Kind.POLYGONS, Kind.TABLE, Kind.LAYER, Kind.FILE, Kind.FOLDER)
DESTINATIONS = (Kind.NEW_RASTER, Kind.NEW_VECTOR, Kind.NEW_FILE, Kind.NEW_FOLDER)
# As a field's parent: the step's survey, which is INPUT in some steps and SURVEY in others.
THE_SURVEY = "*"
SUFFIXES = {
    Kind.NEW_RASTER: ("tif", "tiff"),
    Kind.NEW_VECTOR: ("gpkg", "shp", "geojson", "fgb"),
}


class Parameter(NamedTuple):
    """One input or output of a step."""

    kind: Kind
    label: str
    help: str
    default: Any = None
    required: bool = False
    advanced: bool = False
    many: bool = False
    limits: tuple[float, float] = (-math.inf, math.inf)
    choices: tuple[str, ...] = ()
    parent: str = ""  # The parameter whose layer holds this field.
    suffixes: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()  # Suffixes of files written beside this one.
    or_folder: bool = False  # A folder of photos, or of their labels, may stand in for the layer.
    any_geometry: bool = False  # A new vector file that need not hold polygons.
    resumable: bool = False  # A new folder that fills file by file, and survives a cancel.

    def convert(self, name: str, value: Any) -> Any:
        """Return a user's value in the declared type, or say what is wrong with it."""
        if self.many:
            given = value if isinstance(value, (list, tuple)) else [value]
            converted = tuple(self._one(name, item) for item in given if item)
        else:
            converted = self.default if value in (None, "") else self._one(name, value)
        if self.required and converted in (None, ()):
            raise UserError(f"{name} is required ({self.label}).")
        return converted

    def _one(self, name: str, value: Any) -> Any:
        if self.kind in (Kind.NUMBER, Kind.INTEGER):
            return self._number(name, value)
        if self.kind is Kind.BOOLEAN:
            return _choose(name, value, ("true", "false")) == "true"
        if self.kind is Kind.CHOICE:
            return _choose(name, value, self.choices)
        if self.kind in DESTINATIONS:
            return self._destination(name, Path(value))
        if self.kind is Kind.FOLDER and not is_folder(value):
            raise UserError(f"{name}: {value} is not a folder.")
        if self.kind in SOURCES:
            return os.path.expanduser(value)
        return ", ".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)

    def _number(self, name: str, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        whole = self.kind is Kind.INTEGER
        low, high = self.limits
        if not low <= number <= high or (whole and not number.is_integer()):
            raise UserError(
                f"{name} must be a {self.kind.value} from {low:g} to {high:g}, not {value!r}."
            )
        return int(number) if whole else number

    def _destination(self, name: str, path: Path) -> Path:
        suffixes = self.suffixes or SUFFIXES.get(self.kind)
        if suffixes and path.suffix[1:].lower() not in suffixes:
            allowed = " or ".join(f".{suffix}" for suffix in suffixes)
            raise UserError(f"{name} must end in {allowed}, unlike '{path.name}'.")
        return path.expanduser().absolute()


def is_folder(value: Any) -> bool:
    """Tell whether a value is the path of an existing folder."""
    return (
        isinstance(value, (str, os.PathLike)) and value != "" and Path(value).expanduser().is_dir()
    )


def folder_for(raster: Path) -> Path:
    """Return the folder that stands in for an output raster, when the input is many photos."""
    is_tiff = raster.suffix[1:].lower() in SUFFIXES[Kind.NEW_RASTER]
    return (raster.with_suffix("") if is_tiff else raster).expanduser().absolute()


def _choose(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if str(value).lower() not in choices:
        raise UserError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return str(value).lower()


def param(kind: Kind, label: str, help: str, **options: Any) -> Any:
    """Declare a field of a step. The options are those of `Parameter`."""
    parameter = Parameter(kind, label, help, **options)
    return field(default=parameter.default, metadata={"parameter": parameter})


def advanced(kind: Kind, label: str, help: str, **options: Any) -> Any:
    """Declare a field that dialogs fold away."""
    return param(kind, label, help, advanced=True, **options)


def required(kind: Kind, label: str, help: str, **options: Any) -> Any:
    """Declare a field that the user must give."""
    return param(kind, label, help, required=True, **options)


class Product(NamedTuple):
    """A file that a step writes into its output folder."""

    file_name: str
    kind: Kind
    label: str
    asked_by: str = ""  # The parameter without which it is not written.


@dataclass(eq=False, repr=False)
class Step:
    """The settings of one run. A subclass's docstring is the algorithm's help."""

    name: ClassVar[str]
    title: ClassVar[str]
    group: ClassVar[str]
    figures: ClassVar[dict[str, str]] = {}  # Numbers returned, with their labels.
    products: ClassVar[dict[str, Product]] = {}

    # Where each output ends up, by name. A job's own paths point at scratch folders.
    targets: dict[str, Path] = field(default_factory=dict, init=False)

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        """Return the parameters by public name, in the order that dialogs show them."""
        declared = [(f.name.upper(), f.metadata["parameter"]) for f in fields(cls) if f.init]
        declared.sort(
            key=lambda item: (
                item[1].kind in DESTINATIONS,
                item[1].advanced,
                not item[1].required,
                item[1].kind not in SOURCES,
            )
        )
        return dict(declared)

    @classmethod
    def paragraphs(cls) -> list[str]:
        """Return the help text; the first paragraph is a one-sentence summary."""
        return [" ".join(part.split()) for part in (inspect.getdoc(cls) or "").split("\n\n")]

    @classmethod
    def bind(cls: type[S], values: Mapping[str, Any]) -> S:
        """Check users' values, named in either letter case, and fill in the defaults."""
        given = {name.upper(): value for name, value in values.items()}
        parameters = cls.parameters()
        unknown = sorted(given.keys() - parameters.keys())
        if unknown:
            raise UserError(
                f"{cls.name} has no parameter {unknown[0]}. It takes {', '.join(parameters)}."
            )
        on_photos = cls.is_on_photos(given)
        bound = {}
        for name, parameter in parameters.items():
            value = given.get(name)
            is_many_rasters = on_photos and parameter.kind is Kind.NEW_RASTER and value
            bound[name.lower()] = (
                folder_for(Path(given[name])) if is_many_rasters else parameter.convert(name, value)
            )
        return cls(**bound)

    @classmethod
    def is_on_photos(cls, values: Mapping[str, Any]) -> bool:
        """Tell whether the imagery is a folder of photos. Each output raster is then a folder."""
        return any(
            parameter.or_folder and parameter.kind is Kind.RASTER and is_folder(values.get(name))
            for name, parameter in cls.parameters().items()
        )

    def values(self) -> dict[str, Any]:
        """Return every setting by its public name."""
        return {name: getattr(self, name.lower()) for name in self.parameters()}
