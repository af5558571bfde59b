import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from tiny_classifier import save_classifier
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ccrl_zoo.readability import INDICES, Calibration, score
from ccrl_zoo.records.writing import write_rows
from ccrl_zoo_plugins.rewards.model import Model

TRAIN = ("task=train_reward", "input=answers.jsonl", "output=out/reward", "model.precision=fp32")


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture
def answers(tmp_path):
    """An answer is rated by how often it says "good"."""
    random, rows = Random(0), []
    for concept in ("cat", "dog", "sun"):
        for _ in range(60):
            good = random.randrange(7)
            words = ["good"] * good + random.choices(["bad", "the", "red", "sea", "runs"], k=8 - good)
            text = " ".join(random.sample(words, 8)) + " ."
            rows.append({"prompt": f"the {concept}", "concept": concept, "text": text, "rating": good, "soft": 0})
    write_rows(tmp_path / "answers.jsonl", rows)
    return rows


@pytest.fixture
def encoder(tmp_path):
    return save_classifier(tmp_path / "encoder", labels=())


@pytest.mark.parametrize("base", ["encoder", "decoder", "decoder with LoRA"])
def test_the_model_learns_the_ranking_and_is_saved_as_it_was_tested(cli, answers, encoder, tiny, base):
    lora = ["model.lora.rank=4", "train.activation_checkpointing=true", "train_reward.lr=3e-3"] * ("LoRA" in base)
    options = ("column=rating", "k=16", "unseen_concept=sun", "epochs=12", "batch=32")
    name = encoder if base == "encoder" else tiny
    code, printed = cli(*TRAIN, f"model.name={name}", *(f"train_reward.{option}" for option in options), *lora)
    assert code == 0, printed
    summary, tested = json.loads(Path("out/reward/reward_model.json").read_text()), read("out/reward/predictions.jsonl")
    pairs = read("out/reward/pairs.jsonl")
    trained = {pair[side] for pair in pairs if pair["split"] == "training" for side in ("chosen", "rejected")}
    assert not trained & {row["text"] for row in tested}

    rewards = Model("out/reward").score([row["prompt"] for row in tested], [row["text"] for row in tested]).values
    assert rewards == pytest.approx([row["predicted"] for row in tested], abs=1e-4)
    assert abs(np.mean(rewards)) < 0.5
    assert np.std(rewards) == pytest.approx(1, abs=0.25)
    reward_of = {row["text"]: reward for row, reward in zip(tested, rewards, strict=True)}
    for part in ("held_out", "unseen"):
        right = [reward_of[pair["chosen"]] > reward_of[pair["rejected"]] for pair in pairs if pair["split"] == part]
        assert summary[part]["accuracy"] == pytest.approx(np.mean(right))
        assert summary[part]["accuracy"] >= 0.9
        columns = [(row["text"].count("good"), row["predicted"]) for row in tested if row["split"] == part]
        assert summary[part]["pearson"] == pytest.approx(np.corrcoef(np.transpose(columns))[0, 1])
        assert f"{summary[part]['accuracy']:.1%}" in printed

    plain = AutoModelForSequenceClassification.from_pretrained("out/reward", use_safetensors=True)
    inputs = AutoTokenizer.from_pretrained("out/reward")(tested[0]["prompt"], tested[0]["text"], return_tensors="pt")
    with torch.no_grad():
        offset = plain.config.ccrl_zoo_reward["offset"]
        assert plain(**inputs).logits.item() + offset == pytest.approx(rewards[0], abs=1e-4)
    assert offset == 0 or base != "encoder"
    assert summary["format"] == plain.config.ccrl_zoo_reward["format"] == 1


def test_texts_are_scored_afresh_by_the_chosen_reward_and_a_seed_fixes_the_model(cli, caplog, answers, encoder):
    for output in ("a", "b"):
        code, printed = cli(*TRAIN, f"output={output}", f"model.name={encoder}", "reward=hard", "train_reward.k=40")
        assert code == 0, printed
    assert "too few training answers for k=40" in caplog.text
    for row in read("a/predictions.jsonl"):
        assert score(row["text"])["hard"] in (None, pytest.approx(row["score"]))
    assert Path("a/model.safetensors").read_bytes() == Path("b/model.safetensors").read_bytes()


def test_real_cohmetrix_columns_take_the_place_of_the_estimates(cli, answers, encoder):
    write_rows(Path("answers.csv"), (row | dict.fromkeys(INDICES, row["rating"]) for row in answers))
    code, printed = cli(*TRAIN, "input=answers.csv", f"model.name={encoder}", "train_reward.cohmetrix=true")
    assert code == 0, printed
    for row in read("out/reward/predictions.jsonl"):
        value = row["text"].count("good")
        terms = [each.correlation * (value - each.mean) / each.std for each in Calibration.load().indices.values()]
        assert row["score"] == pytest.approx(sum(terms))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["input=null"], "Give input="),
        (["output=answers.jsonl"], "not an empty folder"),
        (["train_reward.column=ratings"], "line 1: there is no 'ratings'"),
        (["train_reward.column=concept"], "must be a plain number"),
        (["train_reward.column=soft"], "no pairs"),
        (["train_reward.cohmetrix=true"], "no column PCNARz"),
        (["train_reward.cohmetrix=true", "reward=ease"], "needs reward=soft"),
        (["train_reward.k=0"], "between 1 and"),
        (["model.name=./no/such/model"], "Cannot load model.name"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_model(cli, answers, encoder, arguments, message):
    code, printed = cli(*TRAIN, f"model.name={encoder}", *arguments)
    assert code == 1
    assert message in printed
    assert not list(Path().glob("out/*"))


def test_a_sweep_trains_a_model_for_each_reward(cli, answers, encoder):
    sweep = ("-m", "reward=soft,hard", "hydra.sweep.dir=sweep", "output=null", "train_reward.k=2")
    code, printed = cli(*sweep, *TRAIN[:2], f"model.name={encoder}")
    assert code == 0, printed
    summaries = Path("sweep").glob("*/reward_model/reward_model.json")
    assert sorted(json.loads(file.read_text())["reward"]["name"] for file in summaries) == ["hard", "soft"]


def test_the_default_base_is_a_small_encoder_and_not_the_policy(cli):
    assert "name: sentence-transformers/all-MiniLM-L6-v2" in cli("task=train_reward", "--cfg", "job")[1]
