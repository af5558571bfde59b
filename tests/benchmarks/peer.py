"""Times TRL on a workload: `python peer.py WORKLOAD OUT.jsonl ['{"setting": value}']`."""

import json
import sys
import time
from pathlib import Path

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoTokenizer, TrainerCallback
from trl import GRPOConfig, GRPOTrainer, RLOOConfig, RLOOTrainer
from workloads import KL, LEARNING_RATE, SAMPLES, WORKLOADS

from ccrl_zoo.engine.hardware import has_native_bf16
from ccrl_zoo_plugins.rewards.toy import brevity

TRAINERS = {"rloo": (RLOOConfig, RLOOTrainer), "grpo": (GRPOConfig, GRPOTrainer)}
BEST = {"micro_batch": 4, "attention": "sdpa", "gradient_checkpointing": False, "bf16": False}
"""The fastest of the settings in docs/performance.md."""
WARM_UP_TOKENS = 8


def main(workload, out, changes):
    settings = BEST | changes
    micro_batch, attention = settings.pop("micro_batch"), settings.pop("attention")
    tokenizer = AutoTokenizer.from_pretrained(workload.model)
    texts = workload.prompt_texts() * 64
    prompts = [[{"role": "user", "content": text}] for text in texts] if tokenizer.chat_template else texts
    tokens = []

    def reward(prompts, completions, completion_ids, **_):
        tokens.append(sum(map(len, completion_ids)))
        return brevity(prompts, [each if isinstance(each, str) else each[0]["content"] for each in completions])

    class Clock(TrainerCallback):
        """On a CPU TRL compiles nothing, so a step with short answers is enough to warm it up."""

        def on_step_begin(self, args, state, control, **_):
            is_short = device.type == "cpu" and not state.global_step
            trainer.generation_config.max_new_tokens = WARM_UP_TOKENS if is_short else workload.new_tokens
            self.start = time.perf_counter()

        def on_step_end(self, args, state, control, **_):
            torch.get_device_module(device).synchronize()
            with out.open("a") as file:
                print(
                    json.dumps({"seconds": time.perf_counter() - self.start, "generated_tokens": tokens[-1]}), file=file
                )

    config_class, trainer_class = TRAINERS[workload.peer]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    dtype = torch.bfloat16 if has_native_bf16(device) else torch.float32
    config = config_class(
        output_dir=str(out.parent / "trl"),
        model_init_kwargs={"dtype": dtype, "attn_implementation": attention},
        per_device_train_batch_size=micro_batch,
        gradient_accumulation_steps=workload.completions // micro_batch,
        num_generations=SAMPLES,
        max_completion_length=workload.new_tokens,
        beta=KL,
        learning_rate=LEARNING_RATE,
        max_steps=1 + workload.steps,
        shuffle_dataset=False,
        use_cpu=device.type == "cpu",
        save_strategy="no",
        report_to="none",
        **settings,
    )
    lora = LoraConfig(r=workload.lora, lora_alpha=32, target_modules="all-linear") if workload.lora else None
    dataset = Dataset.from_dict({"prompt": prompts})
    trainer = trainer_class(workload.model, reward, config, dataset, callbacks=[Clock()], peft_config=lora)
    trainer.train()


if __name__ == "__main__":
    main(WORKLOADS[sys.argv[1]], Path(sys.argv[2]), json.loads(sys.argv[3]) if sys.argv[3:] else {})
