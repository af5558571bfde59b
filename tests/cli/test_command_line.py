import json
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import torch
import yaml
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from ccrl_zoo.cli import arguments
from ccrl_zoo.config import PromptsConfig
from ccrl_zoo.prompts import load_prompts
from ccrl_zoo.run_folder import read_log
from support import ALGOS, tiny_overrides, zoo

ROOT = Path(__file__).parents[2]


def test_a_run_writes_its_folder_and_shows_what_changed(tiny, cli):
    code, printed = cli(*tiny_overrides(tiny), "logger=[console,tensorboard]")
    (run,) = Path("runs").iterdir()
    assert code == 0
    for shown in (
        "step 2/2",
        "KL",
        "tokens/s",
        "left",
        "Before",
        "After",
        "Flesch",
        "Explain how cat works",
        str(run / "model"),
    ):
        assert shown in printed
    config = yaml.safe_load((run / "config.yaml").read_text())
    assert (config["choices"]["algo"], config["algo"], config["train"]["lr"]) == (
        "ccrl",
        {"clones": 1, "symmetric": False},
        3e-3,
    )
    assert {"torch", "transformers", "scorer"} <= set(config["versions"])
    metrics, samples = read_log(run, "metrics"), read_log(run, "samples")
    assert {"step", "reward", "kl", "seconds", "generated_tokens"} <= set(metrics[0])
    assert [(row["step"], row["concept"]) for row in samples] == [
        (s, c) for s in (0, 2) for c in ("cat", "cat", "dog", "dog")
    ]
    assert {"prompt", "text", "finished", "reward"} <= set(samples[0])
    assert {"entropy", "self_bleu", "dist_sent", "distinct_2"} <= set(read_log(run, "evaluations")[0])
    assert json.loads((run / "summary.json").read_text())["completions"] == 16
    assert (run / "report.html").exists()
    assert AutoModelForCausalLM.from_pretrained(run / "model").config.vocab_size == len(
        AutoTokenizer.from_pretrained(run / "model")
    )

    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(run / "tensorboard" / "ccrl_zoo")).Reload()
    assert [(e.step, e.value) for e in events.Scalars("train/reward")] == [
        (m["step"], pytest.approx(m["reward"])) for m in metrics
    ]
    assert [event.step for event in events.Scalars("eval/entropy")] == [0, 2]


def test_help_imports_neither_torch_nor_spacy(tmp_path):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ccrl_zoo", "--help"], cwd=tmp_path, capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "hydra" in imported
    assert not imported & {"torch", "spacy", "transformers"}
    assert all(name in result.stdout for name in (*ALGOS, "benchmark", "max_new_tokens"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("algo=crrl", ["'crrl'", "Did you mean 'ccrl'", "ppo"]),
        ("reward=sofft", ["'sofft'", "hard"]),
        ("metric=[dist_sent,bleu]", ["'bleu'", "self_bleu"]),
        ("task=scroe", ["'scroe'", "score, train"]),
        ("model=gpt", ["'gpt'", "smollm2-135m"]),
        ("experiment=bench", ["'bench'", "benchmark"]),
        ("train.step=3", ["'train.step'", "Did you mean 'train.steps'", "train.lr"]),
        ("algo.clone=3", ["'algo.clone'", "algo.symmetric"]),
        ("alg=ppo", ["'alg'", "Did you mean 'algo'"]),
        ("+sead=1", ["'sead'", "seed"]),
        ("train.steps=many", ["train.steps", "many", "Integer"]),
        ("seed=abc", ["seed", "abc"]),
        ("model.precision=fp64", ["fp64", "auto, bf16, fp32"]),
        ("train.lr=-1", ["train.lr", "between 0 and 1"]),
        ("train.kl=nan", ["train.kl", "nan"]),
        ("rollout.completions=1000000", ["rollout.completions", "65,536"]),
        ("rollout.completions=1", ["rollout.completions", "at least 2"]),
        ("algo.clones=0", ["algo.clones", "at least 1"]),
        ("prompts.enhancements=[syntax]", ["'syntax'", "PCSYNz"]),
        ("prompts.file=nowhere.txt", ["nowhere.txt"]),
        ("model.name=./nowhere", ["./nowhere", "SmolLM2"]),
        ("reward=function", ["path"]),
        ("logger=[wandb]", ["pip install wandb"]),
        ("algo=ccrl,ppo", ["algo=ccrl,ppo", "-m"]),
        ("steps", ["steps", "key=value"]),
    ],
)
def test_a_mistake_ends_in_a_few_lines_that_name_it(typed, named, cli, tmp_path):
    code, printed = cli(typed)
    assert code == 1
    assert all(part in printed for part in named), printed
    assert len(printed.splitlines()) <= 4
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_an_unreachable_hub_is_named_and_a_cached_model_needs_none(tiny, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HOME": str(tmp_path / "home")}
        failed = zoo(*tiny_overrides("someone/tiny"), cwd=tmp_path, env=hub, timeout=100)
        cached = tmp_path / "home" / "hub" / "models--someone--tiny"
        shutil.copytree(tiny, cached / "snapshots" / ("a" * 40))
        (cached / "refs").mkdir(exist_ok=True)
        (cached / "refs" / "main").write_text("a" * 40)
        offline = zoo(*tiny_overrides("someone/tiny"), cwd=tmp_path, env=hub, timeout=100)
    assert failed.returncode == 1
    assert "Cannot load model.name=someone/tiny" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert offline.returncode == 0, offline.stderr


def test_pickled_weights_are_not_loaded(tiny, cli):
    folder = shutil.copytree(tiny, Path("pickled"))
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    code, printed = cli(*tiny_overrides(folder))
    assert code == 1
    assert "safetensors" in printed


@pytest.mark.parametrize(
    ("typed", "concepts"),
    [
        ("[Newton's law,Schrödinger,ATP (energy)]", ["Newton's law", "Schrödinger", "ATP (energy)"]),
        ("inflation, simply", ["inflation, simply"]),
        ("['inflation, simply',1984]", ["inflation, simply", "1984"]),
        ("Newton's law", ["Newton's law"]),
    ],
)
def test_concepts_are_typed_as_people_write_them(typed, concepts, tiny, cli):
    assert (
        cli(*tiny_overrides(tiny), "train.steps=0", "eval.samples=1", f"prompts.concepts={typed}", "run_dir=a run")[0]
        == 0
    )
    assert [sample["concept"] for sample in read_log(Path("a run"), "samples")] == concepts


@given(
    st.text(st.characters(codec="utf-8"), min_size=1).filter(
        lambda text: text[0] not in "'\"" and text not in ("null", "???")
    )
)
def test_any_text_reaches_the_task_unchanged(text):
    (override,) = arguments.for_hydra([f"score.text={text}"])
    assert OmegaConf.create({"text": arguments._parsed(override)}).text == text


def test_lines_of_a_prompt_file_are_recorded_as_written(tiny, cli):
    Path("my prompts.txt").write_text("the  cat, ${x}\n\na dog's sun\n")
    others = [each for each in tiny_overrides(tiny) if "concepts" not in each]
    assert cli(*others, "prompts.file=my prompts.txt", "eval.samples=1", "run_dir=run")[0] == 0
    assert [sample["prompt"] for sample in read_log(Path("run"), "samples")][:2] == ["the  cat, ${x}", "a dog's sun"]


def test_the_paper_s_prompts():
    default, every = (load_prompts(PromptsConfig(paper_only=True, enhancements=[name])) for name in ("PCSYNz", "all"))
    assert (len(default), len({prompt.text for prompt in every})) == (8, 80)
    assert default[1].text == (
        "Explain how glycolysis works by creating an analogy. "
        "Use simple syntax instead of complex syntax in your analogy."
    )


@pytest.mark.parametrize("preset", sorted(ROOT.glob("conf/[mep]*/*.yaml")), ids=lambda path: path.stem)
def test_every_preset_composes(preset, cli):
    code, printed = cli(f"{preset.parent.name}={preset.stem}", "--cfg", "job")
    assert code == 0
    assert "max_new_tokens" in yaml.safe_load(printed)["rollout"]


def test_readability_rewards_bring_their_guards(cli):
    def shapers(*typed):
        return set(yaml.safe_load(cli(*typed, "--cfg", "job")[1]).get("shaper", ()))

    assert shapers() == shapers("reward=ease") >= {"relevance", "finish", "length", "clip"}
    assert shapers("shaper=[]") == shapers("reward=function") == set()


def test_python_3_14_is_not_promised():
    from packaging.specifiers import SpecifierSet

    promised = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    assert ("3.11.0" in promised, "3.14.0" in promised) == (True, False)
