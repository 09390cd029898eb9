"""What a model file says about itself."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from ..core.classes import Legend
from ..core.raster.extra_bands import EXTRA_PREFIX, order_extra_bands
from ..core.raster.imagery import Imagery
from ..errors import UserError
from ..progress import Progress

FORMAT_VERSION = 2
METADATA_KEY = "habitrace"
MAX_SIDE_PX = 4096
FEATURE_CLASSIFIER = "feature-classifier"  # The `architecture` in its `origin`.
# In `origin`: an id of the training points, whose positions stay out of the model.
TRAINING_ID_KEY = "training_id"
_VERSION_2_SCALING = {"band_ranges", "band_order", "extra_percentiles"}


class WindowLayout(NamedTuple):
    """Windows of one size. Nothing is given for their rim. Overlaps fade, or else count alike."""

    side_px: int
    step_px: int
    rim_px: int = 0
    fades: bool = False


@dataclass(frozen=True)
class ModelCard:
    """Everything needed to run a model. `docs/formats.md` describes each field."""

    classes: Legend
    bands: list[str]
    scaling: dict[str, Any]
    resolution_m: float | None
    margin_px: int
    output_stride: int
    size_multiple: int
    task: str = "segmentation"
    thresholds: dict[str, float] = field(default_factory=dict)
    origin: dict[str, Any] = field(default_factory=dict)
    view: dict[str, Any] | None = None  # Only a classifier has one.
    window_px: int | None = None  # If set, the network sees only windows of this side.
    min_area_m2: float = 0.0
    features: dict[str, Any] | None = None  # Only a forest has them.
    window_overlap: dict[str, int] | None = None  # If None, windows overlap by half.

    @property
    def windows(self) -> WindowLayout | None:
        """Where the windows lie, if the network knows only windows."""
        if not self.window_px:
            return None
        if overlap := self.window_overlap:
            return WindowLayout(self.window_px, overlap["step_px"], overlap["rim_px"], fades=True)
        return WindowLayout(self.window_px, self.window_px // 2)

    @classmethod
    def from_json(cls, text: str, file_name: str) -> ModelCard:
        """Read what `to_json` wrote."""
        try:
            stored = json.loads(text)
            if stored.pop("format_version") > FORMAT_VERSION:
                raise UserError(f"{file_name} is from a newer HabiTrace. Upgrade to open it.")
            card = cls(**{**stored, "classes": Legend.from_json(json.dumps(stored["classes"]))})
            sizes = (card.margin_px, card.output_stride, card.size_multiple, card.window_px or 0)
            if not all(isinstance(own, int) and 0 <= own <= MAX_SIDE_PX for own in sizes):
                raise ValueError(f"its sizes must be whole numbers up to {MAX_SIDE_PX}")
            side, step, rim, _ = card.windows or WindowLayout(1, 1)
            if not 0 <= 2 * rim <= side - step < side:
                raise ValueError(f"windows of {side} px, {step} px apart, leave gaps")
            return card
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"The description inside {file_name} is damaged: {error}") from error

    def to_json(self) -> str:
        """Return the text that is stored in the model and beside its weights."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        classes = json.loads(self.classes.to_json())
        # A file has the lowest version whose keys describe it.
        version = (
            FORMAT_VERSION if self.window_overlap or _VERSION_2_SCALING & {*self.scaling} else 1
        )
        if version == 1:
            del values["window_overlap"]
        return json.dumps({"format_version": version, **values, "classes": classes})

    def prepare(self, imagery: Imagery) -> None:
        """Select the model's bands in `imagery`, and scale them as the training imagery was."""
        select_bands(imagery, self.bands, self.scaling)
        if len(names := imagery.band_names) != len(self.bands):
            raise UserError(
                f"The model needs {len(self.bands)} bands ({', '.join(self.bands)}), but "
                f"{imagery.name} has {len(names)} ({', '.join(names)}). Choose the matching ones "
                "with BANDS and EXTRA_BANDS, or train a model on this kind of imagery."
            )
        if self.features:
            return imagery.follow(self.features)
        apply_scaling(imagery, self.scaling)

    def prepare_colours(self, imagery: Imagery, progress: Progress) -> None:
        """Scale the first three bands of `imagery` for a classifier."""
        if ranges := self.scaling.get("band_ranges"):
            imagery.bands = imagery.bands[: len(ranges)]
            apply_scaling(imagery, self.scaling)
        elif not imagery.has_certain_scale:
            progress.warn(
                f"{imagery.name} holds {imagery.data_type} values and declares no bit depth, so "
                f"{imagery.full_scale:g} is taken as white. Another extent can give another "
                "scale. To fix the scale, convert it to bytes or set NBITS."
            )


def select_bands(imagery: Imagery, names: Sequence[str], scaling: dict[str, Any]) -> None:
    """Order the bands of `imagery` and of its extra rasters as the training imagery's `names`."""
    extra_names = [name for name in names if name.startswith(EXTRA_PREFIX)]
    imagery.select_bands(names[: len(names) - len(extra_names)], scaling.get("band_order"))
    order_extra_bands(imagery.extras, extra_names)


def apply_scaling(imagery: Imagery, scaling: dict[str, Any]) -> None:
    """Scale `imagery` and its extra rasters by what `describe_scaling` returned in training."""
    spreads = scaling.get("extra_spreads", [])
    if list(map(len, spreads)) != [len(extra.spreads) for extra in imagery.extras]:
        raise UserError(f"Give {len(spreads)} rasters as EXTRA_BANDS, as in training.")
    percentiles = scaling.get("extra_percentiles", [None] * len(spreads))
    for extra, *statistics in zip(imagery.extras, spreads, percentiles, strict=True):
        extra.apply_scaling(*statistics)
    imagery.apply_scaling(scaling)


def describe_scaling(imagery: Imagery) -> dict[str, Any]:
    """Return the `scaling` of a model that is trained on `imagery`."""
    scaling = {
        "data_type": imagery.data_type,
        "full_scale": imagery.full_scale,
        "extra_spreads": [extra.spreads for extra in imagery.extras],
    }
    optional = {
        "band_ranges": imagery.band_ranges,
        "band_order": imagery.band_order,
        "extra_percentiles": [extra.percentiles for extra in imagery.extras],
    }
    return scaling | {key: value for key, value in optional.items() if value}
