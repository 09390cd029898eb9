"""The `segment` step."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from ...core.classification.pictures import digest
from ...core.geo.shapes import Shapes
from ...core.geo.vector import read_polygons
from ...core.parallel import BlockWork
from ...core.photos.files import require_photos
from ...core.photos.imagery import open_imagery, open_or_skip, pixel_count
from ...core.raster.dataset import file_identity
from ...core.raster.extra_bands import add_extra_bands
from ...core.raster.imagery import Imagery
from ...errors import UserError
from ...models.card import ModelCard
from ...models.inference.foreign import ForeignSettings
from ...models.inference.model import Model, Runtime
from ...models.inference.segmentation import MapFiles, TileMapper, write_map
from ...models.inference.selection import choose_runtime, choose_runtime_for_all, named_runtime
from ...models.inference.tiling import Scene
from ...progress import Progress
from ...steps.mapping import Segment
from ...steps.options import InferenceOptions
from ...steps.schema import is_folder
from ..blocks import Blocks, Remote
from .images import PhotoWork, map_photos
from .settings import settings_of
from .spreading import remote

_SAMPLED_PHOTOS = 20
_USUAL_UNFAMILIAR_SHARE = 0.05


def run(step: Segment, progress: Progress) -> None:
    """Map an orthomosaic or photos with a saved model."""
    files = MapFiles(step.output, step.confidence, step.probabilities, step.unfamiliar)
    refuse_area_on_photos(step.ortho, step.area)
    map_source(step, step.ortho, step.model, files, progress, step.area)


def refuse_area_on_photos(source: str, area: str | None) -> None:
    """Raise a UserError if `source` is a directory of photos and `area` is given."""
    if is_folder(source) and area:
        raise UserError("AREA applies to one raster, not to a folder of photos. Leave it empty.")


def read_area(area: str | None, imagery: Imagery) -> Shapes | None:
    """Return the polygons of AREA, which must overlap `imagery`."""
    shapes = Shapes(read_polygons(area, "AREA"), imagery.grid) if area else None
    if shapes is not None and not shapes.touch(imagery.grid):
        raise UserError(f"AREA: the area of interest does not overlap {imagery.name}.")
    return shapes


def map_source(
    step: InferenceOptions,
    source: str,
    model_path: str | Path,
    files: MapFiles,
    progress: Progress,
    area: str | None = None,
) -> None:
    """Map a raster, or a folder of photos into folders, with one model and one runtime."""
    model = _model(step, model_path, progress)
    if files.unfamiliar and not model.card.features:
        raise UserError(
            "Only a model from sensortransfer knows what is UNFAMILIAR. Leave it empty."
        )
    if is_folder(source):
        return _map_photos(step, source, model, files, progress)
    with ExitStack() as opened:
        scene = open_scene(step, source, model.card, area, opened, progress)
        runtime = choose_runtime(model, scene, step.precision, progress)
        elsewhere = remote(step, _open_remotely, files, runtime.description)
        unfamiliar = map_scene(scene, model, runtime, files, progress, elsewhere)
    if model.card.features:
        warn_if_unfamiliar(unfamiliar, Path(source).name, progress)


def map_imagery(
    imagery: Imagery,
    model_path: str | Path,
    precision: str,
    files: MapFiles,
    progress: Progress,
    area: Shapes | None = None,
) -> float:
    """Load a model, choose its runtime and write the map. Return its unfamiliar share."""
    model = Model(model_path, progress)
    scene = Scene(imagery, model.card, area, progress)
    return map_scene(
        scene, model, choose_runtime(model, scene, precision, progress), files, progress
    )


def map_scene(
    scene: Scene,
    model: Model,
    runtime: Runtime,
    files: MapFiles,
    progress: Progress,
    elsewhere: Remote | None = None,
) -> float:
    """Write a map, going on from an interrupted run of the same."""
    blocks = Blocks(f"{scene.identity} {_settings(model, runtime, files)}", progress, elsewhere)
    return write_map(
        TileMapper(scene, runtime, files), progress, blocks, get_run_mark(scene, model.identity)
    )


def warn_if_unfamiliar(share: float, name: str, progress: Progress) -> None:
    """Say how much of a raster lies outside what a forest has seen."""
    text = f"{share:.1%} of {name} is unlike anything that the model has seen."
    if share > _USUAL_UNFAMILIAR_SHARE:
        progress.warn(
            f"{text} Its map is a guess there; the raster of unfamiliar ground shows where. "
            "Check that the sensor's gain and units are those of the training survey."
        )
    else:
        progress.info(text)


def _model(step: InferenceOptions, path: str | Path, progress: Progress) -> Model:
    foreign = settings_of(step, ForeignSettings) if isinstance(step, Segment) else None
    return Model(path, progress, foreign)


def get_run_mark(scene: Scene, model_identity: str) -> str:
    """Return the tag that a map shares with the rasters written with it."""
    return digest(f"{scene.identity} {model_identity}")


def _settings(model: Model, runtime: Runtime, files: MapFiles) -> str:
    return f"{model.identity} {runtime.description} {list(map(bool, files))}"


def open_scene(
    step: InferenceOptions,
    source: str,
    card: ModelCard,
    area: str | None,
    opened: ExitStack,
    progress: Progress,
) -> Scene:
    """Open `source` as the model of `card` reads it. `opened` closes the files."""
    imagery: Imagery
    if card.features:
        from ...core.sensors.stack import FeatureStack  # It loads SciPy, which networks need not.

        imagery = stack = opened.enter_context(FeatureStack(source, step.bands))
        if len(stack.bands) > len(card.bands) and not step.bands:
            stack.leave_out_depth()
    else:
        imagery = opened.enter_context(open_imagery(source, step.bands))
    add_extra_bands([imagery], step.extra_bands, opened)
    return Scene(imagery, card, read_area(area, imagery), progress)


def _map_photos(
    step: InferenceOptions, source: str, model: Model, files: MapFiles, progress: Progress
) -> None:
    runtime = _runtime_for_photos(model, require_photos(source), step, progress)
    extras = list(map(file_identity, step.extra_bands))
    identity = f"{step.bands} {extras} {_settings(model, runtime, files)}"
    blocks = Blocks(identity, progress, remote(step, _open_remotely, files, runtime.description))
    map_photos(source, _photo_work(step, model, runtime, files), blocks, progress)


def _photo_work(
    step: InferenceOptions, model: Model, runtime: Runtime, wanted: MapFiles
) -> PhotoWork:
    def write(imagery: Imagery, files: MapFiles, progress: Progress) -> list[float]:
        with ExitStack() as extras:
            add_extra_bands([imagery], step.extra_bands, extras)
            scene = Scene(imagery, model.card, None, progress)
            return [
                write_map(
                    TileMapper(scene, runtime, files),
                    progress,
                    mark=get_run_mark(scene, model.identity),
                )
            ]

    return PhotoWork(write, step.bands, wanted)


def _open_remotely(step: Segment, files: MapFiles, runtime_name: str) -> BlockWork:
    model, unheard = _model(step, step.model, Progress()), Progress()
    runtime = named_runtime(model, runtime_name)
    if is_folder(step.ortho):
        return _photo_work(step, model, runtime, files)
    return TileMapper(
        open_scene(step, step.ortho, model.card, step.area, ExitStack(), unheard), runtime, files
    )


def _runtime_for_photos(
    model: Model, photos: Sequence[Path], step: InferenceOptions, progress: Progress
) -> Runtime:
    sampled = photos[:: math.ceil(len(photos) / _SAMPLED_PHOTOS)]

    def scenes() -> Iterator[Scene]:
        unheard = Progress()  # Mapping says it all again.
        for photo in sampled:
            if imagery := open_or_skip(photo, step.bands, unheard):
                with imagery, ExitStack() as extras:
                    add_extra_bands([imagery], step.extra_bands, extras)
                    yield Scene(imagery, model.card, None, unheard)

    total_px = sum(map(pixel_count, photos))
    return choose_runtime_for_all(model, scenes(), len(sampled), total_px, step.precision, progress)
