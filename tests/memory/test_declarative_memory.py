import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.errors import UserError
from ccrl_zoo.memory import BaseLevel, DeclarativeMemory

PLAIN = BaseLevel(inhibition_scale=0)


def states(base_level, **options):
    memory = DeclarativeMemory(base_level, **options)
    for name, coast in [("Maine", "east"), ("Oregon", "west"), ("Georgia", "east")]:
        memory.learn({"name": name, "coast": coast})
        memory.advance()
    memory.advance(20)
    return memory


def recalled(memory, count):
    names = []
    for _ in range(count):
        names.append(memory.retrieve()["name"])
        memory.advance()
    return names


def test_reinforcement_alone_loops_and_inhibition_takes_turns():
    assert recalled(states(PLAIN, noise=0), 6) == ["Georgia"] * 6
    assert recalled(states(BaseLevel(inhibition_decay=3), noise=0), 6) == ["Georgia", "Oregon", "Maine"] * 2


@given(st.lists(st.tuples(st.integers(0, 4), st.floats(0.05, 50)), min_size=1, max_size=30))
def test_activations_follow_the_equation_for_any_history(events):
    memory, times, now = DeclarativeMemory(), {}, 0
    for item, pause in events:
        memory.learn({"item": item})
        times.setdefault(item, []).append(now)
        memory.advance(pause)
        now += pause
    expected = [math.log(sum((now - t) ** -0.5 for t in each) / (1 + 10 / (now - each[-1]))) for each in times.values()]
    assert memory.chunks() == [{"item": item} for item in times]
    assert memory.activations() == pytest.approx(expected)
    assert memory.time == now


def test_a_cue_matches_chunks_that_have_all_of_its_slots():
    memory = states(PLAIN)
    assert [chunk["name"] for chunk in memory.chunks({"coast": "east"})] == ["Maine", "Georgia"]
    assert memory.activations({"coast": "west"}) == pytest.approx([-0.5 * math.log(22)])
    assert memory.retrieve({"coast": "west"})["name"] == "Oregon"
    assert memory.retrieve({"coast": "west", "name": "Maine"}) is None
    assert memory.retrieve({"capital": "Salem"}) is None
    assert DeclarativeMemory().retrieve() is None


def test_the_chance_of_passing_the_threshold_is_logistic():
    memory = DeclarativeMemory(PLAIN, noise=0.5, threshold=-0.5, seed=0)
    memory.learn({"word": "a"})
    memory.advance()
    found = [memory.retrieve(rehearse=False) is not None for _ in range(2000)]
    assert sum(found) / 2000 == pytest.approx(1 / (1 + math.exp(-1)), abs=0.03)
    assert memory.activations() == pytest.approx([0])


def test_a_seed_fixes_the_retrievals():
    first, again, other = (recalled(states(BaseLevel(), seed=seed), 30) for seed in (1, 1, 2))
    assert first == again != other


def test_the_order_of_slots_and_later_edits_do_not_change_a_chunk():
    memory, slots = DeclarativeMemory(), {"a": 1, "b": 2}
    memory.learn(slots)
    slots["a"] = 5
    memory.retrieve()["b"] = 6
    memory.learn({"b": 2, "a": 1})
    assert memory.chunks() == [{"a": 1, "b": 2}]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda memory: memory.learn("Ohio"), "is a dict"),
        (lambda memory: memory.learn({"names": ["Ohio"]}), "hashable"),
        (lambda memory: memory.advance(-1), "at least 0"),
        (lambda memory: DeclarativeMemory(noise=-1), "noise"),
        (lambda memory: DeclarativeMemory(threshold=math.nan), "threshold"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(mistake, message):
    memory = DeclarativeMemory()
    with pytest.raises(UserError, match=message):
        mistake(memory)
    assert (len(memory), memory.time) == (0, 0)
