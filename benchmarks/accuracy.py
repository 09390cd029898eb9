"""Accuracy of `mapfromsurvey` on ground that the survey never saw."""

from collections.abc import Iterator
from itertools import product
from statistics import mean

from harness import CASES, SEEDS, Bench, Result


def run(bench: Bench) -> Iterator[Result]:
    """Map each case with default settings, and score it on its test truth."""
    scores = []
    for seed, case in product(SEEDS, CASES):
        mapped = bench.map_case(case, f"-seed{seed}" if seed else "", SEED=seed)
        scores.append(bench.test_miou(case, mapped.results["MAP"]))
        yield Result(f"{case}, seed {seed}: test mIoU", scores[-1])
        yield Result(f"{case}, seed {seed}: seconds", mapped.seconds, at_most=180)
    yield Result("Mean test mIoU", mean(scores), at_least=0.58)
