"""The tables and the report of `sensortransfer`."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.classes import Legend
from ...core.cover.tally import tally
from ...core.geo.points import values_at
from ...core.labels.points import TruthPoints
from ...core.raster.classmap import ClassRaster
from ...core.report.pages import write_page
from ...core.report.preview import map_preview
from ...core.report.tables import write_csv
from ...core.results.metrics import Confusion, ratio
from ...core.sensors.comparison import under_the_teacher
from ...core.sensors.fitting import Fitted, Method, learning_curve
from ...progress import Progress
from ...steps.sensors import SensorTransfer
from .settings import settings_of, shown_settings

_ROLES = ("TEACHER", "STUDENT", "DIRECT", "CLUSTERS")
_BY_BLOCKS, _BY_SPLIT, _AT_POINTS = "blocks held out", "the paper's random split", "all points"


class Score(NamedTuple):
    """How one model did against the points or the teacher, on some test."""

    model: str
    against: str
    test: str
    legend: Legend
    confusion: Confusion

    def row(self) -> dict[str, object]:
        """Return the figures. Precision is weighted by each class's examples, as in the paper."""
        overall, own = self.confusion.overall(), self.confusion.per_class()
        return {
            "model": self.model,
            "against": self.against,
            "test": self.test,
            "examples": self.confusion.total,
            "accuracy": overall["accuracy"],
            "precision": float(np.nansum(own["precision"] * own["prevalence"])),
            "mean_iou": overall["mean_iou"],
        }


def write_transfer_report(
    step: SensorTransfer,
    fitted: dict[str, Fitted],
    teacher: ClassRaster,
    points: TruthPoints | None,
    legend: Legend,
    files: dict[str, Path],
    progress: Progress,
) -> dict[str, float | None]:
    """Score the maps, and return the step's figures."""
    scores, areas, previews = [], [], {}
    paths = {role: files[role] for role in _ROLES[1:] if files[role].exists()}
    common = under_the_teacher(teacher, list(paths.values()), legend)
    for role, own in zip(["TEACHER", *paths], common, strict=True):
        if role in fitted:
            against = "teacher" if role == "STUDENT" else "points"
            named = role.lower(), against
            known = legend.only(fitted[role].forest.ids.tolist())
            scores.append(Score(*named, _BY_BLOCKS, known, fitted[role].by_blocks))
            scores.append(Score(*named, _BY_SPLIT, known, fitted[role].by_random_split))
        whole_m2: dict[str, float] = {}
        with ClassRaster(paths.get(role) or teacher.dataset.name) as classes:
            previews[role.lower()] = map_preview(classes)
            if role != "TEACHER":
                totals = tally(classes, None, Progress()).area_m2[0]
                whole_m2 = dict(zip(classes.legend.names, totals, strict=True))
            if points and (role == "STUDENT" or role not in fitted):
                scores += _at_points(role.lower(), classes, points, legend)
        overlaps = ratio(own.diagonal(), common[0].diagonal())
        areas += [
            {"model": role.lower(), "class_name": name, "area_m2": area, "overlap": overlap}
            | {"whole_raster_m2": whole_m2.get(name, 0.0) if whole_m2 else np.nan}
            for name, area, overlap in zip(legend.names, own.sum(axis=0), overlaps, strict=True)
        ]
    content: dict[str, Any] = {"curve": [], "scores": scores, "areas": areas, "previews": previews}
    if role_of_curve := next((role for role in ("TEACHER", "DIRECT") if role in fitted), None):
        curve = learning_curve(fitted[role_of_curve], settings_of(step, Method), progress)
        content |= {"curve": curve, "curve_of": role_of_curve.lower()}
        write_csv(files["CURVE"], [point._asdict() for point in curve])
    write_csv(files["SCORES"], [score.row() for score in scores])
    write_csv(files["AREAS"], areas)
    with ClassRaster(files["UNFAMILIAR"]) as flags:
        content |= {"unfamiliar": map_preview(flags)}
    content |= {"name": Path(step.student_raster).name, "legend": legend, "fitted": fitted}
    write_page(files["REPORT"], "transfer.html", shown_settings(step), progress, **content)
    accuracy = {(own.model, own.test): own.confusion.overall()["accuracy"] for own in scores}
    return {
        "AGREEMENT": accuracy["student", _BY_BLOCKS],
        "STUDENT_ACCURACY": accuracy.get(("student", _AT_POINTS)),
        "DIRECT_ACCURACY": accuracy.get(("direct", _BY_BLOCKS)),
    }


def _at_points(name: str, classes: ClassRaster, points: TruthPoints, legend: Legend) -> list[Score]:
    mapped = values_at(classes.read, classes.grid, points.pixels(classes.grid))
    truth, found = (np.searchsorted(legend.ids, ids[mapped > 0]) for ids in (points.ids, mapped))
    confusion = Confusion.count(truth, found, len(legend))
    return [Score(name, "points", _AT_POINTS, legend, confusion)] if confusion.total else []
