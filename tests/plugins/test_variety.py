import math
from statistics import fmean

import pytest
from explanations import SENSIBLE
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo import judging
from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.plugin import Plugin


def shaped(answers, *, training=True, **options):
    """Every answer starts 4 above the floor."""
    scores = Scores([0.0] * len(answers), {"z": [0.0] * len(answers)}, {"z": 1.0})
    return judging.shape([Plugin.named("shaper", "variety", options)], answers, scores, training=training)


def about_tides(*texts):
    return [Answer("", text, "tides") for text in texts]


def test_a_phrase_costs_the_chance_that_one_of_seven_others_has_it():
    scores = shaped(about_tides("a b c", "a b d", "e f g"), strength=2)
    stock = 2 / 3 * (1 - 0.5**7)  # Of three phrases, one of the two others has the openings "a" and "a b"
    assert scores.parts["stock_phrases"] == pytest.approx([stock, stock, 0])
    kept = math.exp(-2 * stock)
    assert scores.values == pytest.approx([4 * (3 * share / (2 * kept + 1) - 1) for share in (kept, kept, 1)])


def test_an_opening_is_the_same_whatever_subject_it_names():
    answers = [Answer("", "Blood circulation is like", "blood circulation"), Answer("What is rust?", "Rust is like")]
    assert shaped(answers).parts["stock_phrases"] == [1, 1]


def test_ending_a_sentence_is_free_but_a_stock_opening_of_the_next_is_not():
    assert shaped(about_tides("a b c. So d", "e b c. So f")).parts["stock_phrases"] == [0, 0]
    assert shaped(about_tides("a b c. So,", "e f g. So,")).parts["stock_phrases"] == [1 / 4, 1 / 4]


def test_going_on_and_on_does_not_dilute_a_stock_opening():
    short, long, _ = shaped(about_tides("a b c", "a b d e f g h i j k", "x y z")).values
    assert short == long < 0


def test_explanations_in_one_mould_lose_to_the_same_ones_without_it():
    texts = list(SENSIBLE.items())
    plain = [Answer("", text, concept) for concept, text in texts[:3]]
    moulded = [Answer("", f"Now, imagine that. {text} That's what it helps us do.", name) for name, text in texts[3:]]
    values = shaped([*plain, *moulded]).values
    assert min(values[:3]) > 0 > max(values[3:])


def test_nothing_changes_outside_training_or_for_a_lone_answer():
    assert shaped(about_tides("a b", "a b", "c d"), training=False).values == [0, 0, 0]
    assert shaped(about_tides("a b")).values == [0]


def test_empty_answers_are_copies_of_each_other():
    assert shaped(about_tides("", " ")).parts["stock_phrases"] == [1, 1]


@given(st.lists(st.text("ab. ", max_size=12), min_size=2, max_size=9), st.floats(0, 100))
def test_reward_is_only_moved_and_the_order_of_answers_does_not_matter(texts, strength):
    values = shaped(about_tides(*texts), strength=strength).values
    assert fmean(values) == pytest.approx(0, abs=1e-9)
    assert min(values) >= -4
    assert shaped(about_tides(*texts[::-1]), strength=strength).values[::-1] == pytest.approx(values, abs=1e-9)
