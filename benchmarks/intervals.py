"""How often `cover`'s 95% intervals hold the true area, over many samples of real maps."""

from collections.abc import Iterator

import numpy as np
from harness import CASES, Bench, Result

from habitrace.core.cover.estimation import adjusted
from habitrace.core.cover.reference import allocation
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.results.comparison import compare
from habitrace.progress import Progress

POINTS, SAMPLES = 500, 4000


def run(bench: Bench) -> Iterator[Result]:
    """Points are drawn from each default map's own confusion with the whole truth."""
    rng, held = np.random.default_rng(0), []
    for case in CASES:
        with (
            ClassRaster(bench.model(case).with_name("classes.tif")) as mapped,
            ClassRaster(bench.case(case) / "truth.tif") as truth,
        ):
            comparison = compare(mapped, truth, None, {}, Progress())
        pixels = comparison.pooled.counts[:, :-1].T.astype(float)
        strata, true = pixels.sum(axis=1), pixels.sum(axis=0)
        shares, hits = pixels / strata.clip(min=1)[:, None], []
        for counts in rng.multinomial(allocation(strata, POINTS), shares, (SAMPLES, len(true))):
            found = adjusted(counts, strata)
            hits.append((found["low_95_m2"] <= true) & (true <= found["high_95_m2"]))
        for name, share, own in zip(
            comparison.legend.names, true / true.sum(), np.mean(hits, 0), strict=True
        ):
            held.append(own)
            yield Result(f"{case}, {name}, {share:.1%} of the ground", own)
    yield Result("Intervals that hold the true area", np.mean(held), at_least=0.93, at_most=0.97)
