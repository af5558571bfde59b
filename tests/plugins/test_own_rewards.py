import sys
from dataclasses import dataclass

import pytest

from ccrl_zoo import judging, registry
from ccrl_zoo.answers import Answer
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin

SOURCE = """
def letters(prompts, texts):
    return [len(text) for text in texts]

def asked(prompts, texts):
    return [len(prompt) for prompt in prompts]

def broken(prompts, texts):
    return [float("nan")] * len(texts)

def one_argument(texts): ...

calls = []
def counter(prompts, texts):
    calls.append(1)
    return [len(calls)] * len(texts)

number = 3
"""
ANSWERS = [Answer("Why?", "So."), Answer("How so?", "Like so.")]
PROSE = Answer("Why?", "The sun warms the sea. Then the water rises and makes clouds. When the clouds cool, it rains.")


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    (tmp_path / "own_pack").mkdir()
    (tmp_path / "own.py").write_text(SOURCE)
    (tmp_path / "own_pack/inner.py").write_text(SOURCE)
    (tmp_path / "own_crash.py").write_text("import not_installed_anywhere")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield
    for name in ("own", "own_crash", "inner", "own_pack", "own_pack.inner"):
        sys.modules.pop(name, None)


def reward(name, **options):
    return Plugin.named("reward", name, options)


@pytest.mark.parametrize(
    "path",
    [
        "own:letters",
        "own.letters",
        "own.py:letters",
        "own_pack.inner:letters",
        "own_pack.inner.letters",
        "own_pack/inner.py:letters",
    ],
)
def test_a_function_is_found_from_the_current_folder(path):
    assert judging.score(reward("function", path=path), ANSWERS).values == [3, 8]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("own", "does not name both a module and a function"),
        ("own.py", "does not name both a module and a function"),
        ("nowhere:letters", "No module named 'nowhere'"),
        ("nowhere.py:letters", "No such file"),
        ("own_crash:letters", "No module named 'not_installed_anywhere'"),
        ("own:leters", "Did you mean 'letters'"),
        ("own:one_argument", r"cannot be called as one_argument\(prompts, texts\)"),
        ("own:number", "not a callable"),
    ],
)
def test_a_wrong_path_is_refused_when_the_plugin_is_made(path, message):
    with pytest.raises(UserError, match=message):
        reward("function", path=path)


def test_the_path_is_required():
    with pytest.raises(UserError, match="needs a value for 'path'"):
        reward("function")


def test_two_runs_share_no_state_of_a_file():
    assert [judging.score(reward("function", path="own:counter"), ANSWERS).values for _ in range(2)] == [[1, 1]] * 2


def test_a_sum_weighs_its_terms_and_logs_each():
    scores = judging.score(reward("sum", terms=["own:letters", "-0.5*own.asked"]), ANSWERS)
    assert scores.values == [3 - 2, 8 - 3.5]
    assert scores.parts == {"term_own:letters": [3, 8], "term_own.asked": [4, 7]}


def test_a_sum_passes_options_on_and_can_be_clipped():
    single = judging.score(reward("single", index="PCNARz"), [PROSE])
    summed = reward("sum", terms=["2*single", "own:asked"], options={"single": {"index": "PCNARz"}})
    scores = judging.score(summed, [PROSE])
    assert scores.values == pytest.approx([2 * single.values[0] + 4])
    assert scores.parts["RDFRE"] == single.parts["RDFRE"]
    clipped = judging.judge(summed, [Plugin.named("shaper", "clip", {"limit": 0})], [PROSE])
    assert clipped.values == pytest.approx([4])


def test_a_sum_names_the_term_that_fails():
    with pytest.raises(UserError, match="reward 'own:broken' returned nan"):
        judging.score(reward("sum", terms=["own:letters", "own:broken"]), ANSWERS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": []}, "must name each of its rewards once"),
        ({"terms": ["own:asked", "2*own:asked"]}, "must name each of its rewards once"),
        ({"terms": ["soft*2"]}, r"WEIGHT\*NAME"),
        ({"terms": ["inf*soft"]}, r"WEIGHT\*NAME"),
        ({"terms": ["sofd"]}, "Did you mean 'soft'"),
        ({"terms": ["soft"], "options": {"hard": {"threshold": 0.1}}}, "Unknown term in reward.options 'hard'"),
    ],
)
def test_a_wrong_sum_is_refused(options, message):
    with pytest.raises(UserError, match=message):
        reward("sum", **options)


@dataclass
class Counting:
    calls: int = 0

    def score(self, texts):
        self.calls += 1
        return [self.calls] * len(texts)

    def state_dict(self):
        return {"calls": self.calls}

    def load_state_dict(self, state):
        self.calls = state["calls"]


def test_a_sum_keeps_the_state_of_its_terms(monkeypatch):
    load = registry.load
    monkeypatch.setattr(registry, "load", lambda kind, name: Counting if name == "counting" else load(kind, name))
    first, resumed = (reward("sum", terms=["own:letters", "10*counting"]) for _ in range(2))
    judging.score(first, ANSWERS)
    resumed.hook.load_state_dict(state=first.hook.state_dict())
    assert judging.score(resumed, ANSWERS).values == [23, 28]
