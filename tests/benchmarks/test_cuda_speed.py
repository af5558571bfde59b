"""Training beside TRL on a GPU, with random weights, so that every answer has the full length: `make bench-cuda`."""

import gc
import json
from statistics import median

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast
from workloads import KL, LEARNING_RATE, Workload

from support import save_tiny, stepper_for

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU, and --cuda")
SIZES = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
SHAPES = {  # Llamas with the sizes of Qwen2.5-0.5B and Llama-2-7b, each with its LoRA rank
    "0.5b": ((151_936, 896, 4864, 24, 14), {"num_key_value_heads": 2, "tie_word_embeddings": True}, 0),
    "7b": ((32_000, 4096, 11_008, 32, 32), {}, 16),
}
PEER_MICRO_BATCHES = {"0.5b": 32, "7b": 16}  # the largest that fit in 80 GB
STEPS = 4


def random_workload(name, folder):
    sizes, others, lora = SHAPES[name]
    config = AutoConfig.for_model("llama", **dict(zip(SIZES, sizes, strict=True)), **others, eos_token_id=0)
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    core = Tokenizer(models.WordLevel({f"w{number}": number for number in range(sizes[0])}, unk_token="w3"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    save_tiny(folder, model, PreTrainedTokenizerFast(tokenizer_object=core, eos_token="w0"))
    return Workload(model=str(folder), lora=lora, prompts="numbered", steps=STEPS)


def letters(prompts, texts):
    return [len(text) / 100 for text in texts]


def ours(workload, compiled):
    stepper = stepper_for(
        workload.model,
        workload.algo,
        letters,
        workload.prompt_texts(),
        model={"precision": "auto", "compile": compiled, "lora": {"rank": workload.lora}},
        train={"lr": LEARNING_RATE, "kl": KL},
        rollout={"completions": workload.completions, "max_new_tokens": workload.new_tokens},
    )
    return [stepper.step(step) for step in range(1, 2 + workload.steps)]


def theirs(workload, log, settings):
    pytest.importorskip("peer").main(workload, log, settings)
    return [json.loads(line) for line in log.read_text().splitlines()]


def timed(contender, *arguments):
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    first, *steps = contender(*arguments)
    return {
        "tokens_per_second": round(median(step["generated_tokens"] / step["seconds"] for step in steps)),
        "seconds_of_first_step": round(first["seconds"], 1),
        "peak_gb": round(torch.cuda.max_memory_allocated() / 1e9, 1),
    }


@pytest.mark.parametrize("name", SHAPES)
def test_cuda_training_beside_trl(benchmark, name, tmp_path):
    workload = random_workload(name, tmp_path / "model")

    def contenders():
        for compiled in ("never", "always"):
            yield f"ccrl_zoo, compile={compiled}", timed(ours, workload, compiled)
        yield "trl", timed(theirs, workload, tmp_path / "trl.jsonl", {"micro_batch": PEER_MICRO_BATCHES[name]})

    def report():
        for contender, figures in contenders():
            benchmark.extra_info[contender] = figures
            print(f"\n{name}, {contender}: {figures}", flush=True)

    benchmark.pedantic(report, rounds=1)
