import numpy as np
import pytest

from ccrl_zoo.memory import BaseLevel, DeclarativeMemory
from ccrl_zoo.memory.recall import RankCurve, free_recall, rank_curves


def curves(scale):
    return rank_curves(free_recall(BaseLevel(inhibition_scale=scale), 1000, runs=200), 10, {100, 1000})


def test_without_inhibition_one_chunk_takes_all():
    assert [curve.shares[0] for curve in curves(0)] == pytest.approx([0.93, 0.99], abs=0.015)


@pytest.mark.parametrize(
    ("scale", "top_shares", "slopes"), [(5, [0.185, 0.28], [-0.63, -1.52]), (10, [0.15, 0.16], [-0.37, -0.53])]
)
def test_inhibition_prevents_collapse_and_ranks_fall_exponentially(scale, top_shares, slopes):
    found = curves(scale)
    fits = [curve.fits() for curve in found]
    assert [curve.shares[0] for curve in found] == pytest.approx(top_shares, abs=0.01)
    assert [each["power_slope"] for each in fits] == pytest.approx(slopes, abs=0.04)
    assert all(each["exponential_r2"] > 0.92 > each["power_r2"] for each in fits)


@pytest.mark.parametrize("decay", [0, 0.05, 0.5, 3])
def test_it_retrieves_what_the_exact_memory_does(decay):
    base_level = BaseLevel(decay, inhibition_scale=5)
    memory = DeclarativeMemory(base_level, seed=3)
    for _ in range(10):
        for chunk in range(6):
            memory.learn({"chunk": chunk})
        memory.advance(10)
    for winners in free_recall(base_level, 500, chunks=6, seed=3):
        assert memory.retrieve() == {"chunk": winners[0]}
        memory.advance()


def test_each_fit_is_perfect_on_its_own_law():
    ranks = np.arange(1.0, 11)
    power, exponential = RankCurve(1, ranks**-2).fits(), RankCurve(1, np.exp(-0.3 * ranks)).fits()
    assert (power["power_slope"], power["power_r2"]) == pytest.approx((-2, 1))
    assert (exponential["exponential_slope"], exponential["exponential_r2"]) == pytest.approx((-0.3, 1))


@pytest.mark.parametrize("shares", [[1, 0], [0.5, 0.5]])
def test_a_collapsed_or_level_curve_has_no_fit(shares):
    assert set(RankCurve(2, np.array(shares)).fits().values()) == {None}
