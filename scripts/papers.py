"""Runs in QGIS's Python: write a Model Designer model for each paper."""

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF

import habitrace
from habitrace.processing_provider.provider import PAPER_MODELS

GROUP = "The papers, as editable models"
# A value is the model's input of that name, an earlier step's output, a constant, or a result.
ASKED = object()
STUDENT = {"ORTHO": ASKED, "RECIPE": ASKED, "STEPS": ASKED}


class Result(str):
    """The title of one of a model's outputs."""


PAPERS = {
    "The point is the mask": (
        "Survey scores become coarse labels, which train a model. SAM refines its map, which "
        "trains a second. The paper's own recipe, under Advanced, is segformer.",
        {
            "coarselabels": {"ORTHO": ASKED, "SURVEY": ASKED},
            "train 1": STUDENT | {"LABELS": ("coarselabels", "OUTPUT"), "ROUGH_LABELS": True},
            "segment 1": {"ORTHO": ASKED, "MODEL": ("train 1", "OUTPUT")},
            "refinelabels": {"ORTHO": ASKED, "INPUT": ("segment 1", "OUTPUT")},
            "train 2": STUDENT
            | {"LABELS": ("refinelabels", "OUTPUT"), "ROUGH_LABELS": True}
            | {"OUTPUT": Result("Model")},
            "segment 2": {"ORTHO": ASKED, "MODEL": ("train 2", "OUTPUT"), "OUTPUT": Result("Map")},
        },
    ),
    "From underwater to aerial": (
        "Each frame's footprint gives soft labels to the tiles under it. They train a classifier "
        "of tiles, which scores the whole orthomosaic.",
        {
            "footprints": {"INPUT": ASKED, "FOV_ALONG": ASKED, "FOV_ACROSS": ASKED},
            "labeltiles": {"ORTHO": ASKED, "SURVEY": ("footprints", "OUTPUT"), "TILE_SIZE": ASKED}
            | {"OUTPUT": Result("Tiles")},
            "trainclassifier": {"PHOTOS": ("labeltiles", "OUTPUT"), "ORTHO": ASKED}
            | {"AUGMENTED_COPIES": ASKED, "OUTPUT": Result("Model")},
            "classifytiles": {"ORTHO": ASKED, "MODEL": ("trainclassifier", "OUTPUT")}
            | {"OUTPUT": Result("Scores")},
        },
    ),
    "Semi-mangrove shrubs": (
        "A few polygons train a model, whose map is cut into patches and queued for review by "
        "confidence. The paper's own recipe, under Advanced, is tiny-unet.",
        {
            "train": STUDENT
            | {"LABELS": ASKED, "COMPLETE_ZONES": ASKED, "OUTPUT": Result("Model")},
            "segment": {"ORTHO": ASKED, "MODEL": ("train", "OUTPUT"), "OUTPUT": Result("Map")},
            "polygonize": {"INPUT": ("segment", "OUTPUT"), "CONFIDENCE": ("segment", "CONFIDENCE")}
            | {"OUTPUT": Result("Patches")},
            "reviewtiers": {"INPUT": ("segment", "OUTPUT"), "LABELS": ASKED}
            | {"PROBABILITIES": ("segment", "CONFIDENCE"), "OUTPUT": Result("Queue")},
        },
    ),
    "Flying robots teach floating robots": (
        "Points teach a forest on the optical image, whose map teaches one on the sonar. The "
        "sonar's map is then measured. The paper's own method, under Advanced, is paper.",
        {
            "sensortransfer": dict.fromkeys(
                ("TEACHER_RASTER", "STUDENT_RASTER", "POINTS", "RADII_M", "METHOD"), ASKED
            )
            | {"OUTPUT_FOLDER": Result("Maps")},
            "polygonize": {"INPUT": ("sensortransfer", "STUDENT"), "OUTPUT": Result("Patches")},
        },
    ),
    "Citizen science as pre-training": (
        "Example photos train a classifier, whose windows label the image. Those labels train a "
        "segmentation model. The paper's own choices, under Advanced, are windows and mask2former.",
        {
            "trainclassifier": {"PHOTOS_FOLDER": ASKED, "AUGMENTED_COPIES": ASKED},
            "pseudolabel": {"INPUT": "ORTHO", "MODEL": ("trainclassifier", "OUTPUT")}
            | {"METHOD": ASKED, "OUTPUT": Result("Pseudo-labels")},
            "train": STUDENT
            | {"LABELS": ("pseudolabel", "OUTPUT"), "ROUGH_LABELS": True}
            | {"OUTPUT": Result("Model")},
            "segment": {"ORTHO": ASKED, "MODEL": ("train", "OUTPUT"), "OUTPUT": Result("Map")},
        },
    ),
}


def build(title: str, summary: str, steps: dict[str, dict[str, object]]) -> object:
    """Lay the inputs down the left, the steps down the middle and the results to the right."""
    model, source = (
        QgsProcessingModelAlgorithm(title, GROUP),
        QgsProcessingModelChildParameterSource,
    )
    model.setHelpContent({"ALG_DESC": summary, "SHORT_DESCRIPTION": summary.partition(".")[0]})
    for row, (name, values) in enumerate(steps.items()):
        child = QgsProcessingModelChildAlgorithm(f"habitrace:{name.split()[0]}")
        child.setChildId(name.replace(" ", "_"))
        child.setDescription(f"{row + 1}. {child.algorithm().displayName()}")
        child.setPosition(QPointF(560, 80 + 130 * row))
        outputs = {}
        for key, value in values.items():
            if isinstance(value, Result):
                outputs[value] = output = QgsProcessingModelOutput(value, value)
                output.setChildId(child.childId())
                output.setChildOutputName(key)
                output.setPosition(QPointF(900, 130 + 130 * row))
                continue
            if isinstance(value, tuple):
                given = source.fromChildOutput(value[0].replace(" ", "_"), value[1])
            elif value is ASKED or value == "ORTHO":
                asked = key if value is ASKED else value
                ask(model, asked, "outline" if asked == "ORTHO" else name.split()[0])
                given = source.fromModelParameter(asked)
            else:
                given = source.fromStaticValue(value)
            child.addParameterSources(key, [given])
        child.setModelOutputs(outputs)
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    return model


def ask(model: QgsProcessingModelAlgorithm, name: str, step: str) -> None:
    """Add an input like the step's parameter of that name, unless the model has it."""
    if model.parameterDefinition(name) is None:
        algorithm = QgsApplication.processingRegistry().algorithmById(f"habitrace:{step}")
        definition = algorithm.parameterDefinition(name).clone()
        if name == "PHOTOS_FOLDER":
            definition.setDescription("Example photos, in a folder per class")
            definition.setFlags(definition.flags() & ~Qgis.ProcessingParameterFlag.Optional)
        box = QgsProcessingModelParameter(name)
        box.setPosition(QPointF(150, 60 + 70 * len(model.parameterComponents())))
        model.addModelParameter(definition, box)
        model.setParameterOrder([*(own.parameterName() for own in model.orderedParameters())])


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    plugin = habitrace.classFactory(None)
    plugin.initProcessing()
    for title, paper in PAPERS.items():
        name = title.lower().replace(" ", "-")
        build(title, *paper).toFile(str(Path(PAPER_MODELS, f"{name}.model3")))
    plugin.unload()
