"""Run the benchmarks, and fail if any misses its target. Keep the machine otherwise idle."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

NAMES = ("startup", "cancel", "interpolate", "accuracy", "segment", "polygonize")
NAMES += ("encoding", "one_click", "similar", "review")
NAMES += ("labeltiles", "tile_student", "classifying", "pseudolabels", "from_photos")
NAMES += ("best", "chains", "robustness", "new_class", "from_labels", "refine", "tiny_unet")
NAMES += ("field_accuracy", "field_surveys", "field_intervals", "field_speed", "field_large")
NAMES += ("nodata_edges",)
NAMES += ("features", "transfer", "intervals", "scaling", "awkward", "dock_scaling", "lagoon")

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent))
    from harness import Bench

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds surveys/")
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(NAMES)}; all by default")
    parser.add_argument("--keep", type=Path, help="work here, and reuse its models and mosaics")
    arguments = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data.resolve(), (arguments.keep or Path(scratch)).resolve())
        bench.work.mkdir(parents=True, exist_ok=True)
        for name in arguments.names or NAMES:
            for result in importlib.import_module(name).run(bench):
                print(result, flush=True)
                missed |= result.misses_target
    sys.exit(missed)
