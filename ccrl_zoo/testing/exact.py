"""An algorithm's expected update and its variance, found by enumerating every tuple of samples in float64."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ccrl_zoo.batches import Outputs
from ccrl_zoo.engine import assembly
from ccrl_zoo.plugin import Plugin

State = tuple[int, ...]
"""The choices made so far. The root is ()."""
MOST_TUPLES = 50_000


@dataclass(frozen=True)
class Tree:
    """A few choices in a row. A state that is not in `policy` ends the answer."""

    policy: Mapping[State, Sequence[float]]
    rewards: Mapping[State, float]
    """The score of each finished answer."""
    reference: Mapping[State, Sequence[float]] = field(default_factory=dict)
    """The start policy. Uniform where not given."""
    old: Mapping[State, Sequence[float]] = field(default_factory=dict)
    """The policy that sampled, as in a later epoch. `policy` where not given."""
    values: Mapping[State, float] = field(default_factory=dict)
    """The critic's V. Zero where not given."""
    q_values: Mapping[State, Sequence[float]] = field(default_factory=dict)


def bandit(
    policy: Sequence[float],
    rewards: Sequence[float],
    *,
    reference: Sequence[float] | None = None,
    old: Sequence[float] | None = None,
    value: float = 0.0,
    q_values: Sequence[float] | None = None,
) -> Tree:
    """A tree of one choice."""
    reference_of, old_of, q_of = ({} if row is None else {(): row} for row in (reference, old, q_values))
    scores = {(arm,): reward for arm, reward in enumerate(rewards)}
    return Tree({(): policy}, scores, reference_of, old_of, {(): value}, q_of)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Update:
    """Minus the gradient of the loss: the direction in which training moves."""

    mean: list[float]
    """In the logits, state by state in the order of `Tree.policy`."""
    variance: float
    """The trace of that direction's covariance."""
    values: list[float]
    """In each state's V."""
    q_values: list[float]
    """In Q, ordered like `mean`."""


def expected_update(algo: object, tree: Tree, *, kl: float = 0.0, groups: int = 1) -> Update:
    """The first update of a step with `groups` prompts. Raise `groups` for an algorithm that whitens or centres."""
    needs = assembly.needs_of(_fresh(algo))
    leaves = _Leaves(tree)
    count = needs.group * groups
    if len(tree.rewards) ** count > MOST_TUPLES:
        raise ValueError(f"{len(tree.rewards)} answers in tuples of {count} are more than {MOST_TUPLES:,} cases.")
    directions, chances = [], []
    for drawn in product(range(len(tree.rewards)), repeat=count):
        plugin, rows = _fresh(algo), torch.tensor(drawn)
        reference = leaves.reference_logp if needs.reads_reference(kl) else leaves.old.logp
        greedy = leaves.scores.new_full((groups,), leaves.greedy_score if needs.greedy else 0.0)
        sampled = assembly.Groups(leaves.mask[rows], leaves.scores[rows], leaves.old[rows], reference[rows], greedy)
        rollout = assembly.assemble(sampled, needs, kl)
        now = leaves.now[rows[assembly.trained_rows(needs, count)]]
        targets = assembly.targets_of(plugin, rollout)
        loss = assembly.loss_of(plugin, rollout, targets, now, torch.arange(len(now.logp)))
        gradients = torch.autograd.grad(-loss, leaves.parameters, retain_graph=True, materialize_grads=True)
        directions.append(torch.cat(gradients))
        chances.append(leaves.old.logp[rows].sum().exp())
    weights, all_directions = torch.stack(chances), torch.stack(directions)
    mean, values, q_values = (weights @ all_directions).split([len(each) for each in leaves.parameters])
    variance = weights @ (all_directions[:, : len(mean)] - mean).square().sum(1)
    return Update(mean.tolist(), float(variance), values.tolist(), q_values.tolist())


def _fresh(algo: object) -> Plugin:
    """A copy, so that what an algorithm remembers of one case cannot reach the next."""
    return Plugin("algo", type(algo).__name__, copy.deepcopy(algo))


class _Leaves:
    """Every possible answer as a row of the tensors that the engine would make."""

    def __init__(self, tree: Tree) -> None:
        _check(tree)
        self._tree = tree
        logits = self._flat(tree.policy).log().requires_grad_()
        values = _doubles([tree.values.get(state, 0.0) for state in tree.policy]).requires_grad_()
        zeros = {state: [0.0] * len(row) for state, row in tree.policy.items()}
        q_values = self._flat({**zeros, **tree.q_values}).requires_grad_()
        self.parameters = (logits, values, q_values)
        self.now = self._outputs(logits, values, q_values)
        self.old = self._outputs(self._flat({**tree.policy, **tree.old}).log(), values.detach(), q_values.detach())
        uniform = {state: [1 / len(row)] * len(row) for state, row in tree.policy.items()}
        self.reference_logp = self._along(self._flat({**uniform, **tree.reference}).log())
        self.mask = self._along(torch.ones_like(logits)).bool()
        self.scores = _doubles(list(tree.rewards.values()))
        state: State = ()
        while state in tree.policy:
            state = (*state, int(_doubles(tree.old.get(state, tree.policy[state])).argmax()))
        self.greedy_score = tree.rewards[state]

    def _flat(self, rows: Mapping[State, Sequence[float]]) -> Tensor:
        return _doubles([entry for state in self._tree.policy for entry in rows[state]])

    def _along(self, flat: Tensor) -> Tensor:
        """From one entry for each (state, choice) to [answers, longest answer]."""
        edges = [(*state, choice) for state, row in self._tree.policy.items() for choice in range(len(row))]
        paths = [[edges.index(leaf[: depth + 1]) for depth in range(len(leaf))] for leaf in self._tree.rewards]
        return pad_sequence([flat[path] for path in paths], True)

    def _outputs(self, logits: Tensor, values: Tensor, q_values: Tensor) -> Outputs:
        sizes = [len(row) for row in self._tree.policy.values()]
        logps = [row.log_softmax(0) for row in logits.split(sizes)]
        entropies = torch.stack([-(row.exp() * row).sum() for row in logps])
        by_choice = (column.repeat_interleave(torch.tensor(sizes)) for column in (values, entropies))
        value_of, entropy_of = map(self._along, by_choice)
        return Outputs(self._along(torch.cat(logps)), value_of, self._along(q_values), entropy_of)


def _check(tree: Tree) -> None:
    for state, row in (*tree.policy.items(), *tree.old.items(), *tree.reference.items()):
        if min(row) <= 0 or abs(sum(row) - 1) > 1e-5:
            raise ValueError(f"The probabilities at {state} must be positive and add up to 1, not {list(row)}.")
    ends = {(*state, choice) for state, row in tree.policy.items() for choice in range(len(row))} - set(tree.policy)
    if ends != set(tree.rewards):
        raise ValueError(f"rewards must have exactly the finished answers {sorted(ends)}.")


def _doubles(numbers: Sequence[float]) -> Tensor:
    return torch.tensor(numbers, dtype=torch.float64)
