"""Follow patches from one date to the next: which are new, lost, split or merged."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array

from ...progress import Progress
from ..arrays import Array, largest_of_each
from ..geo.grid import Grid, Window
from ..geo.shapes import placed
from ..geo.vector import Features
from ..results.batches import batches
from ..results.measures import measure
from ..results.numbering import Numbering, joined
from ..results.outlines import trace
from ..results.runs import Runs, Strip
from .dates import Status, TwoDates

EVENT_COLOURS = {"new": "#1a9641", "lost": "#d7191c", "split": "#fdae61", "merged": "#2c7bb6"}


class _Patches:
    """One map's patches on the compared ground, with the areas of their pieces."""

    def __init__(self) -> None:
        self._numbering, self._areas = Numbering(), list[Array]()

    def add(self, joint: Runs, ids: Array, run_m2: Array) -> Array:
        """Take the ids of a strip's runs, and (n, runs) areas to add up. Return their pieces."""
        runs = joint.with_ids(ids)
        patches = runs.patches[np.searchsorted(runs.starts, joint.starts, "right") - 1]
        self._areas.append(np.stack([np.bincount(patches, own) for own in run_m2]))
        return self._numbering.add(runs) + patches

    def finish(self, min_area_m2: float) -> None:
        """Join the pieces. The first of the areas decides whether a patch `counts`."""
        self.patch_of, self.ids = joined(self._numbering.ids(), self._numbering.seams())
        self.areas = [np.bincount(self.patch_of, own) for own in np.hstack(self._areas)]
        self.counts = (self.ids > 0) & (self.areas[0] >= min_area_m2 * (1 - 1e-9))


class _Date:
    """A date's patches, beside what they become when only the real change is applied.

    That second map stands in for the other date's, so that no sliver parts a patch.
    """

    def __init__(self, alone: str, parted: str, scratch: Path) -> None:
        self._names = np.array([alone, parted], object)
        self.own, self._other = _Patches(), _Patches()
        self._shared: list[tuple[Array, Array, Array]] = []
        # Which patches to trace is known only at the end, so their runs wait on disk.
        self.file, self._windows = tempfile.TemporaryFile(dir=scratch), list[Window]()  # noqa: SIM115

    def add(self, strip: Strip, ids: Array, other_ids: Array, status: Array, run_m2: Array) -> None:
        is_changed, persists = status == Status.CHANGED, status == Status.PERSISTENT
        areas = np.stack([run_m2, run_m2 * is_changed, run_m2 * persists])
        own = self.own.add(strip.runs, ids, areas)
        other = self._other.add(strip.runs, np.where(is_changed, other_ids, ids), areas[:1])
        self._shared.append(_summed(run_m2[persists], other[persists], own[persists]))
        pieces = strip.runs.with_ids(own)
        np.save(self.file, np.stack([pieces.starts, pieces.ids]).astype(np.int32))
        self._windows.append(strip.window)

    def finish(self, min_area_m2: float) -> None:
        own, other = self.own, self._other
        own.finish(min_area_m2)
        other.finish(min_area_m2)
        shared_m2, theirs, ours = map(np.concatenate, zip(*self._shared, strict=True))
        theirs, ours = other.patch_of[theirs], own.patch_of[ours]
        kept = other.counts[theirs] & own.counts[ours]
        shared_m2, theirs, ours = _summed(shared_m2[kept], theirs[kept], ours[kept])
        # For each patch, how many of the other map's have it as their main source.
        self.parts = np.bincount(ours[largest_of_each(theirs, shared_m2)], minlength=len(own.ids))
        area_m2, changed_m2, kept_m2 = own.areas
        # With no pixel in the other map, for a better reason than slivers or doubt.
        is_alone = own.counts & (kept_m2 == 0) & (2 * changed_m2 > area_m2)
        self.events = np.where(is_alone | (self.parts > 1), self._names[1 * (self.parts > 1)], "")

    def eventful_strips(self, grid: Grid, progress: Progress) -> Iterator[Strip]:
        """Yield strips of 1 + the number of each patch with an event, and 0 elsewhere."""
        marks = ((self.own.patch_of + 1) * (self.events != "")[self.own.patch_of]).astype(np.int32)
        self.file.seek(0)
        for window in progress.track(self._windows):
            starts, pieces = np.load(self.file)
            runs = Runs(grid.part(window), starts.astype(np.int64), pieces)
            yield Strip(window, runs.with_ids(marks[pieces]))


class PatchEvents:
    """Is shown the strips of two dates' codes, from the top down. Close it afterwards."""

    def __init__(self, dates: TwoDates, scratch: Path) -> None:
        self._grid, self._legend = dates.grid, dates.legend
        self._old, self._new = _Date("lost", "split", scratch), _Date("new", "merged", scratch)

    def follow(self, strip: Strip) -> None:
        """Take the next strip."""
        (before, after, status), run_m2 = TwoDates.decode(strip.runs.ids), strip.runs.areas_m2()
        self._old.add(strip, before, after, status, run_m2)
        self._new.add(strip, after, before, status, run_m2)

    def finish(self, min_area_m2: float) -> dict[str, Array]:
        """Return each class's counts of patches and of events."""
        chosen = {}
        for name, date in (("before", self._old), ("after", self._new)):
            date.finish(min_area_m2)
            chosen[name] = date.own.ids[date.own.counts]
        for event in EVENT_COLOURS:
            dates = (self._old, self._new)
            chosen[event] = np.concatenate([own.own.ids[own.events == event] for own in dates])
        return {
            f"patches_{name}": np.bincount(ids, minlength=256)[self._legend.ids]
            for name, ids in chosen.items()
        }

    def outlines(self, progress: Progress) -> Iterator[Features]:
        """Then yield new and merged patches as they are later, and the others as they were."""
        grid = self._grid
        for date, share in zip((self._new, self._old), progress.shares(2), strict=True):
            for batch in batches(grid, date.eventful_strips(grid, share), None):
                polygons, numbers = trace(batch.runs, batch.is_handed)
                patches = batch.runs.patch_ids[numbers] - 1
                ids = date.own.ids[patches]
                fields = {"event": date.events[patches], "class_id": ids}
                fields |= {"class_name": self._legend.names_of(ids), "parts": date.parts[patches]}
                fields |= measure(polygons, grid)
                yield Features("events", grid.crs, placed(polygons, grid), fields)

    def close(self) -> None:
        """Remove the scratch files."""
        self._old.file.close()
        self._new.file.close()


def _summed(values: Array, first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Add up the values of each pair of numbers."""
    pairs = coo_array((values, (first, second)), shape=(2**31 - 1, 2**31 - 1))
    pairs.sum_duplicates()
    return pairs.data, pairs.row, pairs.col
