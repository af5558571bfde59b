import math
from collections import Counter
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.answers import Answer
from ccrl_zoo.errors import UserError
from ccrl_zoo.reward_model.agreement import agreement
from ccrl_zoo.reward_model.fitting import batches, pair_loss
from ccrl_zoo.reward_model.pairs import Group, Part, Rated, extremes, split


def rated(prompt, concept=None, **scores):
    return [Rated(Answer(prompt, text, concept), score) for text, score in scores.items()]


def many(prompt, count, concept=None):
    return rated(prompt, concept, **{f"{prompt} {number}": number for number in range(count)})


def named(pairs):
    return {good.answer.text + bad.answer.text for good, bad in pairs}


def test_pairs_are_the_top_k_against_the_bottom_k_within_each_prompt():
    answers = rated("one", a=3, b=9, c=1, d=5, e=7) + rated("two", v=-4, w=20, x=0, y=-9, z=30)
    training = split(answers, k=2, holdout=0, unseen_concept=None, seed=0).training
    assert named(training.pairs()) == {"ba", "bc", "ea", "ec", "zv", "zy", "wv", "wy"}


def test_equal_scores_make_no_pair():
    assert named(extremes(rated("p", a=2, b=1, c=1, d=0), 2).pairs()) == {"ac", "ad", "bd"}


def test_no_answer_is_both_chosen_and_rejected_when_k_is_too_large():
    assert named(extremes(rated("p", a=3, b=2, c=1), 20).pairs()) == {"ac"}


def test_the_papers_sizes_give_400_pairs_a_prompt_and_a_test_set_of_the_same_share():
    parts = split(many("p", 300) + many("q", 300, "left out"), 20, 0.2, "left out", seed=0)
    assert [len(part.answers) for part in vars(parts).values()] == [240, 60, 300]
    assert [len(list(part.pairs())) for part in vars(parts).values()] == [20 * 20, 5 * 5, 25 * 25]


def test_prompts_with_two_answers_are_held_out_whole():
    parts = split([each for number in range(50) for each in many(f"p{number}", 2)], 1, 0.2, None, seed=0)
    assert [len(list(part.pairs())) for part in (parts.training, parts.held_out)] == [40, 10]


@given(st.lists(st.tuples(st.sampled_from("pqr"), st.integers(0, 30), st.booleans()), max_size=90), st.integers(0, 9))
def test_no_text_is_both_trained_on_and_tested(rows, seed):
    repeated = [Rated(Answer(p, f" TEXT  {n}" if loud else f"text {n}", p), n) for p, n, loud in rows]
    parts = split(many("p", 20, "p") + many("r", 2, "r") + repeated, 3, 0.3, "r", seed)
    trained, held_out, unseen = (
        {tuple(a.answer.text.lower().split()) for a in p.answers} for p in vars(parts).values()
    )
    assert not trained & (held_out | unseen)
    assert len(trained | held_out | unseen) == 22 + len({number for _, number, _ in rows})
    assert all(each.answer.concept != "r" for each in parts.training.answers)


def test_data_without_a_pair_or_with_an_unknown_concept_is_refused():
    with pytest.raises(UserError, match="no pairs"):
        split(rated("p", a=1, b=1) + rated("q", c=2), 2, 0, None, 0)
    with pytest.raises(UserError, match="Did you mean 'inflation'"):
        split(many("p", 9, "inflation"), 2, 0, "inflaton", 0)


def test_the_loss_is_equation_6_over_each_prompts_own_pairs():
    first, second = extremes(rated("p", a=2, b=1, c=1, d=0), 2), extremes(rated("q", x=1, y=0), 1)
    scores = torch.tensor([math.log(3), math.log(2), 0, math.log(4), 100, 100], requires_grad=True)
    loss = pair_loss(scores, [first, second])
    # sigmoid(log u - log v) is u / (u + v). The pairs are ac, ad, bd and xy; bc is a tie.
    assert loss.item() == pytest.approx(-math.log(3 / 4 * 3 / 7 * 2 / 6 * 1 / 2) / 4)
    slopes = [-1 / 4 - 4 / 7, -4 / 6, 1 / 4, 4 / 7 + 4 / 6, -1 / 2, 1 / 2]
    assert torch.autograd.grad(loss, scores)[0].tolist() == pytest.approx([slope / 4 for slope in slopes])


def test_a_large_wrong_margin_gives_a_finite_loss():
    assert pair_loss(torch.tensor([-500.0, 500.0]), [extremes(many("p", 2), 1)]).item() == 1000


@given(st.lists(st.integers(1, 25), min_size=1, max_size=5), st.integers(2, 60))
def test_an_epoch_encodes_each_answer_once_in_batches_of_the_given_size(ks, size):
    groups = [extremes(many(f"p{number}", 60), k) for number, k in enumerate(ks)]
    epoch = [[each for block in batch for each in block.members] for batch in batches(groups, size, Random(0))]
    assert Counter(each for batch in epoch for each in batch) == Counter(each for g in groups for each in g.members)
    assert max(map(len, epoch)) <= size


def test_a_batch_of_2k_holds_every_pair_and_smaller_ones_reach_them_all_in_time():
    group, random = extremes(many("p", 20), 6), Random(0)
    [[whole]] = batches([group], 12, random)
    dealt = {pair for _ in range(40) for [block] in batches([group], 4, random) for pair in block.pairs()}
    assert set(whole.pairs()) == dealt == set(group.pairs())


def test_agreement_has_the_values_worked_out_by_hand():
    a, b, c, d = answers = rated("p", a=1, b=2) + rated("q", c=3, d=6)
    found = agreement(Part(answers, [Group([b], [a]), Group([d], [c])]), {a: 1, b: 0, c: 2, d: 5})
    assert (found.answers, found.pairs, found.accuracy) == (4, 2, 0.5)
    assert found.pearson == pytest.approx(13 / 14)  # Deviations -2 -1 0 3 against -1 -2 0 3.
    assert found.spearman == pytest.approx(1 - 6 * 2 / (4 * 15))
    assert found.pearson_within_prompts == pytest.approx(4 / 5)  # -.5 .5 -1.5 1.5 against .5 -.5 -1.5 1.5.


def test_a_model_that_gives_all_one_score_orders_no_pair_and_has_no_correlation():
    answers = many("p", 4)
    found = agreement(Part(answers, [extremes(answers, 2)]), dict.fromkeys(answers, 0.0))
    assert (found.accuracy, found.pearson, found.spearman) == (0, None, None)
