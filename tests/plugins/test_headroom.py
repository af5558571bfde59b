import pytest

from ccrl_zoo import judging
from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.plugin import Plugin
from ccrl_zoo_plugins.shapers.headroom import Headroom
from support import train_tiny


def shares(*rooms, training=True):
    guard = Plugin.named("shaper", "headroom", {"margin": 0.5, "cost": 0.2})
    answers = [Answer("", "", room=room) for room in rooms]
    shaped = judging.shape([guard], answers, Scores([0.0] * len(rooms)), training=training)
    return [1 + value / 4 for value in shaped.values]


def test_the_charge_rises_across_the_margin():
    assert shares(0.9, 0.5, 0.25, 0.0) == pytest.approx([1, 1, 0.9, 0.8])


def test_given_texts_and_evaluation_answers_pay_nothing():
    assert shares(None, None) == shares(0.0, 0.1, training=False) == [1, 1]


def test_the_engine_says_how_much_of_the_limit_is_used(tiny, tmp_path):
    rollout = {"completions": 16, "max_new_tokens": 20}
    run = train_tiny(tiny, tmp_path, shapers=[Headroom(margin=1, cost=1)], rollout=rollout)
    used = [step["generated_tokens"] / (16 * 20) for step in run.metrics]
    assert min(used) < 1
    assert [step["reward/headroom"] for step in run.metrics] == pytest.approx([-4 * share for share in used])
