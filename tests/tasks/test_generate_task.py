import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.config import Config, GenerateConfig, ModelConfig, PromptsConfig, RolloutConfig
from ccrl_zoo.dataset import building
from ccrl_zoo.dataset.store import Store, id_of
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin, Plugins
from ccrl_zoo.readability import SCORES, score
from ccrl_zoo.tasks import Job
from ccrl_zoo.tasks.generate import run
from support import WORDS, save_tiny, tiny_model

OUT = Path("data/answers.jsonl")


def read(path=OUT):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def sampled(path=OUT):
    return [(row["id"], row["text"], row["finished"]) for row in read(path)]


@pytest.fixture
def generate(cli, tiny):
    small = ("model.precision=fp32", "rollout.max_new_tokens=20", "generate.samples=10", "shaper=[finish]")
    return lambda *more: cli(
        "task=generate", f"model.name={tiny}", "prompts.concepts=[cat,dog]", f"output={OUT}", *small, *more
    )


def test_rows_are_scored_and_stand_in_the_order_of_prompts_and_samples(generate):
    assert generate()[0] == 0
    rows = read()
    assert [row["id"] for row in rows] == [f"p{prompt}s{sample}" for prompt in range(2) for sample in range(10)]
    assert [row["concept"] for row in rows] == ["cat"] * 10 + ["dog"] * 10
    assert len({row["text"] for row in rows}) > 10
    assert {row["finished"] for row in rows} == {True, False}
    for row in rows:
        assert row["prompt"].startswith(f"Explain how {row['concept']} works")
        assert {name: row[name] for name in SCORES} == pytest.approx(score(row["text"]), abs=1e-4)
        assert row["soft"] is None or row["reward"] == pytest.approx(row["soft"] + row["finish"])


def test_an_interrupted_and_then_a_grown_dataset_equal_one_made_at_once(generate, monkeypatch):
    generate("output=whole.jsonl", "generate.samples=12")
    append = Store.append

    def append_and_stop(store, rows):
        append(store, rows)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Store, "append", append_and_stop)
        code, printed = generate()
    assert (code, "run the same command" in printed) == (130, True)
    assert 0 < len(read()) < 20
    assert generate()[0] == 0
    assert len(read()) == 20
    monkeypatch.setattr(building, "ROUND", 3)
    assert generate("generate.samples=12")[0] == 0
    assert sampled() == sampled("whole.jsonl")


@given(st.permutations([(prompt, sample) for prompt in range(2) for sample in range(3)]), st.integers(0, 260))
def test_a_file_cut_at_any_byte_is_completed_with_each_row_once(order, cut):
    def rows(slots):
        return [{"id": id_of(slot), "text": f"é\u2028{slot}"} for slot in slots]

    with TemporaryDirectory() as folder:
        path = Path(folder, "answers.jsonl")
        Store(path, {"seed": 0}, 2, 3).append(rows(order))
        kept = path.read_bytes()[:cut]
        path.write_bytes(kept)
        with (store := Store(path, {"seed": 0}, 2, 3)).claimed():
            assert store.missing(9) == sorted(order[kept.count(b"\n") :])
            store.append(rows(store.missing(9)))
            store.sort()
        assert list(map(json.loads, path.read_bytes().splitlines())) == rows(sorted(order))


def test_other_settings_are_refused_and_the_file_stays(generate, tiny):
    shutil.copytree(tiny, "model")
    generate("model.name=model")
    before = OUT.read_bytes()
    for change, message in {
        "seed=1": "seed was 0, now 1",
        "rollout.temperature=0.5": "rollout.temperature was 1.0, now 0.5",
        "reward=hard": "reward was soft, now hard",
        "shaper=[]": "shaper was ['finish'], now []",
        "prompts.concepts=[dog,cat]": "prompts was 2",
        "generate.samples=4": "more answers to each prompt",
    }.items():
        code, printed = generate("model.name=model", change)
        assert (code, message in printed) == (1, True), printed
    assert generate("model.name=./model")[0] == 0
    save_tiny("model", tiny_model(seed=1))
    assert "model.name was model (sha256" in generate("model.name=model", "generate.samples=11")[1]
    assert OUT.read_bytes() == before


@pytest.mark.parametrize("content", ['{"text": "mine"}\n', '{"text": "mine"}', '{"id": "p0s0"}\n' * 2, "notes"])
@pytest.mark.parametrize("settings_left_behind", [False, True])
def test_somebody_elses_file_is_never_changed(tmp_path, content, settings_left_behind):
    path = tmp_path / "answers.jsonl"
    if settings_left_behind:
        Store(path, {}, 1, 1).append([])
    path.write_text(content)
    with pytest.raises(UserError, match=r"answers\.jsonl"), Store(path, {}, 1, 1).claimed():
        pass
    assert path.read_text() == content


def test_two_commands_cannot_write_one_file(generate):
    with FileLock(OUT.with_name(f".{OUT.name}.lock")):
        assert "Another process" in generate()[1]


def test_a_table_has_the_same_rows_and_is_not_overwritten(generate):
    generate()
    assert generate("output=table/answers.csv")[0] == 0
    with Path("table/answers.csv").open(newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [row["text"] for row in read()]
    assert "exists" in generate("output=table/answers.csv")[1]
    assert [path.name for path in Path("table").iterdir()] == ["answers.csv"]


def test_without_an_output_the_best_answer_is_printed_with_its_scores(generate):
    code, printed = generate("output=null", "prompts.concepts=photosynthesis")
    assert (code, list(Path().iterdir())) == (0, [])
    generate("prompts.concepts=photosynthesis")
    best = max(read(), key=lambda row: row["reward"])
    assert f"The best of 10:\n\n{best['text']}\n" in printed
    assert f"reward {best['reward']:.2f}" in printed
    assert "Flesch reading ease" in printed
    assert generate("output=null")[1].count("The best of 10") == 2


def test_temperature_zero_is_greedy_whatever_the_seed(generate):
    for seed in (0, 1):
        generate("rollout.temperature=0", f"seed={seed}", f"output={seed}.jsonl")
    assert len({row["text"] for seed in (0, 1) for row in read(f"{seed}.jsonl") if row["concept"] == "cat"}) == 1


def test_decoders_steer_the_answers_to_a_users_prompts(tiny, tmp_path):
    class OnlySun:
        def adjust(self, logits):
            logits[:, WORDS.index("sun")] = 1000
            return logits

    (tmp_path / "prompts.txt").write_text("the  red sea \n")
    prompts = PromptsConfig(file=str(tmp_path / "prompts.txt"))
    config = Config(model=ModelConfig(tiny), prompts=prompts, rollout=RolloutConfig(max_new_tokens=3))
    config = replace(config, output=str(tmp_path / "out.jsonl"), generate=GenerateConfig(2))
    decoders = [Plugin("decoder", "sun", OnlySun())]
    run(Job(config, Plugins(Plugin.named("algo", "ccrl"), Plugin.named("reward", "soft"), decoders=decoders), None))
    assert [(row["prompt"], row["text"]) for row in read(config.output)] == [("the  red sea ", "sun sun sun")] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["output=answers.txt"], "must end in one of"),
        (["input=prompts.txt"], "prompts.file=FILE"),
        (["output=null", "generate.samples=9000"], "output=FILE.jsonl"),
        (["model.name=./no/such/model"], "Cannot load model.name"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(generate, arguments, message):
    code, printed = generate(*arguments)
    assert (code, message in printed) == (1, True), printed
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_two_processes_write_the_file_of_one(generate, tiny):
    generate("generate.samples=9")
    settings = ("model.precision=fp32", "rollout.max_new_tokens=20", "generate.samples=9", "shaper=[finish]")
    launcher = (
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    )
    command = ("-m", "ccrl_zoo", "task=generate", f"model.name={tiny}", "prompts.concepts=[cat,dog]", *settings)
    subprocess.run([*launcher, *command, "output=shared.jsonl"], check=True, timeout=120)
    assert sampled("shared.jsonl") == sampled()
