import pytest
from zoo_example import Openings, Reinforce, ShortWords

from ccrl_zoo.testing import bandit, check_algorithm, expected_update

ARMS = bandit(policy=(0.5, 0.3, 0.2), rewards=(1, 0, 2))


@pytest.mark.parametrize(("baseline", "variance"), [(0.0, 0.8502), (0.9, 0.3048)])
def test_the_baseline_changes_the_variance_but_not_the_mean(baseline, variance):
    algo = Reinforce()
    algo.baseline = baseline
    update = expected_update(algo, ARMS)
    assert update.mean == pytest.approx([0.05, -0.27, 0.22])  # pi * (r - pi.r)
    assert update.variance == pytest.approx(variance)


def test_it_keeps_the_engine_s_contract():
    check_algorithm(Reinforce())


def test_the_reward_and_the_metric():
    assert ShortWords().score(["a long sentence here", ""]) == [0.75, 0]
    assert Openings().measure({"prompt": ["So it is", "So it was"]}) == {"openings": 0.5}
