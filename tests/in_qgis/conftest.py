"""These tests run in QGIS's own Python, which has none of the worker's libraries."""

import sys
from pathlib import Path

import pytest
from driver import Desk
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)

import habitrace
from habitrace.worker.environment import worker_python
from habitrace.worker.process import run_child


@pytest.fixture(scope="session", autouse=True)
def application():
    application = QgsApplication([], True)
    application.initQgis()
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = habitrace.classFactory(None)
    plugin.initGui()
    yield application
    QgsProject.instance().clear()
    plugin.unload()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    script = (
        "import pathlib, sys; sys.path.append(sys.argv[1]); from habitrace.core import demo;"
        "demo.write_demo(pathlib.Path(sys.argv[2]), 800, 640, seed=1)"
    )
    plugins = Path(habitrace.__file__).parents[1]
    ending = run_child([worker_python(), "-I", "-c", script, plugins, folder], print, lambda: False)
    assert ending.exit_code == 0, ending.error_tail
    return folder


@pytest.fixture
def desk(monkeypatch):
    # Qt would only print what goes wrong in a slot.
    faults = []
    monkeypatch.setattr(sys, "excepthook", lambda *fault: faults.append(fault[1]))
    desk = Desk()
    yield desk
    desk.close()
    for fault in faults:
        raise fault


@pytest.fixture
def context():
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    yield context
    QgsProject.instance().clear()


@pytest.fixture
def feedback():
    return QgsProcessingFeedback()
