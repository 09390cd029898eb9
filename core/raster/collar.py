"""The black or white fill around an orthomosaic, where nothing marks it as nodata."""

from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import Array
from ..geo.grid import Window

# Shadows and glint can be pure black or white too, but not over a square this large.
FLAT_SIDE_PX = 16
# How far JPEG smears the collar's edge, and by what share of the full scale.
_FRINGE_PX = 8
_FRINGE_TOLERANCE = 0.03
REACH_PX = FLAT_SIDE_PX + _FRINGE_PX
_WHITE_VALUES = (255, 4095, 16383, 65535)
# Values from this one down are nodata markers wherever they occur.
MAX_SENTINEL = -9999
# Every flat square contains a whole cell.
_CELL_PX = FLAT_SIDE_PX // 2
_BLOCK_CELLS = 64
_BLOCK_PX = _BLOCK_CELLS * _CELL_PX

type _Component = tuple[int, int, int]  # A block's column and row, and a label in that block.


def find_collar_value(corners: list[Array]) -> float | None:
    """Return the fill, if one of an image's (bands, rows, cols) corners shows it."""
    values = [
        float(corner.flat[0])
        for corner in corners
        if min(corner.shape[1:]) == FLAT_SIDE_PX and (corner == corner.flat[0]).all()
    ]
    fills = (0, *_WHITE_VALUES, *([1] if corners[0].dtype.kind == "f" else []))
    return min((value for value in values if value in fills or value <= MAX_SENTINEL), default=None)


def collar_mask(
    pixels: Array, value: float, full_scale: float, is_connected: Callable[[], Array] | None = None
) -> Array:
    """Mark the collar in (bands, rows, cols) pixels. It is exact `REACH_PX` from their edge.

    `is_connected` returns which flat squares count, by their top left pixel.
    """
    is_fill = (pixels == pixels.dtype.type(value)).all(axis=0)
    if value <= MAX_SENTINEL or not is_fill.any():
        return np.asarray(is_fill)
    corners = ~_spread(~is_fill, FLAT_SIDE_PX - 1, 0)
    if is_connected and corners.any():
        corners &= is_connected()
    if corners.all() or not corners.any():
        return corners
    near = _spread(corners, _FRINGE_PX, FLAT_SIDE_PX - 1 + _FRINGE_PX)
    tolerance = _FRINGE_TOLERANCE * full_scale
    if not tolerance:
        return np.asarray(near & is_fill)
    if value:
        return np.asarray(near & (pixels.min(axis=0) >= value - tolerance))
    return np.asarray(near & (pixels.max(axis=0) <= tolerance))


class BorderConnectivity:
    """Finds which areas of `value` reach the border of `whole`, reading blocks on demand."""

    def __init__(self, read: Callable[[Window], Array], whole: Window, value: float) -> None:
        self._read, self._whole, self._value = read, whole, value
        self._cells = Window(0, 0, -(-whole.width // _CELL_PX), -(-whole.height // _CELL_PX))
        self._labels: dict[tuple[int, int], Array] = {}
        self._is_connected: dict[_Component, bool] = {}

    def get_mask(self, window: Window) -> Array:
        """Tell, per pixel of `window`, whether the flat square from there reaches the border."""
        cols, rows = (
            np.minimum(-(-np.arange(start, start + length) // _CELL_PX), count - 1)
            for start, length, count in zip(window[:2], window[2:], self._cells[2:], strict=True)
        )
        cells = Window.around(np.array([[cols[0], rows[0]], [cols[-1], rows[-1]]]))
        mask = np.zeros((cells.height, cells.width), bool)
        for col, row in cells.blocks(_BLOCK_CELLS):
            block = self._get_block(col, row)
            part = block.clipped(cells)
            labels = self._get_labels(col, row)[part.within(block).slices]
            connected = [n for n in np.unique(labels).tolist() if n and self._search((col, row, n))]
            mask[part.within(cells).slices] = np.isin(labels, connected)
        return mask.take(rows - cells.row, 0).take(cols - cells.col, 1)

    def _get_block(self, col: int, row: int) -> Window:
        side = _BLOCK_CELLS
        return Window(col * side, row * side, side, side).clipped(self._cells)

    def _get_labels(self, col: int, row: int) -> Array:
        """Return a block's connected components of cells that hold only the fill."""
        from scipy import ndimage  # Imagery without a collar does not need to load SciPy.

        if (col, row) not in self._labels:
            window = Window(col * _BLOCK_PX, row * _BLOCK_PX, _BLOCK_PX, _BLOCK_PX)
            pixels = self._read(window.clipped(self._whole))
            is_fill = (pixels == pixels.dtype.type(self._value)).all(axis=0)
            is_fill = np.pad(is_fill, [(0, -side % _CELL_PX) for side in is_fill.shape], "edge")
            cell_rows = is_fill.reshape(-1, _CELL_PX, is_fill.shape[1]).all(axis=1)
            cells = cell_rows.reshape(len(cell_rows), -1, _CELL_PX).all(axis=2)
            self._labels[col, row] = (
                np.broadcast_to(np.uint16(cells[0, 0]), cells.shape)  # It takes no memory.
                if cells.min() == cells.max()
                else ndimage.label(cells, output=np.uint16)[0]
            )
        return self._labels[col, row]

    def _search(self, start: _Component) -> bool:
        """Search depth first from `start`, until the border or a component with a known result."""
        visited, stack, result = {start}, [start], False
        while stack and not result:
            component = stack.pop()
            if component in self._is_connected:
                result = self._is_connected[component]
                continue
            for neighbour in self._get_neighbours(component):
                if result := neighbour is None or self._is_connected.get(neighbour, False):
                    break
                if neighbour is not None and neighbour not in visited:
                    visited.add(neighbour)
                    stack.append(neighbour)
        self._is_connected |= dict.fromkeys(visited, result)
        return result

    def _get_neighbours(self, component: _Component) -> Iterator[_Component | None]:
        """Yield the components that it touches in adjacent blocks, and None for the border."""
        col, row, label = component
        labels = self._get_labels(col, row)
        for axis, step in ((0, -1), (1, -1), (1, 1), (0, 1)):
            edge = labels.take(-(step > 0), axis) == label
            other = (col + step, row) if axis else (col, row + step)
            if edge.any() and not self._get_block(*other).area:
                yield None
            elif edge.any():
                touched = self._get_labels(*other).take(-(step < 0), axis)[edge]
                yield from ((*other, n) for n in np.unique(touched).tolist() if n)


def _spread(mask: Array, before: int, after: int) -> Array:
    """Extend each marked pixel up and left by `before`, down and right by `after`."""
    mask = mask.copy()
    for view, reach in (
        (mask, after),
        (mask.T, after),
        (mask[::-1], before),
        (mask.T[::-1], before),
    ):
        done = 0
        while done < reach:  # Doubling the shift takes log(reach) passes.
            shift = min(done + 1, reach - done)
            view[shift:] |= view[:-shift]
            done += shift
    return mask
