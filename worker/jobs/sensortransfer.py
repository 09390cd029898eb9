"""The `sensortransfer` step."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...core.classes import Legend, lookup_table
from ...core.geo.grid import Grid
from ...core.labels.points import TruthPoints
from ...core.raster.classmap import ClassRaster, has_few_values, is_class_raster
from ...core.raster.extra_bands import add_extra_bands
from ...core.results.comparison import match_classes
from ...core.review.confidence import Confidence, open_confidence
from ...core.sensors.cells import Cells, Teacher, at_points, gather_cells
from ...core.sensors.clusters import Clusters
from ...core.sensors.examples import Examples
from ...core.sensors.familiarity import Familiarity
from ...core.sensors.features import listed_radii
from ...core.sensors.fitting import Fitted, Method, fit, habits_of
from ...core.sensors.requirements import (
    direct_examples,
    require_common_ground,
    require_taught_classes,
    teacher_examples,
)
from ...core.sensors.scales import resolution_m, set_up_student, set_up_teacher
from ...core.sensors.stack import FeatureStack
from ...core.survey.frames import PositionSettings
from ...errors import UserError
from ...models.forest.export import pixel_card, save_forest
from ...models.forest.runtime import PixelRuntime
from ...models.inference.segmentation import MapFiles, TileMapper, write_map
from ...models.inference.tiling import Scene
from ...progress import Progress
from ...steps.sensors import SensorTransfer
from ..outputs import output_files
from .segment import map_imagery, warn_if_unfamiliar
from .settings import settings_of
from .transfer_report import write_transfer_report

_VOTES_PER_SIDE = 3


def run(step: SensorTransfer, progress: Progress) -> dict[str, float | None]:
    """Fill the output folder."""
    with ExitStack() as opened:
        student = opened.enter_context(FeatureStack(step.student_raster, step.student_bands))
        if not step.student_bands and (depths := student.leave_out_depth()):
            progress.info(f"Left out as depth: {', '.join(depths)}. STUDENT_BANDS can name it.")
        add_extra_bands([student], [step.depth] if step.depth else [], opened, "DEPTH")
        return _Transfer(step, student, settings_of(step, Method), opened).run(progress)


@dataclass
class _Transfer:
    step: SensorTransfer
    student: FeatureStack
    method: Method
    opened: ExitStack
    fitted: dict[str, Fitted] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.files, radii_m = output_files(self.step), listed_radii(self.step.radii_m)
        self.block_m = 2 * radii_m[-1]
        self.grid = set_up_student(self.student, radii_m, self.step.resolution_m, self.method)

    def run(self, progress: Progress) -> dict[str, float | None]:
        teacher, points = self._teacher(progress.stage(0, 0.25))
        legend, pixels = teacher.classes.legend, np.empty((0, 2))
        if points:
            legend, moved = match_classes(legend, teacher.classes.name, points.legend, progress)
            points.ids, pixels = lookup_table(moved)[points.ids], points.pixels(self.grid)
        gathering = progress.stage(0.25, 0.3, "Reading the other sensor")
        cells = gather_cells(
            self.student,
            self.grid,
            teacher,
            pixels,
            self.step.clearance_m,
            self.step.seed,
            gathering,
        )
        taught = require_taught_classes(cells, teacher.classes, self.student.name, progress)
        if points:
            found = at_points(self.student, self.grid, pixels, points.ids)
            if examples := direct_examples(found, points, legend, self.student.name, progress):
                training = progress.stage(0.3, 0.4, "Training the direct model")
                self._train("DIRECT", self.student, self.grid, examples, legend, training)
        self._cluster(cells, taught, progress.stage(0.4, 0.45, "Clustering"))
        training = progress.stage(0.45, 0.9, "Training the student")
        unfamiliar = self._train("STUDENT", self.student, self.grid, cells.taught, taught, training)
        warn_if_unfamiliar(unfamiliar, self.student.name, progress)
        reporting = progress.stage(0.9, 1, "Writing the report")
        figures = write_transfer_report(
            self.step, self.fitted, teacher.classes, points, legend, self.files, reporting
        )
        return figures | {"UNFAMILIAR_SHARE": unfamiliar}

    def _teacher(self, progress: Progress) -> tuple[Teacher, TruthPoints | None]:
        step, is_map = self.step, is_class_raster(self.step.teacher_raster)
        is_map = is_map or (not step.points and has_few_values(step.teacher_raster))
        source = ClassRaster(step.teacher_raster) if is_map else FeatureStack(step.teacher_raster)
        self.opened.enter_context(source)
        require_common_ground(source, self.student, progress)
        points, samples = None, 1 if self.method.is_papers else _VOTES_PER_SIDE
        if step.points:
            positions = settings_of(step, PositionSettings)
            points = TruthPoints(
                step.points, step.class_field, positions, source.grid.crs, progress
            )
        if isinstance(source, ClassRaster):
            source.use_byte_ids()
            given = step.teacher_confidence, "TEACHER_CONFIDENCE"
            sureness = open_confidence(step.teacher_raster, *given, self.opened, progress)
            return Teacher(source, sureness, samples), points
        if points is None:
            raise UserError(f"{source.name} is not a habitat map, so the teacher needs POINTS.")
        points.legend, moved = points.legend.to_byte_ids()
        points.ids = lookup_table(moved)[points.ids]
        grid = set_up_teacher(source, self.grid, self.method)
        found = at_points(source, grid, points.pixels(grid), points.ids)
        examples = teacher_examples(found, points, source.name, progress)
        scratch = self.opened.enter_context(tempfile.TemporaryDirectory(dir=step.output_folder))
        confidence = None if self.method.is_papers else Path(scratch, "confidence.tif")
        training = progress.stage(0, 1, "Training the teacher")
        self._train("TEACHER", source, grid, examples, points.legend, training, confidence)
        classes = self.opened.enter_context(ClassRaster(self.files["TEACHER"]))
        sureness = self.opened.enter_context(Confidence(confidence, "")) if confidence else None
        return Teacher(classes, sureness, samples), points

    def _train(
        self,
        role: str,
        stack: FeatureStack,
        grid: Grid,
        examples: Examples,
        legend: Legend,
        progress: Progress,
        confidence: Path | None = None,
    ) -> float:
        """Fit, save and map with one forest. Return the share of its map that is unfamiliar."""
        legend = legend.only(examples.ids.tolist())
        habits = habits_of(role, is_taught_by_forest="TEACHER" in self.fitted)
        self.fitted[role] = fitted = fit(
            examples,
            legend.ids,
            stack.band_names,
            stack.radii_m,
            self.block_m,
            habits,
            self.method,
            progress.stage(0, 0.7),
        )
        path, maps = self.files["MODEL"], [self.files["CONFIDENCE"], None, self.files["UNFAMILIAR"]]
        if role != "STUDENT":
            path, maps = self.files[f"{role}_MODEL"], [confidence]
        card = pixel_card(stack, legend, resolution_m(grid), role=role.lower(), seed=self.step.seed)
        save_forest(path, fitted.forest, Familiarity.of(fitted, self.step.seed), card)
        mapping = progress.stage(0.7, 1).quietly()
        return map_imagery(stack, path, "float32", MapFiles(self.files[role], *maps), mapping)

    def _cluster(self, cells: Cells, legend: Legend, progress: Progress) -> None:
        runtime = PixelRuntime("k-means", Clusters(cells.everywhere, legend.ids, self.step.seed))
        card = pixel_card(self.student, legend, resolution_m(self.grid))
        progress = progress.quietly()
        scene = Scene(self.student, card, None, progress)
        write_map(TileMapper(scene, runtime, MapFiles(self.files["CLUSTERS"])), progress)
