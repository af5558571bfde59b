import json

import pytest
import torch
from tiny_classifier import save_classifier
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ccrl_zoo.errors import UserError
from ccrl_zoo.reward_model.classifier import Classifier
from ccrl_zoo_plugins.rewards.model import Model
from support import save_tiny, tiny_model, tiny_tokenizer, train_tiny

TEXTS = ["good", "the cat sleeps and a dog runs .", "", "red sun " * 40]
CHAT = "{% for m in messages %}<bos> {{ m.content }} <eos> {% endfor %}."


def plain_logits(folder, *texts, **options):
    """transformers alone, on one input."""
    inputs = AutoTokenizer.from_pretrained(folder)(*texts, return_tensors="pt", **options)
    with torch.no_grad():
        return AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits[0]


@pytest.mark.parametrize(("architecture", "usable"), [("bert", 16), ("roberta", 14)])
def test_a_shorter_window_gives_the_score_of_the_text_alone_and_truncation_is_reported(
    tmp_path, caplog, architecture, usable
):
    folder = save_classifier(tmp_path, architecture, window=16, initializer_range=0.5)
    reward = Model(folder)
    together = reward.score(["the cat"] * 4, TEXTS)
    assert together.values == [reward.score(["the cat"], [text]).values[0] for text in TEXTS]
    plain = [plain_logits(folder, ["the cat"], [text], truncation=True, max_length=usable).item() for text in TEXTS]
    assert together.values == pytest.approx(plain, abs=1e-5)
    assert together.parts == {"truncated": [0, 0, 0, 1]}
    assert caplog.text.count(f"reads {usable} tokens") == 1


def test_training_hands_text_to_a_reward_model_with_another_tokenizer(tiny, tmp_path):
    folder = save_classifier(tmp_path / "reward", window=10, initializer_range=0.5)
    run = train_tiny(tiny, tmp_path / "run", reward=Model(folder), train={"steps": 1})
    for row in run.samples:
        plain = plain_logits(folder, [row["prompt"]], [row["text"]], truncation=True, max_length=10)
        assert row["reward"] == pytest.approx(plain.item(), abs=1e-5)
        assert row["truncated"] == (len(f"{row['prompt']} {row['text']}".split()) + 3 > 10)
    assert {row["truncated"] for row in run.samples} == {0, 1}
    assert any("truncated" in key for key in run.metrics[0])


def test_several_labels_give_the_log_odds_of_one(tmp_path):
    folder = save_classifier(tmp_path, labels=("sad", "glad", "calm"), initializer_range=0.5)
    glad = plain_logits(folder, "good dog").softmax(0)[1]
    found = Model(folder, label="glad", with_prompt=False).score(["the cat"], ["good dog"])
    assert found.values == pytest.approx([torch.log(glad / (1 - glad)).item()], abs=1e-5)
    with pytest.raises(UserError, match=r"reward\.label: sad, glad, calm"):
        Model(folder)
    with pytest.raises(UserError, match="Did you mean 'glad'"):
        Model(folder, label="glat")


def test_of_two_labels_the_second_is_the_default(tmp_path):
    folder = save_classifier(tmp_path, labels=("negative", "positive"), initializer_range=0.5)
    negative, positive = plain_logits(folder, "the cat", "good").tolist()
    assert Model(folder).score(["the cat"], ["good"]).values == pytest.approx([positive - negative], abs=1e-5)


def test_a_model_without_a_trained_head_or_of_a_later_format_is_refused(tiny, tmp_path):
    with pytest.raises(UserError, match="not a trained sequence classifier"):
        Model(tiny)
    config = tmp_path / "config.json"
    save_classifier(tmp_path)
    config.write_text(json.dumps(json.loads(config.read_text()) | {"ccrl_zoo_reward": {"format": 2}}))
    with pytest.raises(UserError, match="Upgrade"):
        Model(str(tmp_path))


@pytest.mark.parametrize("kind", ["bert", "gpt2", "llama with a chat template"])
def test_padding_changes_no_score_in_training(tmp_path, kind):
    if kind == "bert":
        folder = save_classifier(tmp_path, initializer_range=0.5)
    else:
        tokenizer = tiny_tokenizer(chat_template=CHAT if "chat" in kind else None, padding_side="left")
        folder = save_tiny(tmp_path, tiny_model(kind.split()[0]), tokenizer)
    classifier = Classifier.untrained(folder, torch.device("cpu"), torch.float32)
    encoded = [classifier.encode("the cat", text) for text in TEXTS]
    alone = classifier.predict(encoded)
    assert alone.std() > 0.01
    torch.testing.assert_close(classifier.logits(encoded), alone, atol=1e-5, rtol=0)


def test_a_chat_that_is_too_long_keeps_its_end(tmp_path):
    folder = save_tiny(tmp_path, tiny_model(max_position_embeddings=5), tiny_tokenizer(chat_template=CHAT))
    classifier = Classifier.untrained(folder, torch.device("cpu"), torch.float32)
    encoded = classifier.encode("the cat", "a red dog runs")
    assert encoded.truncated
    assert classifier.tokenizer.decode(encoded.inputs["input_ids"]) == "red dog runs <eos> ."
