"""Fetching the pretrained weights, from a stand-in for the hub on loopback."""

import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import safetensors.numpy

from habitrace.models.pretrained import BACKBONE

WEIGHTS = safetensors.numpy.save({"weights": np.zeros(3)})
SET_UP = "import habitrace; habitrace.setup(listener=print)"


@pytest.fixture(scope="module")
def small_models(tmp_path_factory):
    """A randomly initialised SAM and DINOv2, each with one thin layer, and a MobileNetV4."""
    import safetensors.torch
    import timm
    from transformers import Dinov2Config, Dinov2Model, SamConfig, SamModel

    thin = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    folder = tmp_path_factory.mktemp("models")
    SamModel(SamConfig(vision_config=thin | {"mlp_dim": 16})).save_pretrained(folder / "sam")
    Dinov2Model(Dinov2Config(**thin)).save_pretrained(folder / "dinov2")
    (folder / "mobilenet").mkdir()
    (folder / "mobilenet/config.json").write_text("{}")
    weights = timm.create_model("mobilenetv4_conv_small").state_dict()
    safetensors.torch.save_file(weights, folder / "mobilenet/model.safetensors")
    return folder


@pytest.fixture
def set_up(tmp_path, small_models):
    class Hub(BaseHTTPRequestHandler):
        status, fault = 200, None

        def do_HEAD(self):
            folder = small_models / next(
                (n for n in ("dinov2", "mobilenet") if n in self.path), "sam"
            )
            file = folder / self.path.split("/")[-1]
            content = WEIGHTS if BACKBONE in self.path else file.read_bytes()
            content *= self.fault != "empty"
            self.send_response(self.status)
            self.send_header("ETag", f'"{file.stem}"')
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD()
            time.sleep(1.2 * (self.fault == "stalled"))
            self.wfile.write(b"" if self.fault else content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = os.environ | {
            "HABITRACE_HOME": str(tmp_path / "home"),
            "HF_HUB_DOWNLOAD_TIMEOUT": "1",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        }

        def set_up(status, fault=None):
            Hub.status, Hub.fault = status, fault
            command = [sys.executable, "-c", SET_UP]
            return subprocess.run(
                command, env=variables, capture_output=True, text=True, check=False
            )

        yield set_up
        server.shutdown()


def test_a_refused_download_leaves_nothing_and_a_retry_works_once(set_up, tmp_path):
    assert "UserError: Could not download" in set_up(403).stderr
    assert not list((tmp_path / "home").iterdir())
    done = set_up(200)
    assert done.returncode == 0, done.stderr
    downloading = done.stdout.split("Downloading")[-1].split("Preparing")[0]
    assert len(set(downloading.split("progress")[1:])) > 1, "the download shows its progress"
    dinov2, mobilenet, backbone, sam = sorted((tmp_path / "home").glob("*/*"))
    assert backbone.read_bytes() == WEIGHTS
    assert (dinov2 / "network.onnx").is_file()
    assert (mobilenet / "network.onnx").is_file()
    assert (sam / "encoder.onnx").is_file()
    assert set_up(403).returncode == 0, "weights that are there are not fetched again"


@pytest.mark.parametrize("fault", ["empty", "cut", pytest.param("stalled", marks=pytest.mark.slow)])
def test_a_broken_download_ends_and_is_not_kept(set_up, tmp_path, fault):
    assert "UserError: " in set_up(200, fault).stderr
    assert not list((tmp_path / "home").glob("*/*"))
