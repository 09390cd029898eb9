import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import habitrace
from habitrace.core import demo
from habitrace.core.demo_evidence import cut_photos
from support import Log

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file in one process, and all that share the model too, so it is trained once."""
    with_model = {item.path for item in items if "model" in item.fixturenames}
    for item in items:
        group = "model" if item.path in with_model else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def log():
    return Log()


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("HABITRACE_DATA", "missing"))
    if not (folder / "surveys").is_dir():
        pytest.skip("HABITRACE_DATA does not name the folder of third-party data")
    return folder


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return demo.write_demo(tmp_path_factory.mktemp("site"), width=1100, height=900, seed=1)


@pytest.fixture(scope="session")
def model(site, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "reef.onnx"
    habitrace.train(ortho=site.ortho, labels=site.truth, output=path, steps=140)
    return path


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HABITRACE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def examples(site, tmp_path_factory):
    return cut_photos(site, tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="session")
def classifier(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("classifier") / "reef.onnx"
    habitrace.trainclassifier(photos=examples, output=path, augmented_copies=1)
    return path
