"""What the benchmarks share: running algorithms as users do, and stating results."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"
CASES = os.environ.get("CASES", "dubai-1 dubai-2 dubai-3 dubai-4 dunes").split()
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0").split()]
# A child inherits its parent's peak memory, so a small process does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(f"\\n{time.perf_counter() - start} {peak}", file=sys.stderr)
sys.exit(code)
"""
_CALL = """
import json, sys, time, habitrace, habitrace.worker.runner
habitrace.worker.runner.job_of(sys.argv[1])
start = time.perf_counter()
results = getattr(habitrace, sys.argv[1])(**json.loads(sys.argv[2]))
print(json.dumps(results | {"seconds": time.perf_counter() - start}, default=str))
"""


class Run(NamedTuple):
    """One run of an algorithm. The peak is that of its largest process."""

    seconds: float
    peak_gib: float
    results: dict[str, Any]
    log: list[str]


class Result(NamedTuple):
    """A measured figure, and the bounds that it should keep to."""

    what: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def misses_target(self) -> bool:
        """Whether the figure is out of bounds."""
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)

    def __str__(self) -> str:
        target = f">= {self.at_least:.4g}" if self.at_least is not None else ""
        target += f"<= {self.at_most:g}" if self.at_most is not None else ""
        verdict = "MISSED" if self.misses_target else "met" if target else ""
        return f"{self.what:<66}{self.value:>9.4g}  {target:<11}{verdict}"


@dataclass(frozen=True)
class Bench:
    """The folder of real data, and one to work in."""

    data: Path
    work: Path

    def case(self, case: str) -> Path:
        """Return the folder of a survey case."""
        return self.data / "surveys" / case

    def map_case(self, case: str, variant: str = "", **settings: object) -> Run:
        """Map one survey case, into a folder named after it and the variant."""
        folder = self.case(case)
        camera = json.loads((folder / "case.json").read_text())
        inputs = {
            "ORTHO": folder / "ortho.tif",
            "SURVEY": folder / "survey.csv",
            "FOV_ALONG": camera["fov_along"],
            "FOV_ACROSS": camera["fov_across"],
            "OUTPUT_FOLDER": self.work / f"{case}{variant}",
        }
        return qgis_process("mapfromsurvey", **inputs | settings)

    def model(self, case: str) -> Path:
        """Return a case's default model, training it if no benchmark has yet."""
        path = self.work / case / "model.onnx"
        if not path.exists():
            self.map_case(case)
        return path

    def test_ious(self, case: str, classes: str | Path) -> dict[str, float]:
        """Score a map on a case's test truth: the IoU of each class."""
        return class_ious(classes, self.case(case) / "truth_test.tif")

    def test_miou(self, case: str, classes: str | Path) -> float:
        """Score a map on a case's test truth, as `evaluate` does."""
        return mean(self.test_ious(case, classes).values())


def class_ious(classes: str | Path, truth: Path) -> dict[str, float]:
    """Return the IoU of each class in the truth."""
    from habitrace.progress import Progress
    from habitrace.steps.results import Evaluate
    from habitrace.worker.jobs.evaluate import comparison_of

    comparison = comparison_of(Evaluate(input=str(classes), truth=str(truth)), Progress())
    ious = zip(
        comparison.legend.names,
        comparison.pooled.per_class()["iou"],
        comparison.pooled.in_truth,
        strict=True,
    )
    return {name: float(iou) for name, iou, is_present in ious if is_present}


def qgis_process(algorithm: str, **parameters: object) -> Run:
    """Run an algorithm through the real qgis_process, start-up included."""
    whole_name = algorithm if ":" in algorithm else f"habitrace:{algorithm}"
    command = [SCRIPTS / "qgis-process", "--json", "run", whole_name, "--"]
    run = measured([*command, *(f"{name}={value}" for name, value in parameters.items())])
    return run._replace(
        results=run.results["results"], log=run.results.get("log", {}).get("info", [])
    )


def command_line(algorithm: str, **parameters: object) -> Run:
    """Run an algorithm as the `habitrace` command does."""
    options = (f"--{name.lower().replace('_', '-')}={value}" for name, value in parameters.items())
    return measured([sys.executable, "-m", "habitrace", algorithm, *options])


def in_python(algorithm: str, **parameters: object) -> Run:
    """Call an algorithm's function in a script that has its libraries loaded."""
    run = measured([sys.executable, "-c", _CALL, algorithm, json.dumps(parameters, default=str)])
    return run._replace(seconds=run.results.pop("seconds"))


def measured(command: list[str | Path]) -> Run:
    """Run a command that prints JSON."""
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *command], capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    seconds, peak = map(float, done.stderr.splitlines()[-1].split())
    peak_gib = peak / (2**30 if sys.platform == "darwin" else 2**20)
    return Run(seconds, peak_gib, json.loads(done.stdout or "{}"), [])
