"""`QUALITY=best`, beside the whole chain of "The point is the mask" with as many steps."""

import re
from collections.abc import Iterator
from statistics import mean

from harness import CASES, Bench, Result


def run(bench: Bench) -> Iterator[Result]:
    """Score both on each case."""
    ours, theirs, steps = [], [], []
    for case in CASES:
        mapped = bench.map_case(case, "-best", QUALITY="best")
        ours.append(bench.test_miou(case, mapped.results["MAP"]))
        steps.append(int(re.search(r"Training for (\d+) steps", " ".join(mapped.log))[1]))
        yield Result(f"{case}, best, {steps[-1]} steps: test mIoU", ours[-1])
        yield Result(f"{case}, best: seconds", mapped.seconds, at_most=900)
    yield Result("Mean test mIoU, best", mean(ours), at_least=0.62)
    for case, budget in zip(CASES, steps, strict=True):
        mapped = bench.map_case(case, "-chain", CHAIN="refined-distilled", STEPS=budget // 2)
        theirs.append(bench.test_miou(case, mapped.results["MAP"]))
        yield Result(f"{case}, whole chain: test mIoU", theirs[-1])
    yield Result("Lead over the whole chain", mean(ours) - mean(theirs), at_least=0.08)
