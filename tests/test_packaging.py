"""What is installed, shipped and documented matches what is declared."""

import configparser
import inspect
import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from xml.etree import ElementTree

import pytest

import habitrace
from habitrace.about import version
from habitrace.steps.catalogue import STEPS
from habitrace.worker import cli
from habitrace.worker.environment import PYTHON_NAME
from support import CHECKOUT

PIP = [sys.executable, "-m", "pip", "--quiet"]
# Python raises these events before it looks a name up or connects.
WITHOUT_NETWORK = """
import os, runpy, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("The network was used:", event, arguments, file=sys.stderr, flush=True)
        os._exit(9)
sys.addaudithook(refuse)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Build a wheel from a git URL, and install it where it cannot see the checkout."""
    folder = tmp_path_factory.mktemp("pip")
    left_out = shutil.ignore_patterns(".*", "demo-output", "build", "dist", "__pycache__")
    source = shutil.copytree(CHECKOUT, folder / "a-checkout", ignore=left_out)
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email="]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        subprocess.run([*git, *arguments], check=True)
    url = f"git+{source.as_uri()}"
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, url], check=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run([*PIP, "install", "--no-deps", "--target", folder / "site", wheel], check=True)
    variables = os.environ | {"PYTHONPATH": str(folder / "site")}

    def run(*arguments):
        command = [sys.executable, "-c", WITHOUT_NETWORK, folder / "site/bin/habitrace", *arguments]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    return run


def test_the_installed_command_runs_the_main_job_with_no_network(installed, site, tmp_path):
    done = installed(
        *("mapfromsurvey", "--ortho", site.ortho, "--survey", site.survey, "--steps", "2"),
        *("--fov-along", "45", "--fov-across", "60", "--output-folder", tmp_path),
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["REPORT"] == str(tmp_path / "report.html")
    assert "Sand" in (tmp_path / "report.html").read_text()


def test_the_check_of_the_network_can_fail(installed, tmp_path):
    service = ("--api-url", "http://127.0.0.1:9/v1")
    done = installed("fetchphotos", "--taxa", "Abies", *service, "--output-folder", tmp_path)
    assert "The network was used" in done.stderr


def test_the_installed_command_fails_with_a_message(installed, tmp_path):
    done = installed("polygonize", "--input", "nowhere.tif", "--output", tmp_path / "p.gpkg")
    assert done.returncode == 1
    assert done.stderr.startswith("habitrace polygonize: Cannot open nowhere.tif")


@pytest.mark.parametrize("name", STEPS)
def test_every_step_has_a_command_and_a_function(capsys, name):
    with pytest.raises(SystemExit):
        cli.main([name, "--help"])
    help_text = capsys.readouterr().out
    for parameter in inspect.signature(getattr(habitrace, name)).parameters:
        assert "--" + parameter.replace("_", "-") in help_text


def test_the_zip_keeps_the_repositorys_rules(tmp_path):
    command = [sys.executable, CHECKOUT / "scripts/dist.py", tmp_path]
    with zipfile.ZipFile(subprocess.check_output(command, text=True).strip()) as archive:
        names, metadata = archive.namelist(), configparser.ConfigParser()
        metadata.read_string(archive.read("habitrace/metadata.txt").decode())
    assert {name.split("/")[0] for name in names} == {"habitrace"}
    needed = ("__init__.py", "LICENSE", metadata["general"]["icon"], "i18n/habitrace_fr.qm")
    assert {f"habitrace/{name}" for name in needed} <= set(names)
    assert not [name for name in names if name.endswith((".pyc", ".sh")) or "/tests/" in name]
    packages = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["setuptools"]
    zipped = {own.removesuffix("/__init__.py") for own in names if own.endswith("/__init__.py")}
    in_wheel = {name.replace(".", "/") for name in packages["packages"]}
    assert zipped == in_wheel | {"habitrace/ui", "habitrace/processing_provider"}


def test_the_reference_is_current():
    generated = subprocess.check_output(
        [sys.executable, CHECKOUT / "scripts/reference.py"], text=True
    )
    assert generated == (CHECKOUT / "docs/reference.md").read_text(), "run make docs"


def test_the_resource_list_names_every_icon():
    listed = {node.text for node in ElementTree.parse(CHECKOUT / "resources.qrc").iter("file")}
    assert listed == {f"icons/{path.name}" for path in (CHECKOUT / "icons").iterdir()}


def test_the_plugin_and_the_package_have_one_version():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert project["version"] == version()


def test_set_up_the_package_and_the_scripts_ask_for_one_python():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={PYTHON_NAME}"
    assert (CHECKOUT / ".python-version").read_text().strip() == PYTHON_NAME
