"""The package declares what it imports, and works from a wheel and from a git URL with no checkout in sight."""

import ast
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from lab_server import serving
from ruamel.yaml import YAML

from vehlib.paths import PACKAGE, ROOT
from vehlib.workbook.chapters import chapters

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
OFFLINE = ["-q", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
CONDA_NAMES = {"matplotlib-base": "matplotlib", "nbconvert-core": "nbconvert", "typst-py": "typst"}
CONDA_NAMES |= {"dask-core": "dask", "playwright-python": "playwright"}


def names(requirements):
    return {re.sub(r"[-_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower() for requirement in requirements}


def test_every_import_is_a_declared_dependency():
    imported = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    extras = [each for name, extra in PROJECT["optional-dependencies"].items() if name != "test" for each in extra]
    providers, declared = packages_distributions(), names(PROJECT["dependencies"] + extras)
    others = imported - sys.stdlib_module_names - {"vehlib"}
    assert {module for module in others if not names(providers.get(module, [module])) & declared} == set()


def test_the_conda_environment_lists_the_same_packages():
    listed = YAML(typ="safe").load(ROOT / "environment.yml")["dependencies"]
    conda = {CONDA_NAMES.get(name, name) for name in names(item for item in listed if isinstance(item, str))}
    needed = names(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["test"])
    assert needed - conda == {"ziamath", "python-calamine"}


def wheel(folder):
    """Built as a release is: from the source archive."""
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder], cwd=ROOT, check=True)
    (archive,) = folder.glob("*.tar.gz")
    subprocess.run([sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", folder, archive], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A new repository with the checkout's files as they are now."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    repository = folder / "vehlib.git"
    subprocess.run(["git", "init", "-q", "--bare", repository], check=True)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=test"]
    subprocess.run([*git, "add", "-A"], cwd=ROOT, check=True)
    subprocess.run([*git, "-c", "commit.gpgsign=false", "commit", "-q", "-m", "Test"], cwd=ROOT, check=True)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_package_opens_the_workbook_and_writes_a_report(source, tmp_path, monkeypatch):
    """pip installs into a new environment, which borrows this one's dependencies and compiled code."""
    home = tmp_path.resolve() / "env"
    venv.create(home)
    places = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    python = shutil.which("python", path=places["scripts"])
    Path(places["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = [python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", "--no-compile", source(tmp_path)]
    subprocess.run(install, cwd=tmp_path, check=True)
    command, package = shutil.which("vehlib", path=places["scripts"]), Path(places["purelib"], "vehlib")
    for cached in PACKAGE.rglob("__pycache__/*.nb[ic]"):
        (copy := package / cached.relative_to(PACKAGE)).parent.mkdir(exist_ok=True)
        shutil.copyfile(cached, copy)
    for module in package.rglob("*.py"):  # an older numba goes by the source's date
        shutil.copystat(PACKAGE / module.relative_to(package), module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("JUPYTER_PATH", str(Path(sys.prefix, "share", "jupyter")))
    monkeypatch.setenv("JUPYTERLAB_DIR", str(Path(sys.prefix, "share", "jupyter", "lab")))

    found = subprocess.check_output([python, "-c", "from vehlib.paths import ROOT; print(ROOT)"], text=True)
    assert Path(found.strip()) == package / "bundled"
    with serving([command, "lab"], tmp_path) as server:
        assert server.get(f"contents/{server.first}")["name"] == chapters()[0].name
        assert Path(server.get("kernelspecs")["kernelspecs"]["python3"]["spec"]["argv"][0]).is_relative_to(home)
    assert [path.name for path in chapters(Path("vehlib-workbook/notebooks"))] == [path.name for path in chapters()]
    vehicle = "vehlib-workbook/data/vehicles/sedan.yaml"
    subprocess.run([command, "report", "-p", "vehicle", vehicle, "--pdf", "-o", "out"], check=True)
    assert "Stopping distance" in Path("out/report.html").read_text(encoding="utf-8")
    assert Path("out/report.pdf").read_bytes().startswith(b"%PDF")
