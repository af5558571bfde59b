from dataclasses import dataclass
from statistics import fmean

import pytest

from ccrl_zoo import registry
from ccrl_zoo.batches import Needs
from ccrl_zoo.testing import check_algorithm
from support import ALGOS, train_tiny


@pytest.mark.parametrize("name", ALGOS)
def test_built_in_algorithms_keep_the_contract(name):
    check_algorithm(registry.create("algo", name))


@pytest.mark.parametrize("name", ALGOS)
def test_each_algorithm_learns_a_toy_reward(name, tiny, tmp_path):
    settings = {"train": {"steps": 16, "lr": 1e-2}, "rollout": {"completions": 32}, "eval": {"samples": 0}}
    rewards = [step["reward"] for step in train_tiny(tiny, tmp_path, name, **settings).metrics]
    assert rewards[0] < 0.7  # by chance, 6 tokens hold about 0.3
    assert fmean(rewards[-3:]) > 2


@dataclass
class Reinforce:
    def needs(self):
        return Needs()

    def targets(self, rollout):
        return {"weights": rollout.totals[:, None] - 0.3}

    def loss(self, targets, now):
        return -targets["weights"] * now.logp


class CentresInTheLoss(Reinforce):
    def loss(self, targets, now):
        return -(targets["weights"] - targets["weights"].mean()) * now.logp


class ReadsTheLastColumn(Reinforce):
    def targets(self, rollout):
        return {"weights": rollout.rewards[:, -1:] - 0.3}


class ForgetsItsBaseline(Reinforce):
    baseline = 0.0

    def targets(self, rollout):
        weights = rollout.totals[:, None] - self.baseline
        self.baseline = float(rollout.totals.mean())
        return {"weights": weights}


class KeepsItsBaseline(ForgetsItsBaseline):
    def state_dict(self):
        return {"baseline": self.baseline}

    def load_state_dict(self, state):
        self.baseline = state["baseline"]


@pytest.mark.parametrize(
    ("algo", "cause"),
    [(CentresInTheLoss(), "Micro-batches"), (ReadsTheLastColumn(), "Padding"), (ForgetsItsBaseline(), "Resuming")],
)
def test_the_kit_names_the_rule_that_is_broken(algo, cause):
    with pytest.raises(AssertionError, match=f"^{cause} change"):
        check_algorithm(algo)


def test_the_kit_passes_saved_state_and_leaves_the_object_alone():
    algo = KeepsItsBaseline()
    check_algorithm(algo)
    assert algo.baseline == 0
