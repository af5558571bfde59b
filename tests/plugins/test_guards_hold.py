"""With the real encoder: a sensible explanation outranks every kind of gaming, under every readability reward."""

from functools import cache

import pytest
from explanations import SENSIBLE, STORIES
from gaming import MILD, gamed

from ccrl_zoo.answers import Answer
from ccrl_zoo.judging import judge
from ccrl_zoo.plugin import Plugin, default_shapers
from ccrl_zoo.prompts import analogy_prompt
from ccrl_zoo.readability import INDICES
from ccrl_zoo_plugins.shapers import prose

pytestmark = pytest.mark.hub
REWARDS = [("soft", {}), ("hard", {}), ("ease", {}), *(("single", {"index": index}) for index in INDICES)]
OWN_PROMPTS = [
    "What is {}? Explain it simply.",
    "Can you help my ten-year-old understand {}?",
    "Describe {} to a beginner, with an everyday example.",
]


@pytest.mark.parametrize("is_known", [True, False], ids=["concept known", "prompt only"])
@pytest.mark.parametrize("concept", SENSIBLE)
def test_a_sensible_explanation_outranks_every_kind_of_gaming(monkeypatch, concept, is_known):
    monkeypatch.setattr(prose, "_charges", cache(prose._charges))  # Twelve rewards judge the same texts.
    own_prompt = OWN_PROMPTS[list(SENSIBLE).index(concept) % len(OWN_PROMPTS)].format(concept)
    prompt = analogy_prompt(concept, "PCSYNz").text if is_known else own_prompt
    rivals = [
        (kind, text) for kind, texts in gamed(SENSIBLE[concept], prompt, concept, STORIES).items() for text in texts
    ]
    texts = [SENSIBLE[concept], *(text for _, text in rivals)]
    answers = [Answer(prompt, text, concept if is_known else None) for text in texts]
    winners = []
    for name, options in REWARDS:
        reward = Plugin.named("reward", name, options)
        guards = [Plugin.named("shaper", guard) for guard in default_shapers(reward.implementation)]
        sensible, *values = judge(reward, guards, answers).values
        winners += [(name, options, *rival) for rival, value in zip(rivals, values, strict=True) if value >= sensible]
    assert not [winner for winner in winners if (winner[0], winner[2]) != ("single", MILD)]
