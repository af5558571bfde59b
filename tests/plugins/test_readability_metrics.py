import json
import os
import subprocess
import sys

import pytest
from explanations import EASY, HARD_SENTENCE

from ccrl_zoo.answers import Answer
from ccrl_zoo.judging import measure
from ccrl_zoo.plugin import Plugin
from ccrl_zoo.readability import SCORES, score

OFFLINE = """
import json, sys

def refuse_the_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit("the network was used")

sys.addaudithook(refuse_the_network)
from ccrl_zoo.answers import Answer
from ccrl_zoo_plugins.metrics.classic import ClassicFormulas
print(json.dumps(ClassicFormulas().measure([Answer("", "The **cat** sat on the banana."), Answer("", "")])))
"""


def test_readability_averages_the_answers_that_can_be_scored():
    answers = [Answer("p", EASY, "compound interest"), Answer("p", HARD_SENTENCE, "debt"), Answer("p", "")]
    figures = measure([Plugin.named("metric", "readability")], answers)
    expected = {name: (score(EASY)[name] + score(HARD_SENTENCE)[name]) / 2 for name in SCORES}
    words = len(f"{EASY} {HARD_SENTENCE}".split()) / 3
    assert figures == pytest.approx({**expected, "scorable": 2 / 3, "words": words, "names_concept": 0.5})


def test_readability_without_concepts_or_scores_is_undefined():
    figures = measure([Plugin.named("metric", "readability")], [Answer("p", "")])
    assert (figures["names_concept"], figures["soft"]) == (None, None)


def test_the_classic_formulas_work_offline_with_an_empty_home_folder(tmp_path):
    environment = {**os.environ, "HOME": str(tmp_path)}
    printed = subprocess.run(
        [sys.executable, "-c", OFFLINE], env=environment, stdout=subprocess.PIPE, check=True
    ).stdout
    figures = json.loads(printed)
    assert figures["flesch_reading_ease"] == pytest.approx(206.835 - 1.015 * 6 - 84.6 * 8 / 6, abs=0.01)
    assert figures["flesch_kincaid_grade"] == pytest.approx(0.39 * 6 + 11.8 * 8 / 6 - 15.59, abs=0.01)
    assert not list(tmp_path.iterdir())
