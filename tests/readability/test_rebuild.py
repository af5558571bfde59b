"""The rebuild's steps on made-up corpora whose true answers are known. spaCy's models are not needed."""

import json
import random

import numpy as np
import pytest

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability.analysis import shipped_analyzer
from ccrl_zoo.readability.model import COMPONENTS
from ccrl_zoo.readability.rebuild.fit import Corpus, Fitter
from ccrl_zoo.readability.rebuild.grammar import train_grammar
from ccrl_zoo.readability.rebuild.sources import Sources
from ccrl_zoo.readability.rebuild.teacher import Label
from ccrl_zoo.readability.rebuild.validate import cross_validate

NOUNS = ["dog", "farmer", "river", "law", "engine", "child", "garden", "theory", "ship", "letter", "city", "horse"]
RECIPES = {component: {"weights": {"WRDPRO": 1.0}} for component in COMPONENTS}


def _row(draw):
    """A text whose components are its count of pronouns, and whose rating is noise."""
    pronouns = draw.randint(0, 10)
    subjects = ["She"] * pronouns + [f"The {draw.choice(NOUNS)}" for _ in range(10 - pronouns)]
    seen = shipped_analyzer().lexicon.words[2000:4000]
    text = " ".join(f"{subject} saw {' '.join(draw.sample(seen, 3))}." for subject in subjects)
    truth = dict.fromkeys([*COMPONENTS, "WRDPRO", "CNCCaus", "RDFRE"], pronouns)
    return {"text": text, "SYNMEDwrd": 1, "BT_easiness": draw.gauss(), **truth}


def test_cross_validation_finds_a_real_relation_and_is_not_fooled_by_copies():
    draw = random.Random(0)
    corpus = Corpus.of([_row(draw) for _ in range(60)] * 2, shipped_analyzer())
    vectors = np.random.default_rng(0).normal(size=(len(corpus.batch.lexicon.words), 8)).astype(np.float32)
    fitter = Fitter(corpus, corpus, RECIPES, vectors)
    held_out = cross_validate(fitter)
    memorised = fitter.fit(np.arange(120), np.arange(120)).predict(corpus.batch)["ease"]

    assert np.abs(held_out["PCNARz"] - corpus.column("PCNARz")).mean() < 0.3
    ratings = corpus.column("BT_easiness")
    assert np.corrcoef(held_out["ease"], ratings)[0, 1] < 0.25 < 0.5 < np.corrcoef(memorised, ratings)[0, 1]


def test_the_tagger_learns_a_word_that_only_context_can_tag():
    def labels(tags):
        return [Label(tag, "ROOT" if tag == "VBP" else "dep", 0, "") for tag in tags.split()]

    parses = {f"We water the {a} {b}": labels("PRP VBP DT NN NN") for a in NOUNS for b in NOUNS[:5]}
    parses |= {f"The {a} {b} water": labels("DT NN NN NN") for a in NOUNS for b in NOUNS[:5]}
    _, accuracy = train_grammar(shipped_analyzer().lexicon, parses)
    assert accuracy == {"tags": 1, "main verbs": 1}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "line 2 is not JSON"),
        ('{"id": 1}', "line 2 has no `text`"),
        ('{"text": "A."}', "line 2 has no number"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(tmp_path, line, cause):
    (tmp_path / "component_weights.json").write_text(json.dumps(RECIPES))
    (tmp_path / "cohmetrix_fit.jsonl").write_text(json.dumps(_row(random.Random(0))) + "\n" + line)
    with pytest.raises(UserError, match=f"cohmetrix_fit.jsonl, {cause}"):
        Sources.read(tmp_path, tmp_path / "answers.jsonl")


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(UserError, match=r"no file .*component_weights\.json"):
        Sources.read(tmp_path, tmp_path / "answers.jsonl")
