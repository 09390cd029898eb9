"""Pair each orthomosaic with the evidence that lies on it, under one list of classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend, find_unused_id, lookup_table
from ..geo.shapes import Shapes
from ..geo.vector import Features
from ..raster.classmap import ClassRaster
from ..raster.dataset import RasterFile
from ..raster.imagery import Imagery
from ..tables.numbers import numbers
from .evidence import Evidence, LabelLayer, ScoredAreas
from .layers import (
    PolygonLayer,
    RasterLayer,
    RejectionLayer,
    create_polygon_layers,
    feature_classes,
)

BACKGROUND = "Background"


class Site(NamedTuple):
    """One orthomosaic and what is known about its ground."""

    imagery: Imagery
    evidence: Evidence


@dataclass(frozen=True)
class LabelSources:
    """The user's labels, and how to read them.

    `owners` gives the position of each layer's image, where names have paired them.
    `beneath` holds a layer to lay under all others, by the position of its image.
    If they `are_guided`, the student also learns from unlabelled ground and images.
    """

    layers: Sequence[ClassRaster | Features] = ()
    class_field: str | None = None
    weight_field: str | None = None
    complete_zones: Features | None = None
    owners: Sequence[int] = ()
    beneath: Mapping[int, LabelLayer] = field(default_factory=dict)
    are_rough: bool = False
    are_guided: bool = False


def assemble_sites(
    images: Sequence[Imagery],
    areas: Sequence[ScoredAreas | None],
    legend: Legend,
    labels: LabelSources,
    progress: Progress,
) -> tuple[list[Site], Legend]:
    """Add the labels to each image's scored areas. `legend` is that of the scores.

    Classes that the labels bring are appended, so score columns keep their meaning.
    """
    _require_same_bands(images)
    layers, legend = place_labels(images, legend, labels)
    if (zones := labels.complete_zones) is not None:
        background = legend.find(BACKGROUND)
        if background is None:
            background = Legend.of({find_unused_id(legend.ids): BACKGROUND}).classes[0]
            legend = Legend(tuple(sorted((*legend, background))), legend.codes)
        for image, stack in zip(images, layers, strict=True):
            ones = np.ones(len(zones), int)
            stack.insert(0, PolygonLayer(Shapes(zones, image.grid), background.id * ones, ones))
    for index, layer in labels.beneath.items():
        layers[index].insert(0, layer)
    legend.require_byte_ids()
    sites = []
    for image, stack, scored in zip(images, layers, areas, strict=True):
        if stack or scored or labels.are_guided:
            sites.append(Site(image, Evidence(stack, scored)))
        else:
            progress.warn(f"No labels or usable frames lie on {image.name}, so it teaches nothing.")
    if not sites:
        raise UserError("None of the survey's usable frames lies on the imagery.")
    return sites, legend


def place_labels(
    images: Sequence[RasterFile], legend: Legend, labels: LabelSources
) -> tuple[list[list[LabelLayer]], Legend]:
    """Return the label layers that lie on each image, and `legend` with their classes added."""
    layers: list[list[LabelLayer]] = [[] for _ in images]
    for source in labels.layers:  # Rasters' ids are fixed, so they are entered first.
        if isinstance(source, ClassRaster):
            legend, _ = legend.joined(source.legend)
    owners = labels.owners
    if not owners and _paired_in_order(images, labels.layers):
        owners = range(len(images))
    for position, source in enumerate(labels.layers):
        targets = [owners[position]] if owners else range(len(images))
        legend, placed = _place(source, {i: images[i] for i in targets}, legend, labels)
        if not placed:
            names = ", ".join(images[index].name for index in targets)
            raise UserError(f"The labels {source.name} do not overlap {names}. Check their CRS.")
        for index, source_layers in placed.items():
            layers[index] += source_layers
    return layers, legend


def unlabelled_classes(legend: Legend, labels: LabelSources) -> Legend:
    """Return the classes of `legend` of which the labels hold no example."""
    labelled: set[int] = set()
    for source in labels.layers:
        if isinstance(source, ClassRaster):
            _, moved = legend.joined(source.legend)
            labelled |= {moved[own] for own in source.ids_present}
        else:
            own_legend, _ = feature_classes(source, labels.class_field)
            labelled.update(legend.joined(own_legend, by_name=own_legend.is_named)[1].values())
    return legend.only(set(legend.ids) - labelled)


def _place(
    source: ClassRaster | Features,
    images: dict[int, RasterFile],
    legend: Legend,
    labels: LabelSources,
) -> tuple[Legend, dict[int, list[LabelLayer]]]:
    if isinstance(source, ClassRaster):
        legend, moved = legend.joined(source.legend)
        rejections = [RejectionLayer(source, moved, band_name=n) for n in source.rejection_bands]
        return legend, {
            index: [RasterLayer(source, moved), *rejections]
            for index, image in images.items()
            if image.grid.window_of(source.grid).area
        }
    own_legend, ids = feature_classes(source, labels.class_field)
    # Sorting gave these names their ids, so they say nothing about a raster's numbers.
    legend, moved = legend.joined(own_legend, by_name=own_legend.is_named)
    ids, weights = lookup_table(moved)[ids], read_weights(source, labels.weight_field)
    return legend, {
        index: [*create_polygon_layers(source, ids, weights, image.grid)]
        for index, image in images.items()
        if Shapes(source, image.grid).touch(image.grid)
    }


def read_weights(features: Features, name: str | None) -> Array:
    """Return the values of the field `name`, with 1 for blanks or where there is no field."""
    if name is None:
        return np.ones(len(features))
    return np.nan_to_num(numbers(features, features.field_named(name, "WEIGHT_FIELD")), nan=1)


def _paired_in_order(
    images: Sequence[RasterFile], labels: Sequence[ClassRaster | Features]
) -> bool:
    """Tell whether each image has its own labels, or labels go wherever they lie."""
    unplaced = [image.name for image in images if image.grid.crs is None]
    if len(images) > 1 and unplaced and len(labels) != len(images):
        raise UserError(
            f"{unplaced[0]} has no CRS, so give one label layer for each image, in the same order."
        )
    return len(labels) == len(images) and (
        bool(unplaced)
        or all(
            isinstance(source, ClassRaster) and source.grid.matches(image.grid)
            for source, image in zip(labels, images, strict=True)
        )
    )


def _require_same_bands(images: Sequence[Imagery]) -> None:
    for image in images[1:]:
        counts = len(images[0].band_names), len(image.band_names)
        if counts[0] != counts[1] or len(image.extras) != len(images[0].extras):
            raise UserError(
                f"{images[0].name} has {counts[0]} bands but {image.name} has {counts[1]}. "
                "Choose the same ones of each with BANDS, and give each its EXTRA_BANDS."
            )
