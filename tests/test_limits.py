"""Input past a limit is refused at once, and no file or run reaches further than it should."""

import json
import resource
import subprocess
import sys

import numpy as np
import onnx
import pytest
from networks import SOFTMAX, brightest, write_network

import habitrace
from habitrace import UserError
from habitrace.core.raster.dataset import open_dataset
from habitrace.core.survey.frames import MAX_FRAMES
from support import UTM, box, corner, read_raster, write_layer, write_raster

SEGMENTOR = {"model_type": "Segmentor"}


def capped(step, **values):
    """Run a command with 1.5 GiB for its data, and 60 s of processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    options = [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]
    command = [sys.executable, "-m", "habitrace", step, *options]
    return subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False)


def sparse(path, side_px, count=3):
    profile = {"width": side_px, "height": side_px, "crs": UTM, "transform": corner(0.02)}
    profile |= {"tiled": True, "sparse_ok": True, "bigtiff": "yes", "nodata": 0}
    with open_dataset(path, "w", count=count, dtype="uint8", **profile) as raster:
        raster.write(np.full((count, 256, 256), 99, np.uint8), window=((0, 256), (0, 256)))
    return path


def test_too_large_a_raster(tmp_path):
    (vrt := tmp_path / "huge.vrt").write_text(
        '<VRTDataset rasterXSize="900000" rasterYSize="900000"><VRTRasterBand/></VRTDataset>'
    )
    assert "100 gigapixels" in capped("polygonize", input=vrt, output=tmp_path / "p.gpkg").stderr


def test_too_many_frames(tmp_path):
    (survey := tmp_path / "s.csv").write_text("lat,lon,Sand\n" + "1,2,0\n" * (MAX_FRAMES + 1))
    done = capped("interpolate", input=survey, output=tmp_path / "s.tif")
    assert "the limit is 2,000,000" in done.stderr


def test_too_many_classes(site, tmp_path):
    names = [f"Taxon {number}" for number in range(256)]
    labels = write_layer(tmp_path / "l.gpkg", [box(5, 5, 6, 6)] * len(names), habitat=names)
    done = capped("train", ortho=site.ortho, labels=labels, output=tmp_path / "m.onnx")
    assert "Class ids go up to 255" in done.stderr
    heights = write_raster(tmp_path / "h.tif", np.arange(40_000, dtype="u2").reshape(200, 200))
    assert "at most 1024" in capped("polygonize", input=heights, output=tmp_path / "p.gpkg").stderr


def test_too_large_a_model(site, tmp_path):
    with (model := tmp_path / "m.onnx").open("wb") as file:
        file.truncate(2**31 + 1)
    done = capped("segment", ortho=site.ortho, model=model, output=tmp_path / "m.tif")
    assert "limit of 2 GiB" in done.stderr


def test_a_corner_of_a_huge_raster_is_mapped_in_little_memory(tmp_path):
    model = write_network(tmp_path / "m.onnx", brightest(), SOFTMAX, deepness=SEGMENTOR)
    inputs = {"ortho": sparse(tmp_path / "o.tif", 50_000), "model": model}
    area = write_layer(tmp_path / "area.gpkg", [box(0, 0, 10, 10)])
    done = capped("segment", **inputs, area=area, output=tmp_path / "m.tif")
    assert done.returncode == 0, done.stderr
    with open_dataset(tmp_path / "m.tif") as mapped:
        assert np.count_nonzero(mapped.read(1, window=((0, 600), (0, 600)))) == 256**2


def test_one_box_on_a_huge_raster_is_one_look(tmp_path, monkeypatch):
    from habitrace.models.sam.runtime import SamRuntime

    looks, encode = [], SamRuntime.encode
    monkeypatch.setattr(SamRuntime, "encode", lambda *own: looks.append(1) or encode(*own))
    with open_dataset(ortho := sparse(tmp_path / "o.tif", 50_000), "r+") as raster:
        raster.write(np.full((3, 50, 50), 220, np.uint8), window=((100, 150), (100, 150)))
    prompts = write_layer(tmp_path / "boxes.gpkg", [box(1.9, 1.9, 3.1, 3.1)])
    found = habitrace.outline(ortho=ortho, prompts=prompts, output=tmp_path / "o.gpkg")
    assert (found["OUTLINES"], len(looks)) == (1, 1)


@pytest.mark.parametrize("location", ["../secret.bin", "secret.bin", "absolute"])
def test_a_model_cannot_read_other_files(site, tmp_path, monkeypatch, location):
    (folder := tmp_path / "model").mkdir()
    monkeypatch.chdir(tmp_path)
    (secret := tmp_path / "secret.bin").write_bytes(brightest()[1].tobytes())
    proto = onnx.load(write_network(folder / "m.onnx", brightest(), SOFTMAX, deepness=SEGMENTOR))
    (weights,) = proto.graph.initializer
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(key="location", value=location.replace("absolute", str(secret)))
    (folder / "m.onnx").write_bytes(proto.SerializeToString())
    with pytest.raises(UserError, match="keeps weights in other files"):
        habitrace.segment(ortho=site.ortho, model=folder / "m.onnx", output=tmp_path / "m.tif")


def test_a_checkpoint_cannot_run_code(site, tmp_path, monkeypatch):
    import torch

    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    monkeypatch.setenv("HABITRACE_HOME", str(tmp_path / "home"))
    torch.save({"weights": Payload()}, tmp_path / "sam.pth")
    prompts = write_layer(tmp_path / "boxes.gpkg", [box(5, 5, 6, 6)])
    inputs = {"ortho": site.ortho, "prompts": prompts, "output": tmp_path / "o.gpkg"}
    with pytest.raises(UserError, match="is not a SAM"):
        habitrace.outline(**inputs, sam_model=tmp_path / "sam.pth")
    assert not (tmp_path / "ran").exists()

    (folder := tmp_path / "sam").mkdir()
    (folder / "model.safetensors").touch()
    config = {"model_type": "sam", "vision_config": {"attn_implementation": "someone/kernel"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="attn_implementation of sam points outside it"):
        habitrace.outline(**inputs, sam_model=folder)


def test_a_library_that_cannot_load_stops_only_the_steps_that_need_it(site, model, tmp_path):
    def run(fault, *arguments):
        (tmp_path / "torch.py").write_text(f"raise {fault}")
        script = "import sys; sys.path.insert(0, sys.argv.pop(1)); import habitrace.__main__"
        command = [sys.executable, "-B", "-c", script, tmp_path, *arguments, "--ortho", site.ortho]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    training = ("train", "--labels", site.truth, "--output", tmp_path / "m.onnx")
    broken, absent = "OSError('WinError 1114')", "ModuleNotFoundError(name='torch')"
    assert "library torch cannot be loaded: WinError 1114" in run(broken, *training).stderr
    assert "the smaller install leaves out" in run(absent, *training).stderr
    assert run(broken, "segment", "--model", model, "--output", tmp_path / "m.tif").returncode == 0
    assert read_raster(tmp_path / "m.tif").any()
