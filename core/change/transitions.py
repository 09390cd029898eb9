"""Two maps' differences as areas and as rasters."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import HabitatClass, Legend
from ..raster.writing import TILE_PX, class_writer
from ..results.runs import Runs, Strip
from .dates import Status, TwoDates

STATUS_LEGEND = Legend(
    (
        HabitatClass(Status.PERSISTENT.value, "Persistent", "#e4e7e8"),
        HabitatClass(Status.CHANGED.value, "Changed", "#d7191c"),
        HabitatClass(Status.SLIVER.value, "Sliver within the tolerance", "#74add1"),
        HabitatClass(Status.DOUBTFUL.value, "Low confidence", "#fdc652"),
    )
)
_STRIP_PX = 2**22
_PREFIXES = {Status.CHANGED: "", Status.SLIVER: "sliver_", Status.DOUBTFUL: "doubtful_"}


class ChangeFiles(NamedTuple):
    """The rasters to write: the later and the earlier class of real change, and each status."""

    gains: Path
    losses: Path | None = None
    status: Path | None = None


class Transitions:
    """`areas_m2` is by (status, old class, new class). `follow` is shown each strip of codes."""

    def __init__(
        self,
        dates: TwoDates,
        files: ChangeFiles,
        progress: Progress,
        follow: Callable[[Strip], None] = lambda strip: None,
    ) -> None:
        self.legend, grid = dates.legend, dates.grid
        areas = np.zeros((len(Status) + 1, 256, 256))
        with ExitStack() as stack:
            writers = [
                stack.enter_context(class_writer(path, grid, legend)) if path else None
                for path, legend in zip(
                    files, (self.legend, self.legend, STATUS_LEGEND), strict=True
                )
            ]
            rows = TILE_PX * max(_STRIP_PX // (TILE_PX * grid.width), 1)
            for strip in progress.track(grid.whole.tiles(grid.width, rows)):
                whole = strip.within(strip)
                runs = Runs.of(grid.part(strip), dates.read(strip))
                old, new, status = dates.decode(runs.ids)
                np.add.at(areas, (status, old, new), runs.areas_m2())
                is_changed = status == Status.CHANGED
                for writer, ids in zip(
                    writers, (new * is_changed, old * is_changed, status), strict=True
                ):
                    if writer:
                        writer.write(strip, runs.with_ids(ids.astype(np.uint8)).pixels(whole))
                follow(Strip(strip, runs))
        self.areas_m2 = areas[:, self.legend.ids][:, :, self.legend.ids]
        if not self.areas_m2.any():
            raise UserError("No ground is mapped on both dates, so there is nothing to compare.")

    def share(self, status: Status) -> float:
        """Return how much of the compared ground has a status."""
        return float(self.areas_m2[status].sum() / self.areas_m2.sum())

    def per_class(self) -> dict[str, Array]:
        """Return each class's areas. Persistence and the three kinds of loss add up to before."""
        found = {
            "before_m2": self.areas_m2.sum(axis=(0, 2)),
            "after_m2": self.areas_m2.sum(axis=(0, 1)),
            "persistent_m2": self.areas_m2[Status.PERSISTENT].diagonal(),
        }
        for status, prefix in _PREFIXES.items():
            found[f"{prefix}gain_m2"] = self.areas_m2[status].sum(axis=0)
            found[f"{prefix}loss_m2"] = self.areas_m2[status].sum(axis=1)
        return found | {"net_m2": found["gain_m2"] - found["loss_m2"]}

    def table(self) -> Array:
        """Return the (old class, new class) areas of persistence and real change."""
        return self.areas_m2[Status.PERSISTENT] + self.areas_m2[Status.CHANGED]

    def rows(self) -> list[dict[str, object]]:
        """Return a row for each pair of classes."""
        kinds = {"area_m2": self.table()}
        kinds |= {f"{own}m2": self.areas_m2[status] for status, own in _PREFIXES.items() if own}
        return [
            {"from_class": old, "to_class": new} | {k: v[row, col] for k, v in kinds.items()}
            for row, old in enumerate(self.legend.names)
            for col, new in enumerate(self.legend.names)
        ]
