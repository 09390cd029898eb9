"""Every step, by its public name. `worker/jobs/<name>.py` does each one's work."""

from __future__ import annotations

from .annotation import Outline, RefineLabels
from .classifiers import ClassifyPhotos, ClassifyTiles, MapFromPhotos, PseudoLabel, TrainClassifier
from .exporting import ExportModel, ExportTiles
from .fetching import FetchPhotos
from .figures import Change, Cover
from .importing import ImportPhotos
from .mapping import MapFromLabels, Segment, Train
from .quadrats import MapFromQuadrats
from .results import Evaluate, Polygonize
from .review import MergeLabels, Retrain, ReviewTiers
from .schema import Step
from .sensors import RasterFeatures, SensorTransfer
from .setup import Demo, Diagnose, Setup
from .survey import CoarseLabels, Footprints, Interpolate, MapFromSurvey
from .tiles import LabelTiles

_IN_ORDER: tuple[type[Step], ...] = (
    Setup,
    Diagnose,
    Demo,
    MapFromSurvey,
    MapFromLabels,
    MapFromQuadrats,
    MapFromPhotos,
    Retrain,
    ImportPhotos,
    FetchPhotos,
    TrainClassifier,
    ClassifyPhotos,
    PseudoLabel,
    Footprints,
    Interpolate,
    CoarseLabels,
    LabelTiles,
    Outline,
    RefineLabels,
    Train,
    Segment,
    ClassifyTiles,
    ReviewTiers,
    MergeLabels,
    Polygonize,
    Evaluate,
    Cover,
    Change,
    SensorTransfer,
    RasterFeatures,
    ExportModel,
    ExportTiles,
)
STEPS = {step.name: step for step in _IN_ORDER}
