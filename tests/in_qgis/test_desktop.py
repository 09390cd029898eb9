"""The menu, in the real QGIS application."""

import json
import os
import subprocess

from qgis.core import Qgis

SCRIPT = """
import json, os, sys, traceback
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.utils import iface, plugins

def report(found):
    open(os.environ["REPORT"], "w").write(json.dumps(found))
    os._exit(0)

def look():
    if dialog := plugins["habitrace"].dialog.algorithm_dialog:
        values = dialog.createProcessingParameters()
        accepted = dialog.algorithm().checkParameterValues(values, dialog.processingContext())
        layers = QgsProject.instance().mapLayers().values()
        report([[own.name() for own in layers if own.isValid()], accepted, str(values)])

sys.excepthook = lambda *fault: report("".join(traceback.format_exception(*fault)))
sys.stdout = sys.stderr = None  # As on Windows.
(menu,) = (own.menu() for own in iface.pluginMenu().actions() if "HabiTrace" in own.text())
next(own for own in menu.actions() if own.text() == "Try the demo").trigger()
timer = QTimer()
timer.timeout.connect(look)
timer.start(100)
"""


def test_the_demo_opens_ready_to_run(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "user-dirs.dirs").write_text(f'XDG_DOCUMENTS_DIR="{tmp_path}"\n')
    (profile := tmp_path / "profiles/default").mkdir(parents=True)
    (profile / "python").symlink_to(
        f"{os.environ['QGIS_CUSTOM_CONFIG_PATH']}/profiles/default/python"
    )
    (profile / "QGIS").mkdir()
    (profile / "QGIS/QGIS3.ini").write_text(
        "[PythonPlugins]\nhabitrace=true\nprocessing=true\n"
        # QGIS would fetch its news.
        "[proxy]\nproxyEnabled=true\nproxyType=HttpProxy\nproxyHost=127.0.0.1\nproxyPort=9\n"
    )
    variables = {"XDG_CONFIG_HOME": str(tmp_path), "REPORT": str(tmp_path / "report.json")}
    variables["DISPLAY"] = "none"  # QGIS insists on one, even offscreen.
    command = [
        "qgis",
        "--nologo",
        "--noversioncheck",
        "--profiles-path",
        tmp_path,
        "--code",
        script,
    ]
    if Qgis.versionInt() < 34400:  # Offscreen, it crashes on the empty clipboard as it starts.
        command = ["xvfb-run", "--auto-servernum", *command]
        variables["QT_QPA_PLATFORM"] = "xcb"
    subprocess.run(command, env=os.environ | variables, timeout=120, check=True)
    layers, accepted, values = json.loads((tmp_path / "report.json").read_text())
    assert sorted(layers) == ["Boat survey", "Orthomosaic", "True habitats"]
    assert accepted[0] and "'FOV_ALONG': 45" in values and "'SURVEY': ['" in values
    assert (tmp_path / "HabiTrace demo/demo.qgz").is_file()
