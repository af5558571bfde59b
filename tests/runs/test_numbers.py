"""Numbers and memory: edge cases, broken rewards, small updates and large vocabularies."""

import math
from dataclasses import dataclass

import pytest
import torch
from safetensors.torch import load_file
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoModelForCausalLM, LlamaConfig

from ccrl_zoo.batches import Needs
from ccrl_zoo.config import Config
from ccrl_zoo.engine import hardware
from ccrl_zoo.engine.budget import Estimate, Shape
from ccrl_zoo.engine.packing import Example, micro_batches
from ccrl_zoo.errors import UserError
from support import (
    ALGOS,
    DEVICE,
    experience_and_gradient,
    goodness,
    outcome,
    plain_logp,
    save_tiny,
    stepper_for,
    tiny_model,
    train_tiny,
)


@pytest.mark.parametrize("algo", ALGOS)
def test_one_token_and_equal_rewards_give_finite_results(algo, tiny, tmp_path):
    smallest = {"ccrl": 2, "rloo": 4, "grpo": 4}.get(algo, 1)
    rollout = {"completions": smallest, "max_new_tokens": 1}
    run = train_tiny(
        tiny, tmp_path, algo, lambda prompts, texts: [1.0] * len(texts), rollout=rollout, eval={"samples": 0}
    )
    assert all(math.isfinite(value) for step in run.metrics for value in step.values() if value is not None)
    assert all(weight.isfinite().all() for weight in load_file(run.model_dir / "model.safetensors").values())


@dataclass
class Unreliable:
    """Goes wrong at its third call while `fault` is set."""

    def __post_init__(self):
        self.fault, self.calls = None, 0

    def score(self, prompts, texts):
        self.calls += 1
        if self.fault is None or self.calls < 3:
            return goodness(prompts, texts)
        self.first = getattr(self, "first", texts[0])
        return self.fault(texts)


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (lambda texts: [math.nan] * len(texts), "nan"),
        (lambda texts: [math.inf] * len(texts), "inf"),
        (lambda texts: [None] * len(texts), "None"),
        (lambda texts: [1e300] * len(texts), "1e+300"),
        (lambda texts: [0.0], "1 scores for 8 texts"),
        (lambda texts: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_broken_reward_stops_before_the_update_and_the_run_can_go_on(fault, named, tiny, tmp_path):
    settings = {"train": {"steps": 4}, "eval": {"samples": 0}, "checkpoint": {"every": 1}}
    reward = Unreliable()
    reward.fault = fault
    with pytest.raises(UserError) as raised:
        train_tiny(tiny, tmp_path / "run", reward=reward, **settings)
    assert all(part in str(raised.value) for part in ("reward 'unreliable'", named, repr(reward.first)))
    assert [folder.name for folder in (tmp_path / "run" / "checkpoints").iterdir()] == ["step-00000002"]
    train_tiny(tiny, reward=Unreliable(), resume=tmp_path / "run", **settings)
    assert outcome(tmp_path / "run") == outcome(
        train_tiny(tiny, tmp_path / "whole", reward=Unreliable(), **settings).path
    )


class NotANumber:
    def needs(self):
        return Needs()

    def targets(self):
        return {}

    def loss(self, now):
        return now.logp * math.nan


def test_a_gradient_that_is_not_finite_changes_no_weight(tiny):
    stepper = stepper_for(tiny, NotANumber())
    before = {name: tensor.clone() for name, tensor in stepper.learner.weights.state_dict().items()}
    with pytest.raises(UserError, match="not finite at step 1"):
        stepper.step(1)
    torch.testing.assert_close(stepper.learner.weights.state_dict(), before, atol=0, rtol=0)


def test_tiny_updates_to_a_bf16_checkpoint_reach_the_export(tmp_path):
    start = tiny_model().bfloat16()
    model = {"name": save_tiny(tmp_path / "model", start), "precision": "bf16"}
    run = train_tiny(model, tmp_path / "run", "a2c", train={"steps": 1, "lr": 1e-6})
    trained = AutoModelForCausalLM.from_pretrained(run.model_dir)
    change = (trained.lm_head.weight - start.lm_head.weight.float().cpu()).abs()
    assert trained.dtype == torch.float32
    assert change.median().item() == pytest.approx(1e-6, rel=0.05)  # Adam's first step is the learning rate
    stored = load_file(run.path / "checkpoints" / "step-00000001" / "tensors.safetensors")
    assert {tensor.dtype for name, tensor in stored.items() if name != "updates"} == {torch.float32}


def test_updates_equal_torch_s_adamw_with_clipping_warm_up_and_decay(tmp_path):
    model = tiny_model()
    schedule = {"lr": 1e-3, "warmup": 2, "decay": {"start": 4, "steps": 2, "to": 0.2}}
    stepper = stepper_for(save_tiny(tmp_path, model), train={**schedule, "max_grad_norm": 0.5, "kl": 0.0})
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.5, 0.999), weight_decay=0)
    for step, rate in enumerate([1e-3 / 3, 2e-3 / 3, 1e-3, 1e-3, 6e-4, 2e-4, 2e-4], start=1):
        gradient = experience_and_gradient(stepper, step)[1]
        for name, weight in model.named_parameters():
            weight.grad = gradient[name].clone()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
        assert stepper.learner.weights.update(step) == pytest.approx(norm.item(), rel=1e-5)
    torch.testing.assert_close(stepper.learner.weights.policy_masters(), dict(model.named_parameters()))


class Largest(TorchDispatchMode):
    elements = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.elements = max(self.elements, result.numel())
        return result


@pytest.mark.skipif(DEVICE.type != "cpu", reason="a GPU has room for them")
def test_a_large_vocabulary_never_makes_logits_for_the_whole_batch(tmp_path):
    model = tiny_model(vocab_size=150_000, hidden_size=8, num_hidden_layers=1)
    stepper = stepper_for(save_tiny(tmp_path, model), "actde", rollout={"completions": 16, "max_new_tokens": 256})
    examples = [Example((3, 4), tuple(range(row, row + 256))) for row in range(16)]
    with Largest() as largest:
        for _, outputs in stepper.learner.policy.read(examples, 256):
            stepper.learner.weights.backward((outputs.logp + outputs.q_values).sum())
    assert largest.elements <= 16 * 256 * 150_000 / 3


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.02)])
def test_micro_batch_size_does_not_change_the_gradient(precision, error, tiny):
    def gradient(tokens):
        settings = {"model": {"precision": precision}, "train": {"micro_batch_tokens": tokens}}
        found = experience_and_gradient(stepper_for(tiny, "ppo", rollout={"completions": 100}, **settings))[1]
        return torch.cat([tensor.flatten().float() for tensor in found.values()])

    whole = gradient(10_000)
    assert (gradient(1) - whole).norm() < error * whole.norm()


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_lora_trains_adapters_against_the_base_and_exports_them_merged(architecture, tmp_path):
    base = tiny_model(architecture)
    model = {"name": save_tiny(tmp_path / "base", base), "lora": {"rank": 2}, "precision": "fp32"}
    stepper = stepper_for(model["name"], model=model, train={"lr": 1e-2}, rollout={"completions": 32})
    for step in (1, 2):
        stepper.step(step)
    (tmp_path / "run").mkdir()
    stepper.learner.export(tmp_path / "run", stepper.learner.weights.policy_masters())
    examples = [Example((5, 6), (3, 3, 7, 0))]
    policy, reference = stepper.learner.policy.logp(examples), stepper.learner.reference.logp(examples)
    assert all("lora_" in name for name in stepper.learner.weights.policy_masters())
    assert (policy[0] - reference[0]).abs().max() > 0.1
    torch.testing.assert_close(reference, plain_logp(base, examples), check_device=False)
    for folder in ("model", "adapter"):
        exported = AutoModelForCausalLM.from_pretrained(tmp_path / "run" / folder)
        torch.testing.assert_close(policy, plain_logp(exported, examples), atol=1e-4, rtol=0)


def test_a_long_prompt_is_read_once_for_all_its_answers():
    smollm = Shape(135_000_000, 300_000, layers=30, width=576, heads=9, cache_width=384, vocabulary=49_152)
    budget = Estimate(smollm, torch.device("cpu"), torch.bfloat16, 16e9, length=1128).plan(Config(), training=True)
    examples = [Example((3,) * 1000, (first,) * 128) for first in range(4)]
    assert list(micro_batches(examples, budget.batch_tokens, packed=True)) == [[0, 1, 2, 3]]


def test_a_hopeless_run_is_refused_with_what_would_fit(tmp_path, monkeypatch):
    folder = save_tiny(tmp_path / "model")
    LlamaConfig().save_pretrained(folder)  # the shape of Llama-2-7b, with no weights to load
    monkeypatch.setattr(hardware, "total_memory", lambda device: 32e9)  # a CPU holds its 13.5 GB twice
    with pytest.raises(UserError, match=r"needs about 1\d\d\.\d GB.* 32\.0 GB.*\n.*fit with model.lora.rank=16"):
        train_tiny({"name": folder, "precision": "bf16"}, tmp_path / "run")
    monkeypatch.setattr(hardware, "total_memory", lambda device: 8e9)
    with pytest.raises(UserError, match="billion parameters"):
        train_tiny({"name": folder, "precision": "bf16"}, tmp_path / "run")
