from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo import judging
from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.plugin import Plugin

FLOOR = -4.0  # of a reward with one term of weight 1


def widened(values, *, factor=2.0, training=True, has_floor=True):
    scores = Scores(values, {"z": values}, {"z": 1.0} if has_floor else {})
    contrast = Plugin.named("shaper", "contrast", {"factor": factor})
    return judging.shape([contrast], [Answer("", "")] * len(values), scores, training=training).values


def test_it_multiplies_distances_from_the_mean():
    assert widened([0.0, 1.0, 2.0], factor=3.0) == pytest.approx([-2, 1, 4])


def test_it_changes_nothing_outside_training_or_without_a_floor():
    assert widened([0.0, 2.0], training=False) == widened([0.0, 2.0], has_floor=False) == [0, 2]


@given(values=st.lists(st.floats(-3.9, 8), min_size=1, max_size=8), factor=st.floats(1, 10))
def test_the_order_holds_and_unscorable_text_stays_lowest(values, factor):
    unscorable, *others = widened([FLOOR, *sorted(values)], factor=factor)
    assert unscorable == FLOOR < min(others)
    assert all(lower <= higher + 1e-9 for lower, higher in pairwise(others))
