"""The package as users get it: from a wheel or a git URL, used from an empty folder, with another package's plugins."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import yaml

from ccrl_zoo.run_folder import read_log
from support import tiny_overrides

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.xdist_group("installs")


def call(*command, cwd):
    result = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


class Environment:
    """A new virtual environment that borrows the libraries of this one, but not its ccrl_zoo."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin" / "python"
        (site,) = folder.glob("lib/*/site-packages")
        (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    def install(self, *what):
        options = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
        call(self.python, "-m", "pip", "install", *options, *what, cwd=self.folder)

    def zoo(self, *arguments, cwd):
        return call(self.folder / "bin" / "ccrl-zoo", *arguments, cwd=cwd)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository with the working tree's sources."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("ccrl_zoo", "plugins", "conf", "docs/example-plugin"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    call("git", "init", cwd=folder)
    call("git", "add", ".", cwd=folder)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Sources", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    return next(source.glob("dist/*.whl"))


def test_from_a_git_url_it_trains_for_readability_in_an_empty_folder(source, tiny, tmp_path):
    environment, work = Environment(tmp_path / "env"), tmp_path / "work"
    work.mkdir()
    environment.install(f"git+{source.as_uri()}")
    settings = [each for each in tiny_overrides(tiny) if not each.startswith(("reward", "model"))]
    arguments = ["model=smollm2-360m", f"model.name={tiny}", *settings, "shaper=[clip,prose]", "run_dir=run"]
    assert "Flesch" in environment.zoo(*arguments, cwd=work)
    assert (work / "run" / "report.html").exists()
    assert str(tmp_path) in call(environment.python, "-c", "import ccrl_zoo; print(ccrl_zoo.__file__)", cwd=work)


@pytest.mark.parametrize("how", [[], ["--editable"]], ids=["plain", "editable"])
def test_from_a_wheel_another_package_s_plugins_run_and_sweep(how, wheel, source, tiny, tmp_path):
    environment, work = Environment(tmp_path / "env"), tmp_path / "work"
    work.mkdir()
    environment.install(wheel)
    environment.install(*how, source / "docs" / "example-plugin")
    settings = [each for each in tiny_overrides(tiny) if not each.startswith("reward")]
    settings += ["algo=reinforce", "reward=short_words", "reward.letters=3", "metric=[openings]"]
    if how:
        environment.zoo(*settings, "algo.decay=0.5", "run_dir=sweep/only", cwd=work)
    else:
        environment.zoo("-m", *settings, "algo.decay=0.5,0.99", "hydra.sweep.dir=sweep", cwd=work)
    runs = sorted(file.parent for file in work.glob("sweep/*/summary.json"))
    decays = sorted(yaml.safe_load((run / "config.yaml").read_text())["algo"]["decay"] for run in runs)
    assert decays == ([0.5] if how else [0.5, 0.99])
    assert len({read_log(run, "metrics")[1]["loss"] for run in runs}) == len(runs)
    assert "openings" in json.loads((runs[0] / "summary.json").read_text())["after"]
