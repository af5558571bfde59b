import pytest

from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import PromptsConfig
from ccrl_zoo.errors import UserError
from ccrl_zoo.prompts import with_held_out
from ccrl_zoo.run_folder import read_log
from support import goodness, tiny_overrides, train_tiny


def split(**settings):
    prompts = with_held_out(PromptsConfig(**settings))
    return [{prompt.concept for prompt in prompts if prompt.held_out == held_out} for held_out in (False, True)]


def test_the_default_trains_on_twenty_concepts_and_keeps_twelve_others_back():
    trained, held_out = split()
    assert (len(trained), len(held_out), trained & held_out) == (20, 12, set())
    assert split(paper_only=True)[0] < trained


@pytest.mark.parametrize("settings", [{"concepts": ["tides"]}, {"paper_only": True}])
def test_nothing_is_held_out_of_chosen_concepts_unless_asked(settings):
    assert split(**settings)[1] == set()
    assert split(**settings, held_out=["gravity"])[1] == {"gravity"}


def test_a_held_out_prompt_is_evaluated_and_never_trained_on(tiny, tmp_path):
    seen = []

    def reward(prompts, texts):
        seen.append(set(prompts))
        return goodness(prompts, texts)

    train_tiny(tiny, tmp_path, reward=reward, prompts=["the cat", "a dog", Prompt("the sun", held_out=True)])
    assert seen == [{"the sun"}, {"the cat", "a dog"}, {"the cat", "a dog"}, {"the sun"}]


def test_held_out_concepts_are_typed_as_they_are(tiny, cli, tmp_path):
    assert cli(*tiny_overrides(tiny), "prompts.held_out=[Newton's law,sea]", "run_dir=run")[0] == 0
    assert {sample["concept"] for sample in read_log(tmp_path / "run", "samples")} == {"Newton's law", "sea"}


def test_a_concept_cannot_be_both_trained_on_and_held_out():
    with pytest.raises(UserError, match="'Inflation', which is trained on"):
        split(held_out=["Inflation"])
    with pytest.raises(UserError, match="nothing to train on"):
        with_held_out(PromptsConfig(), [Prompt("the sun", held_out=True)])
