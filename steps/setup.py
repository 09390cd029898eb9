"""The steps that install what the others need, check it, and give something to try it on."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .options import SamOptions
from .schema import Kind, Product, Step, advanced, param, required

# The libraries and models. On Linux, PyTorch's usual build brings CUDA with it.
INSTALLED_GB = {"smaller": 1, "whole": 2.6, "whole on Linux": 7.5}


@dataclass(eq=False, repr=False)
class Setup(SamOptions):
    """Download the libraries and the pretrained weights that HabiTrace needs.

    Run this once. In QGIS it builds a Python environment of its own, outside the
    plugin folder, and changes nothing in QGIS's. After pip install the libraries
    are already there, so it fetches only the weights. Other steps use the network
    only to download a model or photos that you name.
    """

    name = "setup"
    title = "Set up HabiTrace"
    group = "Set-up"

    training: bool = param(
        Kind.BOOLEAN,
        "Install everything: about {whole} GB, or up to {whole on Linux} GB on Linux".format_map(
            INSTALLED_GB
        ),
        f"Otherwise about {INSTALLED_GB['smaller']} GB, which maps with existing models and "
        "measures maps, but cannot train a network or outline.",
        default=True,
    )
    offline_folder: str | None = advanced(
        Kind.FOLDER,
        "Install from an offline folder",
        "One that SAVE_FOLDER filled, on a computer with the same system and version of Python.",
    )
    existing_python: str | None = advanced(
        Kind.FILE,
        "Use an existing interpreter",
        "One that already has HabiTrace's libraries. None is installed, and the choice is kept.",
    )
    python: str | None = advanced(
        Kind.FILE,
        "Python to build from",
        "Python 3.14, to build the environment from. Found for you if empty.",
    )
    reinstall: bool = advanced(
        Kind.BOOLEAN,
        "Build the environment afresh",
        "To repair it, or to stop using an existing interpreter.",
        default=False,
    )
    cluster: bool = advanced(
        Kind.BOOLEAN, "Install Dask too", "To send long jobs to a cluster.", default=False
    )
    save_folder: Path | None = advanced(
        Kind.NEW_FOLDER,
        "Also fill an offline folder",
        "With the libraries and models, for a computer that has no connection.",
    )


@dataclass(eq=False, repr=False)
class Diagnose(Step):
    """Write a report on this installation, to send with a question.

    It lists versions, and whether each library loads. It holds no passwords, tokens or
    values of environment variables, and works when set-up has failed.
    """

    name = "diagnose"
    title = "Diagnostics report"
    group = "Set-up"

    output: Path = required(Kind.NEW_FILE, "Report", "Plain text.", suffixes=("txt",))


@dataclass(eq=False, repr=False)
class Demo(Step):
    """Simulate a small reef, with every kind of evidence that the workflows take.

    None of it is real. The survey, the labels and the photos cover its western part.
    The survey's field of view is 45° along the track and 60° across.
    """

    name = "demo"
    title = "Simulated demo site"
    group = "Set-up"
    products: ClassVar[dict[str, Product]] = {
        "SURVEY": Product("survey.csv", Kind.NEW_FILE, "Boat survey"),
        "POINTS": Product("points.gpkg", Kind.NEW_FILE, "Ground-truth points"),
        "QUADRATS": Product("quadrats.csv", Kind.NEW_FILE, "Percent-cover quadrats"),
        "LABELS": Product("labels.gpkg", Kind.NEW_FILE, "A few labelled polygons"),
        "ORTHO": Product("ortho.tif", Kind.NEW_RASTER, "Orthomosaic"),
        "SONAR": Product("sonar.tif", Kind.NEW_FILE, "Sonar backscatter"),
        "TRUTH": Product("truth.tif", Kind.NEW_FILE, "True habitats"),
    }

    width_px: int = advanced(
        Kind.INTEGER, "Width (pixels)", "Each is 2 cm.", limits=(500, 4000), default=1792
    )
    output_folder: Path = required(
        Kind.NEW_FOLDER, "Output folder", "Example photos go into its subfolder photos."
    )
