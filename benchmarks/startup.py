"""What the plugin adds to QGIS's start, and a small step to qgis_process's."""

import subprocess
import time
from collections.abc import Iterator
from statistics import median

from harness import SCRIPTS, Bench, Result

from habitrace.core.demo import write_demo

_LOAD = """
import time
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
start = time.perf_counter()
import habitrace
plugin = habitrace.classFactory(None)
plugin.initGui()
elapsed = time.perf_counter() - start
application.processingRegistry().algorithmById("habitrace:segment").name()
print(1000 * elapsed, flush=True)
plugin.unload()
"""


def run(bench: Bench) -> Iterator[Result]:
    """Time the import and the registration of every algorithm, each in a fresh QGIS."""
    command = [SCRIPTS / "in-qgis", "python", "-c", _LOAD]
    runs = [subprocess.run(command, capture_output=True, check=True) for _ in range(7)]
    yield Result("Loading the plugin: ms", median(float(run.stdout) for run in runs), at_most=50)

    site = write_demo(bench.work / "tiny", 200, 200)
    camera = ["FOV_ALONG=45", "FOV_ACROSS=60"]
    output = f"OUTPUT={bench.work / 'tiny.gpkg'}"
    commands = {
        "pointtolayer": ["native:pointtolayer", "--", "INPUT=0,0", output],
        "footprints": ["habitrace:footprints", "--", f"INPUT={site.survey}", *camera, output],
        "polygonize": ["habitrace:polygonize", "--", f"INPUT={site.truth}", output],
    }
    seconds = {name: [] for name in commands}
    for name, arguments in list(commands.items()) * 5:
        (bench.work / "tiny.gpkg").unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run(
            [SCRIPTS / "qgis-process", "run", *arguments], capture_output=True, check=True
        )
        seconds[name].append(time.perf_counter() - start)
    own_s = median(seconds.pop("pointtolayer"))
    yield Result("One of QGIS's own algorithms: seconds", own_s)
    for name, times in seconds.items():
        yield Result(f"A tiny {name}: seconds more", median(times) - own_s, at_most=0.5)
