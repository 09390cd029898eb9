"""Simulate a reef and its survey, map it through qgis_process, and score the map."""

import json
import subprocess
import sys
from pathlib import Path

from habitrace.about import DEMO_FOV_DEG


def run(algorithm: str, *options: str, **parameters: object) -> bytes:
    """Run an algorithm. Its log is shown, unless options ask for JSON, which is returned."""
    command = [Path(__file__).with_name("qgis-process"), *options, "run", f"habitrace:{algorithm}"]
    command += ["--", *(f"{name}={value}" for name, value in parameters.items())]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE if options else None).stdout


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    print("Simulating a reef and a boat survey of its western part", flush=True)
    site = folder / "site"
    run("demo", "--json", OUTPUT_FOLDER=site)
    run(
        "mapfromsurvey",
        ORTHO=site / "ortho.tif",
        SURVEY=site / "survey.csv",
        FOV_ALONG=DEMO_FOV_DEG[0],
        FOV_ACROSS=DEMO_FOV_DEG[1],
        OUTPUT_FOLDER=folder,
    )
    page, truth = folder / "evaluation.html", site / "truth.tif"
    scores = run("evaluate", "--json", INPUT=folder / "classes.tif", TRUTH=truth, OUTPUT=page)
    mean_iou = json.loads(scores)["results"]["MEAN_IOU"]
    print(f"\nMap:        {folder / 'classes.tif'}")
    print(f"Report:     {folder / 'report.html'}")
    print(f"Evaluation: {page} (mean IoU {mean_iou:.2f} against the simulated truth)")
