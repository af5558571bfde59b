"""RLOO's and GRPO's gradients against TRL's, on the same batch. Needs the `bench` extra."""

import pytest
import torch

from ccrl_zoo_plugins.algos.grpo import GRPO
from ccrl_zoo_plugins.algos.rloo import RLOO
from support import WORDS, experience_and_gradient, save_tiny, stepper_for, tiny_model, tiny_tokenizer

trl = pytest.importorskip("trl")
datasets = pytest.importorskip("datasets")

KL, TOKENS = 0.3, 10


def lengths(prompts, texts):
    return [len(text) / 10 for text in texts]


@pytest.mark.parametrize(
    ("algo", "name", "options", "scale"),
    [
        (RLOO(), "RLOO", {}, 1),
        # TRL's constant normaliser also divides by the token limit
        (GRPO(), "GRPO", {"loss_type": "dr_grpo", "scale_rewards": "group", "use_bias_correction_kl": False}, TOKENS),
        (
            GRPO(dr=True),
            "GRPO",
            {"loss_type": "dr_grpo", "scale_rewards": "none", "use_bias_correction_kl": False},
            TOKENS,
        ),
    ],
    ids=["rloo", "grpo", "dr-grpo"],
)
def test_gradients_match(algo, name, options, scale, tmp_path):
    folder = save_tiny(tmp_path / "model", tiny_model(), tiny_tokenizer(pad_token="<eos>"))
    stepper = stepper_for(folder, algo, lengths, train={"kl": KL, "lr": 1e-2})
    stepper.step(1)  # away from the reference, so that the KL terms count
    experience, ours = experience_and_gradient(stepper, 2)
    assert (experience.rollout.old.logp - experience.rollout.reference_logp).abs().max() > 0.1

    config = getattr(trl, f"{name}Config")(
        output_dir=tmp_path / "trl",
        per_device_train_batch_size=8,
        num_generations=4,
        max_completion_length=TOKENS,
        beta=KL,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        report_to="none",
        **options,
    )
    rows = [{"prompt": " ".join(WORDS[token] for token in example.prompt)} for example in experience.trained]
    trainer = getattr(trl, f"{name}Trainer")(
        folder,
        lambda prompts, completions, **_: lengths(prompts, completions),
        config,
        datasets.Dataset.from_list(rows),
    )
    trainer.model.load_state_dict(stepper.learner.weights.policy_masters())
    answers = [torch.tensor(example.answer) for example in experience.trained]
    padded = torch.nn.utils.rnn.pad_sequence(answers, batch_first=True)
    trainer.model.generate = lambda input_ids, **_: torch.cat([input_ids, padded], 1)
    trainer.model.train()
    trainer.current_gradient_accumulation_steps = 1
    (scale * trainer.compute_loss(trainer.model, trainer._generate_and_score_completions(rows))).backward()
    theirs = {name: weight.grad for name, weight in trainer.model.named_parameters()}
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)
