"""The `mapfromlabels` step: train, then segment, polygonize and report on each site."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from ...progress import Progress
from ...steps.mapping import MapFromLabels, Train
from ..outputs import output_files
from .segment import refuse_area_on_photos
from .settings import options_of
from .site_map import map_site
from .train import WorkflowContext, train_on


def run(step: MapFromLabels, progress: Progress) -> dict[str, float | None]:
    """Fill the output folder, and a subfolder for each other site."""
    files, sites = output_files(step), (step.ortho, *step.other_sites)
    training = replace(options_of(step, Train), ortho=sites, output=files["MODEL"])
    guided = step.recipe == "default" and not step.start_model
    for site in sites:
        refuse_area_on_photos(site, step.area)
    workflow = WorkflowContext(step.area, files["TRAINING_POINTS"], guided)
    result = train_on(training, progress.stage(0, 0.8), workflow)
    folders = [step.output_folder, *(step.output_folder / n for n in _names(step.other_sites))]
    shares = progress.stage(0.8, 1).shares(len(sites))
    for index, (site, folder, share) in enumerate(zip(sites, folders, shares, strict=True)):
        folder.mkdir(exist_ok=True)
        site_step = replace(step, ortho=site, output_folder=folder)
        site_files = output_files(site_step) | {"MODEL": files["MODEL"]}
        map_site(site_step, site, None if index else step.area, result, site_files, share)
    return result.get_figures()


def _names(sites: tuple[str, ...]) -> list[str]:
    """Name each site's subfolder. Photogrammetry gives every orthomosaic the same name."""
    stems = [Path(site).stem for site in sites]
    taken = Counter(stem.casefold() for stem in (*stems, "classes", "confidence"))
    return [
        stem if taken[stem.casefold()] == 1 else f"{stem}_{n}" for n, stem in enumerate(stems, 1)
    ]
