import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.errors import UserError
from ccrl_zoo_plugins.shapers.memory import Memory
from support import ALGOS, outcome, train_tiny

STOCK = "it is like a pump that moves water"
COPY = math.log(101)


def charges(memory, *texts, prompt="Explain", training=True):
    scores = memory.shape([Answer(prompt, text) for text in texts], Scores([1.0] * len(texts)), training)
    return [1 - value for value in scores.values]


def novel(count, name="w"):
    return " ".join(f"{name}{number}" for number in range(count))


def test_a_phrase_costs_less_the_longer_ago_it_was_seen_under_any_prompt():
    memory = Memory(weight=0.5)
    assert charges(memory, STOCK) == [0]
    assert charges(memory, "It is like a *pump*, that moves water!", prompt="Another") == pytest.approx([0.5 * COPY])
    assert charges(memory, *map(str, range(99))) == [0] * 99
    assert charges(memory, STOCK) == pytest.approx([0.5 * math.log(2)])


def test_the_charge_is_a_mean_in_which_new_phrases_cost_nothing():
    memory = Memory(weight=1)
    charges(memory, "a b c d e")
    assert charges(memory, "a b c d x y z") == pytest.approx([COPY / 4])


def test_phrases_of_the_prompt_are_free_and_dilute_nothing():
    memory, prompt = Memory(weight=1), "the second law of motion"
    charges(memory, f"{prompt} says this", prompt=prompt)
    assert charges(memory, f"{prompt} is other", prompt=prompt) == [0]
    assert charges(memory, f"{prompt} is other", prompt=prompt) == pytest.approx([COPY])


@pytest.mark.parametrize("text", ["", "...", "Yes.", "one two three", "explain it to me please"])
def test_short_answers_and_echoes_of_the_prompt_do_not_escape(text):
    found = charges(Memory(weight=1), text, text, prompt="Explain it to me, please")
    assert sorted(found) == pytest.approx([0, COPY])


@pytest.mark.parametrize("padding", [novel(200, "pad"), "and so on " * 100])
def test_padding_a_stock_answer_does_not_dilute_its_charge(padding):
    memory = Memory(weight=1)
    charges(memory, novel(40))
    assert charges(memory, f"{padding} {novel(40)}") == pytest.approx([COPY])


def test_no_place_in_the_batch_is_favoured():
    memory = Memory()
    firsts = [charges(memory, *[f"word{step}"] * 4).index(0) for step in range(200)]
    assert all(30 < firsts.count(place) < 70 for place in range(4))


def test_evaluation_is_neither_charged_nor_remembered():
    memory = Memory()
    charges(memory, STOCK)
    before = memory.state_dict()
    assert charges(memory, STOCK, novel(9), training=False) == [0, 0]
    assert memory.state_dict() == before


def test_it_forgets_and_so_stays_small():
    memory = Memory(time_scale=1)
    for step in range(100):
        charges(memory, f"word{step}")
    assert list(memory.state_dict()["last_seen"]) == [f"word{step}" for step in range(80, 100)]


@given(st.lists(st.lists(st.text("ab ", max_size=20), max_size=5), min_size=2, max_size=6))
def test_a_restored_memory_goes_on_as_the_original(steps):
    original, restored = Memory(), Memory()
    charges(original, *steps[0])
    restored.load_state_dict(json.loads(json.dumps(original.state_dict())))
    for texts in steps[1:]:
        assert charges(restored, *texts) == charges(original, *texts)


def test_a_state_of_another_version_and_a_bad_option_are_refused():
    with pytest.raises(UserError, match="Another version"):
        Memory().load_state_dict({"format": 2})
    with pytest.raises(UserError, match="weight"):
        Memory(weight=-1)


@pytest.mark.parametrize("algo", ALGOS)
def test_every_algorithm_trains_with_it_and_resumes_bit_for_bit(tiny, tmp_path, algo):
    def train(name, steps, resume=None):
        settings = {
            "train": {"steps": steps},
            "eval": {"every": 2},
            "rollout": {"completions": 16, "max_new_tokens": 1},
        }
        return train_tiny(tiny, tmp_path / name, algo, shapers=["memory"], resume=resume, **settings)

    whole = train("whole", 4)
    half = train("parts", 2)
    assert outcome(train("parts", 4, resume=half.path).path) == outcome(whole.path)
    assert all(row["reward/memory"] < 0 for row in whole.metrics)


def test_it_keeps_a_policy_from_collapsing(tiny, tmp_path):
    def distinct_answers(name, shapers):
        settings = {"train": {"steps": 30, "lr": 1e-2, "kl": 0}, "rollout": {"completions": 32, "max_new_tokens": 1}}
        run = train_tiny(
            tiny, tmp_path / name, "rloo", prompts=["the"], shapers=shapers, eval={"samples": 64}, **settings
        )
        return len({row["text"] for row in run.samples if row["step"] == 30})

    assert distinct_answers("plain", []) == 1
    assert distinct_answers("memory", [Memory(weight=0.6)]) >= 6
