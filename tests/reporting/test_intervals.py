import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ccrl_zoo.reporting.statistics import difference, estimate, samples_of, winner

VALUES = st.lists(st.integers(-1000, 1000).map(lambda n: n / 8), min_size=2, max_size=9, unique=True)
TRIALS = 20_000  # a share of 95% then has a standard error of 0.15%


def seeds(*values, start=0):
    return dict(enumerate(values, start))


def covers(found, truth):
    return abs(found.mean - truth) <= found.margin


def test_an_interval_equals_the_one_worked_from_a_t_table():
    # 1, 2, 6: mean 3, variance 7, and t is 4.303 at two degrees of freedom
    assert estimate([1, 2, 6]).bounds == pytest.approx((3 - 6.573, 3 + 6.573), abs=1e-3)


def test_students_sleep_data_give_the_published_paired_and_welch_intervals():
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    assert difference(seeds(*first), seeds(*second)).bounds == pytest.approx((-2.4598858, -0.7001142))
    assert difference(seeds(*first), seeds(*second, start=10)).bounds == pytest.approx((-3.3654832, 0.2054832))


def test_pairs_go_by_seed_and_not_by_position():
    assert difference({0: 11, 1: 21, 2: 31}, {2: 30, 1: 20, 0: 10}).bounds == (1, 1)


@given(VALUES, VALUES)
def test_an_unpaired_difference_equals_scipys_welch_interval(first, second):
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert difference(seeds(*first), seeds(*second, start=100)).bounds == pytest.approx(expected, abs=1e-6)


def test_one_value_gives_no_interval_and_so_no_verdict():
    for found in (estimate([5.0]), difference({0: 9.0}, {0: 1.0}), difference({0: 9.0}, seeds(1.0, 2.0))):
        assert (found.margin, found.sign) == (None, 0)


@pytest.mark.parametrize("count", [2, 3, 10])
def test_intervals_cover_the_truth_95_times_in_100(count):
    random = np.random.default_rng(count)
    before = random.normal(70, 5, (TRIALS, count))
    after = before + random.normal(0.5, 1, before.shape)
    means = [covers(estimate(row), 70) for row in before.tolist()]
    changes = [covers(difference(seeds(*a), seeds(*b)), 0.5) for a, b in zip(after, before, strict=True)]
    assert (np.mean(means), np.mean(changes)) == pytest.approx((0.95, 0.95), abs=0.01)


@pytest.mark.parametrize("rows", [2, 6])
def test_equal_algorithms_seldom_get_a_winner(rows):
    trials = np.random.default_rng(rows).normal(size=(TRIALS // 5, rows, 3)).tolist()
    assert np.mean([winner([seeds(*row) for row in trial], 1) is not None for trial in trials]) < 0.06


def test_a_winner_must_beat_every_other_row_in_the_columns_direction():
    low, high, noisy = seeds(1.0, 1.1, 0.9), seeds(5.0, 5.2, 4.9), seeds(9.0, 0.0, 3.0)
    assert winner([low, {}, high], 1) == 2
    assert winner([low, {}, high], -1) == 0
    assert winner([low, high], 0) is None
    assert winner([low, high, noisy], 1) is None
    assert winner([high, high], 1) is None
    assert winner([high], 1) is None


def test_only_finite_numbers_are_scores():
    rows = {0: {"a": 1, "b": None, "c": "text"}, 1: {"a": float("nan"), "b": 2.0}}
    assert samples_of(rows) == {"a": {0: 1.0}, "b": {1: 2.0}}
