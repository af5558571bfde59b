import math

import pytest

from ccrl_zoo import api, judging
from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.plugin import Plugin
from ccrl_zoo.testing.tiny import PROMPTS, goodness
from ccrl_zoo_plugins.shapers.entropy import Entropy


def shares(guard, *surprises, training=True):
    answers = [Answer("", "", surprise=surprise) for surprise in surprises]
    shaped = judging.shape(
        [Plugin("shaper", "entropy", guard)], answers, Scores([0.0] * len(answers)), training=training
    )
    return [1 + value / 4 for value in shaped.values]


@pytest.mark.parametrize(("start", "ratio"), [(2.0, 1), (2.25, math.e), (1.75, 1 / math.e), (9, math.exp(1.6))])
def test_the_push_follows_the_entropy_lost_up_to_a_limit(start, ratio):
    guard = Entropy(strength=4, aim=0)
    assert shares(guard, start - 0.5, start + 0.5) == [1, 1]
    safe, surprising = shares(guard, 1.5, 2.5)
    assert (surprising / safe, safe + surprising) == pytest.approx((ratio, 2))


def test_the_push_ends_at_the_aim():
    guard = Entropy(strength=4, aim=0.25)
    safe, surprising = shares(guard, 1.5, 2.5)
    assert surprising / safe == pytest.approx(math.e)
    assert shares(guard, 1.75, 2.75) == [1, 1]


def test_evaluation_and_given_texts_are_left_alone_and_set_no_target():
    guard = Entropy(aim=0)
    assert shares(guard, 1.0, 9.0, training=False) == shares(guard, None, None) == [1, 1]
    assert shares(guard, 1.0, 2.0) == [1, 1]


def test_a_resumed_guard_keeps_its_target():
    first, resumed = Entropy(), Entropy()
    shares(first, 2.0, 3.0)
    resumed.load_state_dict(first.state_dict())
    assert shares(resumed, 1.0, 2.0) == shares(first, 1.0, 2.0) != [1, 1]


def test_it_keeps_a_policy_from_collapsing(tiny, tmp_path):
    def likes_good(prompts, texts):
        return [count / 4 for count in goodness(prompts, texts)]

    def entropy_lost(name, shapers):
        settings = {
            "train": {"steps": 30, "lr": 3e-3, "kl": 0},
            "rollout": {"max_new_tokens": 8},
            "eval": {"samples": 0},
        }
        run = api.train(
            "rloo",
            likes_good,
            PROMPTS,
            shapers=shapers,
            metrics=[],
            loggers=[],
            model={"name": tiny},
            run_dir=tmp_path / name,
            **settings,
        )
        return run.metrics[0]["entropy"] - run.metrics[-1]["entropy"]

    assert entropy_lost("held", [Entropy()]) < 0.5 < 1.5 < entropy_lost("free", [])
