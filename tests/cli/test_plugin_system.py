"""Plugins from other packages, good and bad, and from Python."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from ccrl_zoo import registry
from ccrl_zoo.batches import Needs
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin
from ccrl_zoo_plugins.algos.ccrl import CCRL
from support import outcome, tiny_overrides, train_tiny


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package with one algorithm's entry point on the path."""

    def forget():
        registry._entry_points.cache_clear()
        registry.installed.cache_clear()

    def add(package, name, source):
        info = tmp_path / "site" / f"{package}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[ccrl_zoo.algo]\n{name} = {package}:Mine\n")
        (info.parent / f"{package}.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)
        forget()

    yield add
    forget()


def test_a_plugin_that_fails_on_import_harms_only_runs_that_choose_it(install, tiny, cli):
    install("broken", "broken", "import no_such_library")
    assert cli(*tiny_overrides(tiny))[0] == 0
    code, printed = cli(*tiny_overrides(tiny), "algo=broken")
    assert code == 1
    assert "'broken' from broken 1.0 cannot be imported: ModuleNotFoundError" in printed
    code, printed = cli("task=plugins")
    assert code == 0
    assert all(part in printed for part in ("no_such_library", "ccrl-zoo 0.", "clones=1", "self_bleu"))


def test_two_packages_that_claim_one_name_are_both_named(install, cli):
    install("rival", "ppo", "")
    code, printed = cli("algo=ppo")
    assert code == 1
    assert re.search(r"'ppo' is claimed by ccrl-zoo \S+ and rival 1.0", printed)


def test_fields_that_hydra_cannot_hold_are_named(install, cli):
    install("odd", "odd", "import dataclasses\n@dataclasses.dataclass\nclass Mine:\n    shape: complex = 1j")
    code, printed = cli("algo=odd")
    assert code == 1
    assert "'odd' has a field that Hydra cannot hold" in printed


class Plain:
    def needs(self):
        return Needs()

    def targets(self, rollout):
        return {}

    def loss(self, rollout, now):
        return -rollout.totals[:, None] * now.logp


@pytest.mark.parametrize(
    ("methods", "said"),
    [
        ({"state_dic": lambda self: {}}, "Did you mean the hook 'state_dict'"),
        ({"loss": None}, "lacks the hook loss"),
        ({"loss": lambda self, batch: 0}, "wrong signature"),
        ({"needs": lambda self: None}, "must return Needs"),
        ({"targets": lambda self: {"mean": 0.5}}, "dict of tensors"),
        ({"loss": lambda self, now: now.logp.sum()}, "one value a token"),
        ({"loss": lambda self, rollout: rollout.old.logp}, "computed from `now`"),
        ({"state_dict": lambda self: {"seen": {1}}}, "JSON values or tensors"),
    ],
)
def test_a_broken_contract_is_explained(methods, said, tiny, tmp_path):
    with pytest.raises(UserError, match=said):
        train_tiny(tiny, tmp_path, type("Mine", (Plain,), methods)())


def test_a_subclass_overrides_a_hook_by_name_alone():
    @dataclass
    class Wider(CCRL):
        def needs(self):
            return Needs(opponents=7)

    assert Plugin("algo", "wider", Wider()).hook.needs().opponents == 7


def test_python_and_the_command_line_train_alike(tiny, cli):
    cli(*tiny_overrides(tiny), "algo.clones=3", "metric=[]", "run_dir=typed")
    train_tiny(
        tiny,
        Path("called"),
        CCRL(clones=3),
        lambda _, texts: [-len(text) / 100 for text in texts],
        {"concepts": ["cat", "dog"]},
    )
    assert outcome("called") == outcome("typed")


@pytest.mark.parametrize(
    ("changes", "said"),
    [({"algo": CCRL}, r"write CCRL\(\)"), ({"prompts": []}, "at least one"), ({"train": {"step": 1}}, "train.steps")],
)
def test_mistakes_in_python_are_named(changes, said, tiny, tmp_path):
    with pytest.raises(UserError, match=said):
        train_tiny(tiny, tmp_path, **changes)
