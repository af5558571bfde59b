"""Expected updates on a three-armed bandit and a two-level tree. The figures were worked out apart from this code."""

import math

import pytest
from pytest import approx  # noqa: PT013

from ccrl_zoo.testing import Tree, bandit, expected_update
from ccrl_zoo_plugins.algos.a2c import A2C
from ccrl_zoo_plugins.algos.actde import ACTDE
from ccrl_zoo_plugins.algos.apa import APA
from ccrl_zoo_plugins.algos.ccrl import CCRL
from ccrl_zoo_plugins.algos.grpo import GRPO
from ccrl_zoo_plugins.algos.ppo import PPO
from ccrl_zoo_plugins.algos.rloo import RLOO
from ccrl_zoo_plugins.algos.scst import SCST

POLICY, REWARDS = (0.5, 0.3, 0.2), (1, 0, 2)
ASCENT = (0.05, -0.27, 0.22)
KL_OPTIMUM = (0.117310, 0.015876, 0.866813)
# One answer alone cannot be centred or whitened
RAW_A2C, RAW_PPO = A2C(centre=False), PPO(centre=False, whiten=False)


def close(expected):
    return approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("algo", "value", "variance"),
    [
        (CCRL(), 0, 0.6086),
        (CCRL(clones=3), 0, 0.406067),
        (CCRL(symmetric=True), 0, 0.3662),
        (RLOO(samples=2), 0, 0.3662),
        (CCRL(clones=3, symmetric=True), 0, 0.111833),
        (RLOO(samples=4), 0, 0.111833),
        (SCST(), 0, 0.3062),
        (RAW_A2C, 0.9, 0.3048),
        (RAW_A2C, 0, 0.8502),
        (RAW_PPO, 0.9, 0.3048),
        (RAW_PPO, 0, 0.8502),
    ],
)
def test_unbiased_algorithms_differ_only_in_variance(algo, value, variance):
    update = expected_update(algo, bandit(POLICY, REWARDS, value=value))
    assert update.mean == close(ASCENT)
    assert update.variance == close(variance)


def test_grpo_is_biased_by_its_division():
    update = expected_update(GRPO(samples=2), bandit(POLICY, REWARDS))
    assert update.mean == approx((0.035355, -0.148492, 0.113137), rel=2e-4)  # the figures leave out the 1e-4


@pytest.mark.parametrize("k", [2, 4])
def test_dr_grpo_is_the_ascent_shrunk(k):
    assert expected_update(GRPO(samples=k, dr=True), bandit(POLICY, REWARDS)).mean == close(
        [g * (k - 1) / k for g in ASCENT]
    )


def test_grpo_kl_loss_pulls_straight_towards_the_reference():
    update = expected_update(GRPO(samples=2), bandit(POLICY, (1, 1, 1)), kl=0.5)
    assert update.mean == close([0.5 * (1 / 3 - p) for p in POLICY])


def test_apa_regresses_on_the_tilted_start_policy():
    apa = APA(anchor=0.5, whiten=False, centre=False)
    assert expected_update(apa, bandit(POLICY, REWARDS)).mean == close((-0.136506, -0.975408, 1.111914))
    assert expected_update(apa, bandit(KL_OPTIMUM, REWARDS)).mean == approx((0, 0, 0), abs=1e-5)


def test_actde_stops_when_q_has_learned_the_rewards():
    actde = ACTDE(centre=False)
    update = expected_update(actde, bandit(POLICY, REWARDS, q_values=(0.5, 0.5, 1)))
    assert update.mean == close((0.10, -0.24, 0.14))
    assert update.q_values == close((0.5, -0.3, 0.4))  # 2 pi (r - Q)
    assert expected_update(actde, bandit(POLICY, REWARDS, q_values=REWARDS)).mean == close((0, 0, 0))


@pytest.mark.parametrize(("options", "push"), [({}, 0), ({"q_lam": 1}, 0.075)])
def test_actde_by_default_does_not_pay_for_going_on_where_v_lies_above_q(options, push):
    # Nothing is rewarded. The first choice goes on or stops; after it, V exceeds the mean Q by 0.3.
    policy, rewards = {(): (0.5, 0.5), (0,): (0.5, 0.5)}, {(0, 0): 0, (0, 1): 0, (1,): 0}
    tree = Tree(policy, rewards, values={(0,): 0.5}, q_values={(0,): (0.3, 0.1)})
    assert expected_update(ACTDE(centre=False, **options), tree).mean == close((push, -push, -0.025, 0.025))


@pytest.mark.parametrize("algo", [APA(whiten=False, centre=False), ACTDE(centre=False)])
def test_train_kl_is_ignored_where_there_is_no_kl_reward(algo):
    assert expected_update(algo, bandit(POLICY, REWARDS), kl=0.5) == expected_update(algo, bandit(POLICY, REWARDS))


@pytest.mark.parametrize("algo", [CCRL(), RLOO(), SCST(), RAW_A2C, RAW_PPO])
def test_kl_reward_moves_the_optimum(algo):
    assert expected_update(algo, bandit(POLICY, REWARDS), kl=0.5).mean == close((-0.034126, -0.243852, 0.277978))
    assert expected_update(algo, bandit(KL_OPTIMUM, REWARDS), kl=0.5).mean == approx((0, 0, 0), abs=1e-5)


@pytest.mark.parametrize(("first", "push"), [(0.61, 0), (0.59, 0.2419)])
def test_ppo_stops_at_the_edge_of_its_clip(first, push):
    update = expected_update(RAW_PPO, bandit((first, 1 - first), (1, 0), old=(0.5, 0.5), value=0.5))
    assert update.mean == close((push, -push))


@pytest.mark.parametrize(
    ("algo", "slope"),
    [(RAW_A2C, 1.0), (RAW_PPO, 0.1), (APA(whiten=False, centre=False), 1.0), (ACTDE(centre=False), 0.5)],
)
def test_critics_move_towards_the_mean_return(algo, slope):
    assert expected_update(algo, bandit(POLICY, REWARDS, value=0.4)).values == close([slope * (0.9 - 0.4)])


def test_a2c_entropy_bonus_follows_the_entropy_gradient():
    entropy = -sum(p * math.log(p) for p in POLICY)
    update = expected_update(A2C(entropy_weight=0.3, centre=False), bandit(POLICY, (0, 0, 0)))
    assert update.mean == close([-0.3 * p * (math.log(p) + entropy) for p in POLICY])


def test_centring_takes_away_the_offset_of_the_scores():
    plain, shifted = (expected_update(A2C(), bandit(POLICY, [r + c for r in REWARDS]), groups=3) for c in (0, 100))
    assert shifted.mean == close([g * 2 / 3 for g in ASCENT])
    assert shifted.variance == close(plain.variance)


@pytest.mark.parametrize(
    ("algo", "rate", "settled"), [(APA(anchor=1, whiten=False, centre=False), 1.0, 0.681700), (RAW_PPO, 2.0, 0.606776)]
)
def test_two_choices_settle_where_the_objective_says(algo, rate, settled):
    rewards = {(0, 0): 0, (0, 1): 2, (1, 0): 1, (1, 1): 1}
    gaps = [0.0, 0.0, 0.0]
    for _ in range(70):
        firsts = [1 / (1 + math.exp(-gap)) for gap in gaps]
        policy = {state: (p, 1 - p) for state, p in zip([(), (0,), (1,)], firsts, strict=True)}
        mean = expected_update(algo, Tree(policy, rewards), kl=1.0).mean
        gaps = [gap + rate * (mean[2 * i] - mean[2 * i + 1]) for i, gap in enumerate(gaps)]
    assert firsts[0] == close(settled)


def test_the_kit_refuses_a_tree_that_is_not_one():
    with pytest.raises(ValueError, match="add up to 1"):
        expected_update(CCRL(), bandit((0.5, 0.6), (0, 1)))
    with pytest.raises(ValueError, match="finished answers"):
        expected_update(CCRL(), bandit(POLICY, (0, 1)))
