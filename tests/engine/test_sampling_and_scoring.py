"""Faults that users of similar tools meet when answers are sampled and scored."""

import json
from pathlib import Path

import pytest
import torch
from tokenizers import processors
from transformers import AutoModelForCausalLM

from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config, ModelConfig, RolloutConfig
from ccrl_zoo.engine import decoding
from ccrl_zoo.engine.answering import Stopwatch
from ccrl_zoo.engine.generation import generate
from ccrl_zoo.engine.layers import decoder_layers
from ccrl_zoo.engine.packing import Example
from ccrl_zoo.engine.tuned import TunedPath
from ccrl_zoo.errors import UserError
from support import (
    BOS,
    EOS,
    WORDS,
    experience_and_gradient,
    outcome,
    plain_logp,
    save_tiny,
    stepper_for,
    tiny_model,
    tiny_overrides,
    tiny_tokenizer,
    train_tiny,
)

GOOD, BAD, DOT = (WORDS.index(word) for word in ("good", "bad", "."))


def with_generation_config(folder, **settings):
    (Path(folder) / "generation_config.json").write_text(json.dumps({"eos_token_id": EOS, **settings}))
    return folder


def force_answers(monkeypatch, answers):
    """Makes row i of the sampler say answers[i], with the model's own probabilities."""

    def forced(context, logits, uniforms, sampling):
        tokens = torch.tensor([[*answer, *[BAD] * 9][len(calls)] for answer in answers], device=logits.device)
        calls.append(tokens)
        return tokens, logits.float().log_softmax(-1).gather(1, tokens[:, None])[:, 0]

    calls = []
    monkeypatch.setattr(decoding, "draw", forced)


@pytest.mark.parametrize("architecture", ["llama", "bloom"])
def test_only_stop_ids_are_inherited_from_a_generation_config(architecture, tmp_path):
    clean, loaded = (save_tiny(tmp_path / name, tiny_model(architecture)) for name in ("clean", "loaded"))
    with_generation_config(
        loaded, top_k=1, temperature=0.1, repetition_penalty=5.0, suppress_tokens=[GOOD], min_new_tokens=5
    )
    runs = [train_tiny(folder, tmp_path / f"run{number}") for number, folder in enumerate((clean, loaded))]
    assert outcome(runs[0].path) == outcome(runs[1].path)
    assert any("good" in sample["text"] for sample in runs[1].samples)


def test_sampler_policy_and_reference_share_one_temperature(tmp_path):
    model = tiny_model()
    stepper = stepper_for(save_tiny(tmp_path, model), rollout={"temperature": 0.6})
    experience = stepper.experience(1, Stopwatch())
    rollout, expected = experience.rollout, torch.cat(plain_logp(model, experience.trained, 0.6))
    policy = torch.cat(stepper.learner.policy.logp(experience.trained))
    for logp in (rollout.old.logp[rollout.mask], rollout.reference_logp[rollout.mask], policy):
        torch.testing.assert_close(logp, expected, atol=2e-5, rtol=0, check_device=False)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("algo", ["ccrl", "grpo"])
def test_kl_is_zero_before_the_first_update(algo, precision, tiny, tmp_path):
    run = train_tiny({"name": tiny, "precision": precision}, tmp_path, algo, rollout={"temperature": 0.6})
    assert run.metrics[0]["kl"] == 0
    assert run.metrics[1]["kl"] != 0


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("rollout.top_k=5", "rollout.top_k"),
        ("+rollout.top_p=0.9", "rollout.top_p"),
        ("rollout.min_new_tokens=5", "rollout.min_new_tokens"),
        ("rollout.temperature=0", "rollout.temperature"),
        ("decoder=[inhibition]", "changes the sampled distribution"),
    ],
)
def test_what_would_split_the_distributions_is_refused(setting, named, tiny, cli, tmp_path):
    code, printed = cli(*tiny_overrides(tiny), setting)
    assert code == 1
    assert named in printed
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("pad", [{"pad_token": "<eos>"}, {}], ids=["pad is eos", "no pad token"])
def test_masks_come_from_lengths_and_any_stop_id_ends_an_answer(pad, tmp_path, monkeypatch):
    model = tiny_model()
    folder = with_generation_config(save_tiny(tmp_path, model, tiny_tokenizer(**pad)), eos_token_id=[EOS, DOT])
    stepper = stepper_for(
        folder, prompts=["the <eos> cat"], rollout={"completions": 4, "max_new_tokens": 4}, train={"kl": 0.0}
    )
    answers = [(EOS,), (GOOD, GOOD, EOS), (GOOD, DOT), (GOOD, BAD, GOOD, GOOD)]
    force_answers(monkeypatch, answers)
    experience, gradient = experience_and_gradient(stepper)

    assert experience.trained == [Example((5, EOS, 6), answer) for answer in answers]
    assert experience.rollout.mask.sum(1).tolist() == [1, 3, 2, 4]
    assert experience.rollout.rewards.tolist() == [[0, 0, 0, 0], [0, 0, 2, 0], [0, 1, 0, 0], [0, 0, 0, 3]]
    assert experience.figures["cut_off"] == 0.25
    # The stop tokens are trained on, and the one in the prompt is attended to
    totals = torch.stack([row.sum() for row in plain_logp(model, experience.trained)])
    (-(totals * totals.new_tensor([-2, 2 / 3, -2 / 3, 2])).mean()).backward()
    torch.testing.assert_close(gradient, {name: w.grad for name, w in model.named_parameters()}, atol=2e-5, rtol=1e-4)


def test_logits_far_from_zero_keep_their_precision_in_bf16(tmp_path):
    model = tiny_model("gpt2", tie_word_embeddings=False)
    with torch.no_grad():  # as in the real GPT-2, one large feature lowers every logit alike
        model.transformer.ln_f.weight[0], model.transformer.ln_f.bias[0], model.lm_head.weight[:, 0] = 0, 128, -1
    stepper = stepper_for(save_tiny(tmp_path, model), model={"precision": "bf16"}, rollout={"completions": 32})
    experience = stepper.experience(1, Stopwatch())
    rollout, expected = experience.rollout, torch.cat(plain_logp(model, experience.trained))
    for logp in (rollout.old.logp, rollout.reference_logp):
        assert (logp[rollout.mask] - expected).abs().mean() < 0.03


def test_gpt2_scores_an_answer_the_same_beside_a_longer_prompt(tmp_path):
    policy = stepper_for(save_tiny(tmp_path, tiny_model("gpt2")), "actde").learner.policy
    for weight in policy.heads.parameters():
        torch.nn.init.normal_(weight)
    example, longer = Example((5, 6), (7, 8, 9)), Example((2, 3, 4) * 9, (7, 8))
    ((_, alone),), ((rows, beside),) = (list(policy.read(batch, 3)) for batch in ([example], [longer, example]))
    assert alone.values.std() > 0.01
    torch.testing.assert_close(vars(beside[[rows.index(1)]]), vars(alone))


@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
def test_the_sampler_s_critics_are_the_trainer_s(architecture, tmp_path):
    stepper = stepper_for(save_tiny(tmp_path, tiny_model(architecture)), "actde")
    for weight in stepper.learner.policy.heads.parameters():
        torch.nn.init.normal_(weight)
    sampled = stepper.experience(1, Stopwatch()).rollout.old
    trained = experience_and_gradient(stepper)[0].rollout.old
    torch.testing.assert_close(vars(sampled), vars(trained), atol=2e-5, rtol=0)


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("architecture", ["gpt2", "bloom"])
def test_dropout_is_off_while_activation_checkpointing_is_on(architecture, rank, tmp_path, monkeypatch):
    rates = ("attn_pdrop", "resid_pdrop", "embd_pdrop", "attention_dropout", "hidden_dropout")
    model = tiny_model(architecture, **dict.fromkeys(rates, 0.5))
    folder = save_tiny(tmp_path, model)
    monkeypatch.setattr("peft.LoraConfig.__post_init__", _with_lora_dropout())
    settings = {"model": {"lora": {"rank": rank}}}
    stepper = stepper_for(folder, "ppo", train={"activation_checkpointing": True}, **settings)
    sampled = stepper.experience(1, Stopwatch()).rollout.old.logp

    calls = []
    with torch.nn.modules.module.register_module_forward_pre_hook(
        lambda module, _: calls.append(1) if type(module).__name__.endswith("MLP") and torch.is_grad_enabled() else None
    ):
        experience, gradient = experience_and_gradient(stepper)
    assert len(calls) == 2 * len(decoder_layers(model))  # each layer ran again for its backward pass
    torch.testing.assert_close(experience.rollout.old.logp, sampled, atol=2e-5, rtol=0)  # the first ratio is 1
    assert torch.equal(experience.rollout.old.logp, experience.rollout.reference_logp)
    torch.testing.assert_close(gradient, experience_and_gradient(stepper_for(folder, "ppo", **settings))[1])
    assert any(tensor.any() for name, tensor in gradient.items() if not name.startswith("heads"))


def _with_lora_dropout():
    import peft

    original = peft.LoraConfig.__post_init__

    def patched(config):
        config.lora_dropout = 0.5
        original(config)

    return patched


@pytest.mark.parametrize(
    ("adds_bos", "template", "expected"),
    [
        (True, None, (BOS, 5, 6)),
        (True, "{{ bos_token }} {{ messages[0].content }} and", (BOS, 5, 6, 11)),
        (True, "{{ messages[0].content }} and", (BOS, 5, 6, 11)),
        (False, "{{ bos_token }} {{ messages[0].content }}", (BOS, 5, 6)),
        (False, None, (5, 6)),
    ],
)
def test_exactly_one_bos_in_training_evaluation_and_generation(adds_bos, template, expected, tmp_path, monkeypatch):
    tokenizer = tiny_tokenizer(chat_template=template)
    if adds_bos:
        adding = processors.TemplateProcessing(single="<bos> $A", special_tokens=[("<bos>", BOS)])
        tokenizer.backend_tokenizer.post_processor = adding
    folder = save_tiny(tmp_path / "model", tokenizer=tokenizer)
    seen, sample = {}, TunedPath.sample

    def recording(path, requests, *others):
        seen.update({request.seed[1]: request.prompt for request in requests if len(request.seed) > 1})
        return sample(path, requests, *others)

    monkeypatch.setattr(TunedPath, "sample", recording)
    train_tiny(folder, tmp_path / "run", prompts=["the cat"])
    list(
        generate(
            Config(model=ModelConfig(folder), rollout=RolloutConfig(max_new_tokens=2)), [Prompt("the cat")], [(0, 0)]
        )
    )
    assert list(seen.values()) == [expected] * 3


def test_a_chat_goes_through_the_template_whole(tmp_path):
    template = "{% for message in messages %}{{ message.content }} . {% endfor %}"
    folder = save_tiny(tmp_path, tokenizer=tiny_tokenizer(chat_template=template))
    chat = Prompt("cat", messages=(("system", "sun"), ("user", "cat")))
    assert stepper_for(folder).answerer.codec.encode([chat], 1) == [(13, DOT, 6, DOT)]


def test_a_prompt_beyond_the_window_is_refused_by_name_before_weights_load(tmp_path, monkeypatch):
    folder = save_tiny(tmp_path / "model", tiny_model("gpt2", max_position_embeddings=12))
    train_tiny(folder, tmp_path / "fits", prompts=["the cat", "the red sun and the sea"])
    monkeypatch.delattr(AutoModelForCausalLM.__mro__[1], "from_pretrained")
    with pytest.raises(UserError, match=r"'the red sun and the red sea' has 7 tokens.*=6 .* the 12 "):
        train_tiny(folder, tmp_path / "run", prompts=["the cat", "the red sun and the red sea"])
    assert not (tmp_path / "run").exists()


def test_opponents_have_their_own_random_numbers_and_no_backward_pass(tiny):
    stepper = stepper_for(
        tiny, "ccrl", reward=lambda prompts, texts: [hash(text) % 997 for text in texts], prompts=["a"]
    )
    experience = stepper.experience(1, Stopwatch())
    assert (experience.figures["completions"], len(experience.trained)) == (8, 4)
    assert (experience.rollout.totals - experience.rollout.opponent_totals[:, 0]).abs().min() > 0.5


def test_greedy_baselines_are_decoded_once_a_prompt_outside_the_budget(tiny):
    scored = []
    stepper = stepper_for(tiny, "scst", reward=lambda prompts, texts: scored.extend(texts) or list(map(len, texts)))
    experience = stepper.experience(1, Stopwatch())
    assert (len(scored), experience.figures["completions"]) == (8 + 3, 8)
    model = AutoModelForCausalLM.from_pretrained(tiny)
    for example, baseline in zip(experience.trained, experience.rollout.greedy_scores, strict=True):
        greedy = model.generate(torch.tensor([example.prompt]), do_sample=False, max_new_tokens=10)[
            0, len(example.prompt) :
        ]
        assert baseline == len(tiny_tokenizer().decode(greedy, skip_special_tokens=True))
