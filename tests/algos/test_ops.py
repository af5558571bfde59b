import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo import ops

numbers = st.floats(-5, 5)
answers = st.lists(st.lists(st.tuples(numbers, numbers), min_size=1, max_size=9), min_size=1, max_size=4)


def padded(rows):
    return torch.nn.utils.rnn.pad_sequence([torch.tensor(row, dtype=torch.float64) for row in rows], batch_first=True)


@given(answers, st.floats(0, 1), st.floats(0, 1))
def test_gae_equals_its_definition(rows, gamma, lam):
    rewards, values = padded(rows).unbind(-1)
    advantages, returns = ops.gae(rewards, values, gamma, lam)
    for number, row in enumerate(rows):
        errors = [r + gamma * after - v for (r, v), (_, after) in zip(row, [*row[1:], (0, 0)], strict=True)]
        expected = [sum((gamma * lam) ** j * d for j, d in enumerate(errors[t:])) for t in range(len(row))]
        padding = [0] * (rewards.shape[1] - len(row))
        assert advantages[number].tolist() == pytest.approx(expected + padding, abs=1e-9)
        assert returns[number].tolist() == pytest.approx(
            [a + v for a, (_, v) in zip(expected, row, strict=True)] + padding, abs=1e-9
        )


def test_whitening_ignores_padding_and_survives_one_token():
    mask = torch.tensor([[True, True, False]])
    assert ops.whiten(torch.tensor([[1.0, 3.0, 99.0]]), mask)[0].tolist() == pytest.approx([-1, 1, 0])
    assert ops.whiten(torch.tensor([[7.0]]), mask[:, :1]).tolist() == [[0]]


def test_centring_changes_only_each_last_token():
    mask = torch.tensor([[True, True], [True, False]])
    assert ops.centred(torch.tensor([[1.0, 5.0], [2.0, 0.0]]), mask).tolist() == [[1, 1], [-2, 0]]


def test_value_clipping_takes_the_worse_error():
    values, old, returns = torch.tensor([1.0, 1.0]), torch.zeros(2), torch.tensor([1.0, -1.0])
    assert ops.clipped_value_loss(values, old, returns, 0.2).tolist() == pytest.approx([0.32, 2.0])
