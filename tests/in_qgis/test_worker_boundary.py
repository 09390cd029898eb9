"""Progress, cancelling and crashes, as QGIS meets them."""

import os
import signal
import subprocess
import sys

import processing
import pytest
from qgis.core import QgsProcessingException

from habitrace.worker.process import clean_variables


def worker_ids():
    found = subprocess.run(
        ["pgrep", "-P", str(os.getpid()), "-f", "launch.py"], capture_output=True, check=False
    )
    return [int(line) for line in found.stdout.split()]


@pytest.fixture
def train_until(site, feedback, tmp_path):
    """Start a long training run, act once it is under way, and check how it ends."""

    def train_until(action, message):
        acted = []

        def act(percent):
            if percent > 3.2 and not acted:
                acted.append(percent)
                action()

        feedback.progressChanged.connect(act)
        parameters = {"ORTHO": str(site / "ortho.tif"), "LABELS": str(site / "truth.tif")}
        parameters |= {"OUTPUT": str(tmp_path / "model.onnx"), "STEPS": 2000}
        with pytest.raises(QgsProcessingException, match=message):
            processing.run("habitrace:train", parameters, feedback=feedback)
        assert not worker_ids()
        assert not list(tmp_path.iterdir())

    return train_until


def test_cancelling_stops_the_worker_and_leaves_nothing(train_until, feedback):
    train_until(feedback.cancel, "Cancelled")


def test_a_hung_worker_is_killed_on_cancel(train_until, feedback):
    def freeze_and_cancel():
        os.kill(worker_ids()[0], signal.SIGSTOP)
        feedback.cancel()

    train_until(freeze_and_cancel, "Cancelled")


def test_a_crash_gives_a_message_and_the_next_run_works(train_until, site, tmp_path):
    train_until(lambda: os.kill(worker_ids()[0], signal.SIGSEGV), "stopped unexpectedly")
    parameters = {"INPUT": str(site / "truth.tif"), "OUTPUT": str(tmp_path / "patches.gpkg")}
    assert processing.run("habitrace:polygonize", parameters)["PATCH_COUNT"] > 0


def test_qgiss_variables_do_not_reach_the_worker(monkeypatch):
    monkeypatch.setenv("PYTHONEXECUTABLE", "qgis")
    monkeypatch.setenv("HTTPS_PROXY", "kept")
    assert {"PROJ_DATA", "PYTHONPATH", "GDAL_DATA"} <= set(os.environ)
    cleaned = clean_variables()
    assert not {"PROJ_DATA", "PYTHONPATH", "GDAL_DATA", "PYTHONEXECUTABLE"} & set(cleaned)
    assert sys.prefix not in cleaned["PATH"]
    assert cleaned["HTTPS_PROXY"] == "kept"
