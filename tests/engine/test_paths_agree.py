"""Both paths against a plain padded transformers forward pass."""

import itertools
import logging
import random
from collections import Counter

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from ccrl_zoo.engine import packing, probe
from ccrl_zoo.engine.drawing import Request, Sampling, draw
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.packing import Example, Pack, micro_batches
from ccrl_zoo.engine.plain import PlainPath
from ccrl_zoo.engine.tuned import TunedPath
from support import PLAIN, TUNED, experience_and_gradient, plain_logp, save_tiny, stepper_for, tiny_model, train_tiny

CASES = [*((name, TunedPath) for name in TUNED), *((name, PlainPath) for name in ("gpt2", *PLAIN))]


def some_examples():
    """Shared prompts, shared beginnings, equal answers, one-token rows, and rows longer than an attention piece."""
    chance = random.Random(0)

    def ids(count):
        return tuple(chance.randrange(16) for _ in range(count))

    short, long = ids(7), ids(packing.PIECE + 9)
    answers = [ids(12), (4, 5, 6), (4, 5, 6), (4, 5, 7, 8), (0,), ids(packing.PIECE + 20)]
    return [
        *(Example(short, a) for a in answers),
        Example(short[:3], ids(5)),
        Example(long, ids(6)),
        Example((3,), (0,)),
    ]


def gradient(model, logp):
    weights = torch.randn(len(logp), generator=torch.Generator().manual_seed(0))
    model.zero_grad()
    (logp.cpu() @ weights).backward()
    return [weight.grad for weight in model.parameters()]


@pytest.mark.parametrize(("architecture", "path"), CASES)
def test_log_probabilities_and_gradients_equal_a_padded_forward_pass(architecture, path):
    model, examples = tiny_model(architecture), some_examples()
    ours, theirs = path(model).read(examples, 0.7, entropy=False).logp, torch.cat(plain_logp(model, examples, 0.7))
    torch.testing.assert_close(ours, theirs, atol=2e-5, rtol=1e-5)
    torch.testing.assert_close(gradient(model, ours), gradient(model, theirs), atol=5e-4, rtol=1e-3)


@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
def test_entropy_and_its_gradient_are_exact(architecture):
    model, example = tiny_model(architecture), Example((3, 4, 5), (6, 7, 8))
    logits = model(torch.tensor([example.inputs], device=model.device)).logits[0, 2:] / 0.7
    theirs = torch.distributions.Categorical(logits=logits).entropy()
    ours = TunedPath(model).read([example], 0.7, entropy=True).entropy
    torch.testing.assert_close((ours, gradient(model, ours)), (theirs, gradient(model, theirs)), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize(("architecture", "changes"), [*((name, {}) for name in TUNED), ("llama", {"head_dim": 64})])
def test_bf16_stays_within_rounding_of_fp32(architecture, changes):
    model, examples = tiny_model(architecture, **changes), some_examples()
    exact = torch.cat(plain_logp(model, examples))
    exact_gradient = torch.cat([g.flatten() for g in gradient(model, exact)])
    rounded = TunedPath(model.bfloat16()).read(examples, 1.0, entropy=False).logp
    rounded_gradient = torch.cat([g.flatten() for g in gradient(model, rounded)]).float()
    assert (rounded - exact).abs().mean() < 0.03
    assert torch.cosine_similarity(rounded_gradient, exact_gradient, 0) > 0.99


@pytest.mark.parametrize(("architecture", "path"), CASES)
@torch.no_grad()
def test_the_sampler_sees_the_model_s_probabilities_however_rows_are_batched(architecture, path):
    model = tiny_model(architecture)
    prompts = [(3,), (3, 4, 5, 6, 7, 8, 9), (3, 4, 9), tuple(range(2, 16)) * 2]
    requests = [Request(prompt, (number,)) for number, prompt in enumerate(prompts * 3)]
    together, in_turns = (
        dict(path(model).sample(requests, Sampling(40, 0.7, (0,)), Heads(), rows)) for rows in (99, 5)
    )
    assert {len(completion.tokens) > 16 for completion in together.values()} == {True, False}
    for number, request in enumerate(requests):
        assert together[number].tokens == in_turns[number].tokens
        (expected,) = plain_logp(model, [Example(request.prompt, together[number].tokens)], 0.7)
        torch.testing.assert_close(
            torch.from_numpy(in_turns[number].figures[:, 0]), expected.cpu(), atol=3e-5, rtol=1e-5
        )


@pytest.mark.parametrize(("architecture", "path"), CASES)
@torch.no_grad()
def test_samples_follow_the_model_s_distribution(architecture, path):
    model, prompt, count = tiny_model(architecture), (3, 4, 5, 6, 7, 8), 2000
    pairs = list(itertools.product(range(16), repeat=2))
    chances = torch.stack(plain_logp(model, [Example(prompt, pair) for pair in pairs], 0.8)).sum(1).double().exp().cpu()
    requests = [Request(prompt, (number,)) for number in range(count)]
    seen = Counter(done.tokens for _, done in path(model).sample(requests, Sampling(2, 0.8, ()), Heads(), count))
    observed, common = torch.tensor([seen[pair] for pair in pairs]), chances * count >= 5
    observed, expected = (
        [*column[common].tolist(), float(column[~common].sum())] for column in (observed, chances * count)
    )
    assert chisquare(observed, expected, sum_check=False).pvalue > 0.001


def test_two_level_sampling_is_exact_across_blocks():
    chances = {3: 0.2, 255: 0.1, 256: 0.3, 600: 0.15, 699: 0.25}
    logits = torch.full((700,), -torch.inf)
    logits[list(chances)] = torch.tensor(list(chances.values())).log()
    # An even grid of random numbers gives each token exactly its share; the corners must still be valid tokens
    grid = (torch.arange(60) + 0.5) / 60
    uniforms = torch.cat([torch.cartesian_prod(grid, grid), torch.tensor([[0, 0], [1 - 2**-24] * 2, [-1, -1]])])
    tokens, logp = draw(torch.empty(0), logits.expand(len(uniforms), -1), uniforms, Sampling(1, 1.0, ()))
    assert {token: n / 3600 for token, n in Counter(tokens[:-3].tolist()).items()} == pytest.approx(chances, abs=0.004)
    assert tokens[-3:].tolist() == [3, 699, 256]
    torch.testing.assert_close(logp, logits[tokens])


@torch.no_grad()
def test_greedy_rows_equal_generate():
    model, prompt = tiny_model(), (3, 4, 5)
    expected = model.generate(
        torch.tensor([prompt], device=model.device), do_sample=False, max_new_tokens=20, eos_token_id=None
    )
    requests = [Request(prompt, (1,)), Request(prompt, None)]
    assert (
        list(dict(TunedPath(model).sample(requests, Sampling(20, 1.0, ()), Heads(), 9))[1].tokens)
        == expected[0, 3:].tolist()
    )


ids = st.lists(st.integers(0, 2), min_size=1, max_size=6).map(tuple)
batches = st.lists(st.builds(Example, ids, ids), min_size=1, max_size=8)


@given(batches, st.integers(1, 30))
def test_micro_batches_hold_every_row_once_within_the_budget(examples, budget):
    split = list(micro_batches(examples, budget, packed=True))
    assert sorted(row for batch in split for row in batch) == list(range(len(examples)))
    for batch in split:
        assert (
            len(batch) == 1
            or Pack([examples[row] for row in batch], torch.device("cpu")).tokens.numel() < budget + packing.ROW_BLOCK
        )


@pytest.fixture(scope="module")
def windowed():
    model = tiny_model("gemma3_text")
    return model, TunedPath(model)


@settings(max_examples=25)
@given(batches)
@torch.no_grad()
def test_any_packing_equals_padding(windowed, examples):
    model, path = windowed
    torch.testing.assert_close(
        path.read(examples, 1.0, False).logp, torch.cat(plain_logp(model, examples)), atol=2e-5, rtol=0
    )


def test_a_prompt_is_computed_once_for_all_its_answers():
    examples = [Example(tuple(range(56)), (first, 1, 2)) for first in range(4)]
    assert Pack(examples, torch.device("cpu")).tokens.numel() == 56 + 4 * 2


@pytest.mark.parametrize("architecture", TUNED)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_probe_accepts_what_the_tuned_path_can_serve(architecture, dtype):
    assert probe.obstacle(tiny_model(architecture).to(dtype)) is None


@pytest.mark.parametrize("architecture", ["qwen3", *PLAIN])
def test_every_architecture_gets_the_true_gradient_and_the_log_names_the_path(architecture, tmp_path, caplog):
    model = tiny_model(architecture)
    folder = save_tiny(tmp_path / "model", model)
    experience, ours = experience_and_gradient(stepper_for(folder, "rloo", train={"kl": 0.0}))
    scores = experience.rollout.scores.view(-1, 4)
    advantages = (scores - scores.mean(1, keepdim=True)).flatten() * 4 / 3
    (-(torch.stack([row.sum() for row in plain_logp(model, experience.trained)]) * advantages).mean()).backward()
    assert advantages.any()
    torch.testing.assert_close(ours, {name: w.grad for name, w in model.named_parameters()}, atol=2e-5, rtol=1e-3)

    with caplog.at_level(logging.INFO, "ccrl_zoo"):
        run = train_tiny(folder, tmp_path / "run", "ppo")
    path = "plain" if architecture in PLAIN else "tuned"
    assert f"Using the {path} path" in caplog.text
    assert f"path: {path}" in (run.path / "config.yaml").read_text()
