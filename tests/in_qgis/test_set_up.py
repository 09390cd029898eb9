"""Setting the worker up, as QGIS meets it. The proxy is a stand-in on loopback."""

import base64
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import processing
import pytest
from driver import wait_for
from qgis.core import QgsNetworkAccessManager, QgsProcessingException, QgsSettings
from qgis.PyQt.QtWidgets import QPushButton

from habitrace.ui.set_up import SetUpDialog
from habitrace.worker.environment import PYTHON, PYTHON_NAME, worker_python
from habitrace.worker.locations import pretrained_folder

PASSWORD = "p@ss/wörd"


@pytest.fixture
def real():
    return worker_python(), pretrained_folder()


@pytest.fixture
def home(real, tmp_path, monkeypatch):
    monkeypatch.setenv("HABITRACE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def proxy(monkeypatch):
    """Turns every request away, and notes the credentials that came with it."""
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Proxy-Authorization"])
            self.send_error(407)

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", "http://127.0.0.1:9/simple")
        settings = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1"}
        settings |= {"Port": server.server_port, "User": "eco", "Password": PASSWORD}
        for name, value in settings.items():
            QgsSettings().setValue(f"proxy/proxy{name}", value)
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
        yield logins
        QgsSettings().remove("proxy")
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
        server.shutdown()


def patch_count(site):
    parameters = {"INPUT": str(site / "truth.tif"), "OUTPUT": "TEMPORARY_OUTPUT"}
    return processing.run("habitrace:polygonize", parameters)["PATCH_COUNT"]


def test_before_set_up_the_remedy_is_named(site, home, tmp_path):
    with pytest.raises(QgsProcessingException, match="habitrace:setup"):
        patch_count(site)
    processing.run("habitrace:diagnose", {"OUTPUT": str(tmp_path / "report.txt")})
    assert "is missing; run set-up" in (tmp_path / "report.txt").read_text()


@pytest.mark.skipif(sys.version_info >= PYTHON, reason="QGIS's own Python is new enough")
def test_an_older_python_is_refused_by_name(site, home, monkeypatch):
    with pytest.raises(QgsProcessingException, match=f"is not Python {PYTHON_NAME}"):
        processing.run("habitrace:setup", {"TRAINING": False, "PYTHON": sys.executable})
    monkeypatch.setenv("HABITRACE_PYTHON", sys.executable)
    with pytest.raises(QgsProcessingException, match=f"^HabiTrace needs Python {PYTHON_NAME}"):
        patch_count(site)


def test_a_refusing_proxy_leaves_an_older_environment_working(site, real, home, proxy, monkeypatch):
    # On Windows and macOS this is QGIS itself, which would open another window.
    (qgis := home.with_name("qgis")).write_text(f"#!/bin/sh\ntouch {qgis}.ran")
    qgis.chmod(0o755)
    monkeypatch.setattr("sys.executable", str(qgis))
    (home / "env").mkdir(parents=True)
    (older := home / "env/0123").symlink_to(real[0].parents[1])
    with pytest.raises(QgsProcessingException, match="Could not install the libraries") as error:
        processing.run("habitrace:setup", {"TRAINING": False})
    assert base64.b64decode(proxy[0].split()[1]).decode("latin-1") == f"eco:{PASSWORD}"
    assert "p%40ss" not in str(error.value)
    assert list((home / "env").iterdir()) == [older]
    assert patch_count(site) > 0 and not qgis.with_suffix(".ran").exists()


def test_diagnostics_list_the_libraries_and_no_secret(proxy, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_private")
    processing.run("habitrace:diagnose", {"OUTPUT": str(tmp_path / "report.txt")})
    report = (tmp_path / "report.txt").read_text()
    assert "\ncompression.zstd present" in report
    assert "\ntorch 2." in report and "HF_TOKEN" in report and "FAILED" not in report
    assert not any(
        own in report for own in ("hf_private", "p%40ss", PASSWORD, os.path.expanduser("~/"))
    )


def test_the_dialog_cancels_retries_and_takes_an_interpreter(site, real, home, tmp_path):
    dialog = SetUpDialog()
    dialog.show()
    buttons = {own.text(): own for own in dialog.findChildren(QPushButton)}
    assert "GB" in dialog.whole.text() and "GB" in dialog.smaller.text()
    dialog.smaller.setChecked(True)
    buttons["Install"].click()
    wait_for(lambda: any(home.glob("env/*")))
    buttons["Cancel"].click()
    wait_for(lambda: not any(home.glob("env/*")))

    (python := tmp_path / "python").write_text("#!/bin/sh\necho numpy FAILED; exit 1")
    python.chmod(0o755)
    dialog.files["EXISTING_PYTHON"].setFilePath(str(python))
    buttons["Install"].click()
    wait_for(dialog.notice.isVisible)
    assert "numpy FAILED" in dialog.notice.text.text() and not worker_python().exists()
    python.write_text(f'#!/bin/sh\nexec "{real[0]}" "$@"')
    assert dialog.notice.button.text() == "Try again"
    dialog.notice.button.click()
    wait_for(lambda: "ready" in dialog.status.text())
    assert worker_python() == python and patch_count(site) > 0
    dialog.close()


@pytest.mark.slow
def test_an_offline_folder_installs_with_no_connection(site, tmp_path, monkeypatch, request):
    smaller, folder = {"TRAINING": False}, str(tmp_path / "clé USB")
    processing.run("habitrace:setup", smaller | {"SAVE_FOLDER": folder})
    logins = [request.getfixturevalue(name) for name in ("home", "proxy")][1]
    processing.run("habitrace:setup", smaller | {"OFFLINE_FOLDER": folder})
    assert not logins and len(list(pretrained_folder().iterdir())) == 3
    assert patch_count(site) > 0
    labelled = {"ORTHO": str(site / "ortho.tif"), "LABELS": str(site / "truth.tif")}
    with pytest.raises(QgsProcessingException, match="smaller install leaves out"):
        processing.run("habitrace:train", labelled | {"OUTPUT": "TEMPORARY_OUTPUT"})
