import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk_reference import nltk_self_bleu

from ccrl_zoo.answers import Answer
from ccrl_zoo.errors import UserError
from ccrl_zoo.judging import measure
from ccrl_zoo.plugin import Plugin
from ccrl_zoo_plugins.metrics.self_bleu import self_bleu


def figures(name, groups, **options):
    answers = [Answer(prompt, text) for prompt, texts in groups.items() for text in texts]
    return measure([Plugin.named("metric", name, options)], answers)


def corpora(shortest):
    return st.lists(st.lists(st.sampled_from("abcdE,."), min_size=shortest, max_size=14), min_size=2, max_size=7)


@given(corpora(shortest=3))
def test_self_bleu_equals_nltk(texts):
    assert self_bleu(texts) == pytest.approx(nltk_self_bleu(texts), abs=1e-12)


@given(corpora(shortest=4), st.integers(1, 4))
def test_self_bleu_equals_nltk_at_other_orders(texts, order):
    assert self_bleu(texts, order) == pytest.approx(nltk_self_bleu(texts, order), abs=1e-12)


@given(corpora(shortest=0))
def test_self_bleu_is_a_share_and_ignores_the_order_of_texts(texts):
    assert 0 <= self_bleu(texts) <= 1
    assert self_bleu(texts[::-1]) == pytest.approx(self_bleu(texts))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["a b c d", "a b c e"], 0.629961),
        (["a b c", "a b d"], 0.321830),
        (["cats sleep all day", "markets fell on Monday"], 0),
        (["Cats sleep all day long."] * 3, 1),
        (["cats sleep often"] * 2, 1),
        (["go on"] * 4, 1),
        (["go"] * 4, 1),
        ([""] * 4, 1),
        (["", "go"], 0),
        (["A B C", "a b c"], 0),
    ],
)
def test_self_bleu_of_known_groups(texts, expected):
    assert figures("self_bleu", {"p": texts})["self_bleu"] == pytest.approx(expected, abs=1e-6)


def test_self_bleu_of_one_text_is_undefined():
    assert figures("self_bleu", {"p": ["a b c"], "q": ["a b c"]}) == {"self_bleu": None}


def test_self_bleu_is_taken_per_prompt_and_then_averaged():
    groups = {"same": ["a b c"] * 5, "unrelated": ["a b c", "x y z"], "alone": ["a b c"]}
    assert figures("self_bleu", groups) == {"self_bleu": 0.5}


def test_distinct_n_pools_a_prompts_texts_but_joins_none():
    assert figures("distinct_n", {"p": ["a b a", "a b c"]}) == pytest.approx(
        {"distinct_1": 3 / 6, "distinct_2": 3 / 6, "distinct_3": 2 / 6}
    )


def test_distinct_n_is_averaged_over_the_prompts_that_have_tokens():
    groups = {"p": ["a a a a"], "q": ["a b"], "r": [""]}
    assert figures("distinct_n", groups, order=1) == {"distinct_1": (1 / 4 + 1) / 2}


def test_dist_sent_ignores_case_punctuation_and_markdown():
    texts = ["Dr. Lee ran home. It rained.", "It **rained**! The sun, at last, came out."]
    assert figures("dist_sent", {"p": texts, "q": ["It rained."]}) == {"dist_sent": (75 + 100) / 2}


def test_dist_sent_without_sentences_is_undefined():
    assert figures("dist_sent", {"p": ["", "..."]}) == {"dist_sent": None}


@pytest.mark.parametrize("name", ["self_bleu", "distinct_n"])
def test_an_order_below_one_is_refused(name):
    with pytest.raises(UserError, match="order must be between 1 and 10"):
        figures(name, {}, order=0)
