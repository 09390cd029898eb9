"""Habitat classes: their ids, names and colours."""

import colorsys
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..notebook import name_key as name_key
from .arrays import Array

MAX_CLASS_ID = 255
MAX_SOURCE_ID, MAX_SOURCE_CLASSES = 65535, 1024

_COLOUR = re.compile("#[0-9a-fA-F]{6}")
_NUMBER_NAME = re.compile(r"(?:class)?(-?\d+)")
_PALETTE = (
    "#e6704b", "#7a5cc6", "#d84c9b", "#36b3a8", "#f2a93b", "#a23b3b",
    "#8fb8ff", "#b4cc3d", "#8c6239", "#f5a9c4", "#1d6b6b", "#c7a6f0",
)  # fmt: skip
# Readers expect sand to be sandy. The first class to match a word takes its colour.
_CUSTOMARY_COLOURS = {
    "sand|sable|beach|sediment|land": "#ecdca6",
    "water|eau": "#3a86c8",
    "seagrass|vegetation|syringodium|thalassodendron": "#3f9b4f",
    "rubble|road|path|background": "#a9a49a",
    "rock": "#62605c",
}


class HabitatClass(NamedTuple):
    """One class. Ids run from 1; 0 is nodata or unlabelled."""

    id: int
    name: str
    colour: str

    @property
    def is_named(self) -> bool:
        """Whether the name is more than a number, such as `7` or `Class 7`."""
        return not _NUMBER_NAME.fullmatch(name_key(self.name))

    @property
    def is_colour_coded(self) -> bool:
        """Whether the class comes from an RGB label raster, and so is named after its colour."""
        return bool(_COLOUR.fullmatch(self.name))

    @property
    def rgb(self) -> tuple[int, ...]:
        """The colour as three bytes."""
        return tuple(bytes.fromhex(self.colour[1:]))


def unnamed(class_id: int) -> str:
    """Return the name that stands in for a class that has only a number."""
    return f"Class {class_id}"


@dataclass(frozen=True)
class Legend:
    """The classes of a map, model or label source, in the order of their ids.

    `codes` holds, by id, a class's value in the user's file where that could not be its id.
    """

    classes: tuple[HabitatClass, ...] = ()
    codes: Mapping[int, int] = field(default_factory=dict, hash=False)

    def __iter__(self) -> Iterator[HabitatClass]:
        return iter(self.classes)

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def ids(self) -> list[int]:
        """The classes' ids."""
        return [habitat.id for habitat in self]

    @property
    def names(self) -> list[str]:
        """The classes' names."""
        return [habitat.name for habitat in self]

    @property
    def numbers(self) -> list[int]:
        """The value that stands for each class in a user's file of numbers."""
        matches = (_NUMBER_NAME.fullmatch(name_key(name)) for name in self.names)
        return [
            int(match[1]) if match else self.codes.get(class_id, class_id)
            for class_id, match in zip(self.ids, matches, strict=True)
        ]

    @property
    def is_named(self) -> bool:
        """Whether any class has more than a number."""
        return any(habitat.is_named for habitat in self)

    @property
    def is_colour_coded(self) -> bool:
        """Whether the classes are known only by their colours."""
        return bool(self.classes) and all(habitat.is_colour_coded for habitat in self)

    @classmethod
    def of(cls, names: dict[int, str]) -> Legend:
        """Give named ids their default colours."""
        customary = dict(_CUSTOMARY_COLOURS)
        classes = []
        for class_id, name in sorted(names.items()):
            words = re.split(r"[\W_]+", name.casefold())
            match = next((key for key in customary if set(key.split("|")) & set(words)), None)
            colour = customary.pop(match) if match else _colour_for(class_id)
            classes.append(HabitatClass(class_id, name, colour))
        return cls(tuple(classes))

    @classmethod
    def from_codes(cls, names: dict[int, str]) -> tuple[Legend, dict[int, int]]:
        """Return the classes of a user's values, and each value's id.

        A value from 1 to `MAX_SOURCE_ID` is its own id. Others, such as 0, get unused ids.
        """
        ids = {code: code for code in names if 0 < code <= MAX_SOURCE_ID}
        for code in sorted(names.keys() - ids.keys()):
            ids[code] = find_unused_id(ids.values())
        legend = cls.of({ids[code]: name for code, name in names.items()})
        return cls._from_numbers(legend, {class_id: code for code, class_id in ids.items()}), ids

    @classmethod
    def _from_numbers(cls, classes: Iterable[HabitatClass], numbers: Mapping[int, int]) -> Legend:
        """Keep as `codes` those of `numbers` that neither the id nor the name gives."""
        ordered = tuple(sorted(classes))
        named_ids = (c.id for c in ordered if c.is_named)
        return cls(ordered, {n: numbers[n] for n in named_ids if numbers.get(n, n) != n})

    @classmethod
    def from_json(cls, text: str) -> Legend:
        """Read what `to_json` wrote. Files come from anywhere, so nothing is taken on trust."""
        try:
            items = json.loads(text)
            classes = [
                HabitatClass(int(item["id"]), str(item["name"]), str(item["colour"]))
                for item in items
            ]
            codes = {int(item["id"]): int(item["code"]) for item in items if "code" in item}
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"The stored list of classes is damaged: {error}") from error
        if not all(c.id > 0 and _COLOUR.fullmatch(c.colour) for c in classes):
            raise UserError("The stored list of classes has an invalid id or colour.")
        if any(first.id >= second.id for first, second in pairwise(classes)):
            raise UserError("The stored list of classes is not in the order of their ids.")
        return cls(tuple(classes), codes)

    def to_json(self) -> str:
        """Return the form in which classes travel inside rasters and models."""
        codes = {class_id: {"code": code} for class_id, code in self.codes.items()}
        return json.dumps([habitat._asdict() | codes.get(habitat.id, {}) for habitat in self])

    def find(self, name: str) -> HabitatClass | None:
        """Return the class with this name."""
        return next((c for c in self if name_key(c.name) == name_key(name)), None)

    def named(self, text: str, parameter: str) -> HabitatClass:
        """Return the class that a user means by a name or a number."""
        by_number = (c for c, n in zip(self, self.numbers, strict=True) if str(n) == text.strip())
        if found := self.find(text) or next(by_number, None):
            return found
        raise UserError(
            f"{parameter} names '{text.strip()}', but the classes are {', '.join(self.names)}."
        )

    def listed(self, text: str | None, parameter: str) -> Legend:
        """Keep the classes in a user's list, or all of them if there is no list."""
        parts = [part for part in re.split("[,;]", text or "") if part.strip()]
        return self.only(self.named(part, parameter).id for part in parts) if parts else self

    def names_of(self, ids: Array) -> Array:
        """Return the name of each id."""
        names = np.empty(max(self.ids, default=0) + 1, object)
        names[self.ids] = self.names
        return names[ids]

    def recoloured(self, colours: dict[str, str]) -> Legend:
        """Give classes the colours that are listed under their names, where those are valid."""
        valid = {name_key(n): c for n, c in colours.items() if n and _COLOUR.fullmatch(c or "")}
        classes = (c._replace(colour=valid.get(name_key(c.name), c.colour)) for c in self)
        return Legend(tuple(classes), self.codes)

    def only(self, ids: Iterable[int]) -> Legend:
        """Keep some classes. The others leave gaps."""
        wanted = set(ids)
        return self._from_numbers((c for c in self if c.id in wanted), self.codes)

    def joined(self, other: Legend, by_name: bool = False) -> tuple[Legend, dict[int, int]]:
        """Add another source's classes. Return the union, and where its ids went.

        Classes match by name, or by `numbers` where either side has only numbers, unless
        `by_name` is set. A new class keeps its id unless one here has or could have had it,
        or it exceeds `MAX_CLASS_ID`.
        """
        by_name |= self.is_named and other.is_named
        by_name |= self.is_colour_coded or other.is_colour_coded
        union = {habitat.id: habitat for habitat in self}
        known_by_key = dict(reversed([*zip(self._list_keys(by_name), self, strict=True)]))
        numbers, moved = dict(self.codes), {}
        for habitat, key, number in zip(
            other, other._list_keys(by_name), other.numbers, strict=True
        ):
            match = known_by_key.get(key) or self._find_by_colour(habitat)
            if match is None:
                new_id = max(habitat.id, max(union, default=0) + 1) if by_name else habitat.id
                if new_id in union or new_id > MAX_CLASS_ID:
                    new_id = find_unused_id({*union, *(() if by_name else other.ids)})
                clashes = any(known.colour == habitat.colour for known in union.values())
                colour = _colour_for(new_id) if clashes else habitat.colour
                match = union[new_id] = HabitatClass(new_id, habitat.name, colour)
                # Between named sources, a small number is only a position in one of them.
                if not (by_name and 0 < number <= MAX_CLASS_ID):
                    numbers[new_id] = number
            elif not by_name and other.is_named:
                union[match.id], numbers[match.id] = habitat._replace(id=match.id), number
            moved[habitat.id] = match.id
        return self._from_numbers(union.values(), numbers), moved

    def _list_keys(self, by_name: bool) -> list[str | int]:
        return [
            name_key(habitat.name) if by_name and habitat.is_named else number
            for habitat, number in zip(self, self.numbers, strict=True)
        ]

    def format_numbers(self) -> str:
        """Return text such as `1 = Sand, 2 = Coral`, for a message."""
        return ", ".join(f"{n} = {name}" for n, name in zip(self.numbers, self.names, strict=True))

    def _find_by_colour(self, habitat: HabitatClass) -> HabitatClass | None:
        """Return the class of the same colour, if either is known only by its colour."""
        same_colour = (known for known in self if known.colour.lower() == habitat.colour.lower())
        return next((c for c in same_colour if c.is_colour_coded or habitat.is_colour_coded), None)

    def to_byte_ids(self) -> tuple[Legend, dict[int, int]]:
        """Return the classes with ids that fit a byte raster, and each old id's new one."""
        if max(self.ids, default=0) <= MAX_CLASS_ID:
            return self, dict(zip(self.ids, self.ids, strict=True))
        legend, moved = Legend().joined(self)
        legend.require_byte_ids()
        return legend, moved

    @classmethod
    def union(cls, legends: Iterable[Legend]) -> tuple[Legend, list[dict[int, int]]]:
        """Join many files' classes. Return where each file's ids went, too."""
        union, moves = cls(), []
        for legend in legends:
            union, moved = union.joined(legend)
            moves.append(moved)
        return union, moves

    def require_byte_ids(self) -> None:
        """Refuse classes that would not fit a byte raster."""
        if self.classes and self.classes[-1].id > MAX_CLASS_ID:
            raise UserError(
                f"Class ids go up to {MAX_CLASS_ID}, but '{self.classes[-1].name}' would be "
                f"{self.classes[-1].id}. Check the class field, or use fewer classes."
            )


def find_unused_id(used_ids: Collection[int]) -> int:
    """Return the id after the last of `used_ids` that fits a byte, or else the lowest unused."""
    used = set(used_ids)
    following = max((class_id for class_id in used if class_id <= MAX_CLASS_ID), default=0) + 1
    return following if following <= MAX_CLASS_ID else next(n for n in count(1) if n not in used)


def lookup_table(mapping: dict[int, int]) -> Array:
    """Return an array that maps ids by indexing; ids left out become 0."""
    table = np.zeros(max(mapping, default=0) + 1, np.int32)
    table[list(mapping)] = list(mapping.values())
    return table


def _colour_for(class_id: int) -> str:
    if class_id <= len(_PALETTE):
        return _PALETTE[class_id - 1]
    # Steps of the golden ratio keep neighbouring hues far apart.
    rgb = colorsys.hsv_to_rgb(class_id * 0.618034 % 1, 0.65, 0.6 + 0.15 * (class_id % 3))
    return "#" + bytes(round(255 * part) for part in rgb).hex()
