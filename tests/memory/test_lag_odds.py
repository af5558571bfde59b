import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.memory.corpus import Corpus, counting_facts, symbols, words
from ccrl_zoo.memory.lags import Measure, Recurrences, fit

sequences = st.lists(st.lists(st.sampled_from("abcd"), max_size=25), min_size=1, max_size=4)


def counted_slowly(texts, lag, wanted="abcd"):
    """(returns, waiting, tokens), straight from the definitions."""
    rests = [(item, text[place + 1 :]) for text in texts for place, item in enumerate(text) if item in wanted]
    waiting = [(item, rest) for item, rest in rests if len(rest) >= lag and item not in rest[: lag - 1]]
    return sum(rest[lag - 1] == item for item, rest in waiting), len(waiting), len(rests)


def as_triples(counts, row=...):
    return [(*pair, counts.tokens[row][0]) for pair in zip(counts.returns[row], counts.waiting[row], strict=True)]


def test_odds_and_hazard_of_a_short_text():
    counts = Recurrences(Corpus.of(["abaab"]), max_lag=5).overall()
    assert counts.odds() == pytest.approx([1 / 4, 1 / 4, 1 / 4, 0, 0])
    np.testing.assert_allclose(counts.odds(Measure.hazard), [1 / 3, 1, np.nan, np.nan, np.nan])


@given(sequences)
def test_counts_follow_the_definitions_and_never_cross_texts(texts):
    corpus = Corpus.of(texts)
    found, lags = Recurrences(corpus, max_lag=8), range(1, 9)
    assert as_triples(found.overall()) == [counted_slowly(texts, lag) for lag in lags]
    for number, name in enumerate(corpus.names):
        assert as_triples(found.by_item(np.array([number])), 0) == [counted_slowly(texts, lag, name) for lag in lags]
    alternate = found.by_sequence(np.arange(len(texts)) % 2)
    assert as_triples(alternate, 0) == [counted_slowly(texts[::2], lag) for lag in lags]


def test_items_whose_numbers_agree_in_their_low_16_bits_stay_apart():
    items = [*range(70_000), 0, 65_536, 0, 65_536]
    assert Recurrences(Corpus.of([items]), max_lag=3).overall().returns.tolist() == [0, 2, 0]


def test_quintiles_hold_equal_shares_of_tokens_with_the_commonest_first():
    text = "uvwxyz" + "ghi" * 2 + "de" * 3 + "bc" * 3 + "a" * 6
    counts = Recurrences(Corpus.of([text]), max_lag=3).by_quintile()
    assert counts.tokens.ravel().tolist() == [6] * 5
    assert counts.returns.tolist() == [[5, 0, 0], [0, 4, 0], [0, 4, 0], [0, 0, 3], [0, 0, 0]]


def test_shuffling_keeps_each_texts_items_and_removes_the_dip():
    corpus = Corpus.of(["abcde" * 2000, "xy"])
    shuffled = corpus.shuffled(0)
    assert sorted(shuffled.items[:-2]) == sorted(corpus.items[:-2])
    assert Recurrences(corpus).overall().odds()[0] == 0
    assert Recurrences(shuffled).overall().odds(Measure.hazard)[:5] == pytest.approx([1 / 4] * 5, rel=0.1)


def test_counting_facts_give_the_curve_of_figure_5():
    corpus = counting_facts()
    odds = Recurrences(corpus).overall().odds()
    assert sorted(corpus.names) == list(range(18))
    assert odds.argmax() + 1 == 7
    assert odds[[0, 6]] == pytest.approx([0.015, 0.073], abs=0.001)
    assert odds[99] == pytest.approx(0.0002, abs=0.0001)


@pytest.mark.parametrize(("d", "d_s", "t_s"), [(0.84, 2.96, 3.26), (0.5, 1, 10), (2.5, 4, 9)])
def test_the_fit_recovers_known_parameters(d, d_s, t_s):
    lags = np.arange(1, 201)
    odds = 0.1 * lags**-d / (1 + (lags / t_s) ** -d_s)
    odds[[40, 41, 150]] = 0, np.nan, 7  # unseen, undefined, and past the fitted lags
    found = fit(odds)
    assert [found.decay, found.inhibition_decay, found.inhibition_scale, found.r2] == pytest.approx(
        [d, d_s, t_s, 1], 1e-3
    )


def test_too_few_returns_give_no_fit():
    assert fit(np.array([0, 0.5, 0.1] + [0] * 97)) is None


def test_words_are_lower_cased_letters_with_inner_apostrophes():
    text = "'Tis Scrooge\u2019s door-nail, 42 o'clock; cafe\u0301 co\u00adoperate _हिन्दी_"
    assert list(words(text)) == ["tis", "scrooge's", "door", "nail", "o'clock", "café", "cooperate", "हिन्दी"]


@pytest.mark.parametrize("split", [words, symbols])
def test_a_long_text_is_not_cut_inside_a_word(split):
    assert list(split("abcdef ghijk\n" * 20_000)) == ["abcdef", "ghijk"] * 20_000
