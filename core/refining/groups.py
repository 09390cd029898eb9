"""Split-then-merge: cut a class's mask into the objects that SAM is asked about."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..arrays import Array

_LEAST_BOX_SHARE = 0.5
_ENOUGH_FILL, _FILL_SLACK = 0.5, 0.1


def split_then_merge(mask: Array, least_area: int) -> Iterator[Array]:
    """Yield a mask for each group of connected parts. Parts under `least_area` are left out.

    Parts join if their joint box is not much larger than their own boxes, nor much emptier.
    """
    parts, _ = ndimage.label(mask, np.ones((3, 3)))
    areas = np.bincount(parts.ravel())[1:]
    numbers = np.flatnonzero(areas >= least_area)
    spans = ndimage.find_objects(parts)
    boxes = np.array([[(axis.start, axis.stop) for axis in spans[n]] for n in numbers])
    areas, is_free = areas[numbers], np.ones(len(numbers), bool)
    for first in range(len(numbers)):
        if not is_free[first]:
            continue
        is_free[first], members = False, [first]
        while (joining := is_free & _belong_with(first, boxes, areas)).any():
            other = int(joining.argmax())
            boxes[first], areas[first] = _joint(boxes, first)[other], areas[first] + areas[other]
            is_free[other] = False
            members.append(other)
        yield np.isin(parts, numbers[members] + 1)


def _belong_with(index: int, boxes: Array, areas: Array) -> Array:
    sizes, joint_sizes = (np.diff(b)[..., 0].prod(axis=1) for b in (boxes, _joint(boxes, index)))
    own_fill = np.minimum(areas / sizes, areas[index] / sizes[index])
    is_near = sizes + sizes[index] > _LEAST_BOX_SHARE * joint_sizes
    fill = (areas + areas[index]) / joint_sizes
    return is_near & (fill > np.minimum(_ENOUGH_FILL, own_fill - _FILL_SLACK))


def _joint(boxes: Array, index: int) -> Array:
    """Return the box around one of (n, axis, start and stop) boxes and each of the others."""
    starts, stops = boxes[..., 0], boxes[..., 1]
    return np.stack([np.minimum(starts, starts[index]), np.maximum(stops, stops[index])], -1)
