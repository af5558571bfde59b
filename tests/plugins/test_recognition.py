import pytest
from explanations import SENSIBLE, STORIES
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.answers import Answer
from ccrl_zoo.concepts import masked, share_named
from ccrl_zoo.prompts import CONCEPTS, HELD_OUT_CONCEPTS
from ccrl_zoo_plugins.metrics.recognition import Recognition


def recognised(texts):
    return Recognition().measure([Answer("", text, concept) for concept, text in texts])["recognised"]


def test_masking_hides_every_form_of_the_name_and_nothing_else():
    text = "Three enzymes: an enzymatic, KINETIC dance (the enzyme's).\nA kind end."
    assert masked(text, "the enzyme kinetics") == "Three it: an it, it dance (the it's).\nA kind end."


@given(st.sampled_from((*CONCEPTS, *HELD_OUT_CONCEPTS)), st.sampled_from((str.upper, str.title, "{}s".format)))
def test_no_word_of_a_name_survives_masking(concept, spell):
    assert share_named(masked(f"So {spell(concept)} works.", concept), concept) == 0


def test_one_concept_or_none_leaves_nothing_to_recognise():
    assert recognised([("tides", "The moon pulls the sea."), (None, "A cat.")]) is None


@pytest.mark.hub
def test_explanations_are_recognised_and_stories_that_only_drop_the_name_are_not():
    assert recognised(SENSIBLE.items()) == 1
    assert recognised((concept, f"This is {concept}. {STORIES[0]}") for concept in SENSIBLE) <= 2 / len(SENSIBLE)
