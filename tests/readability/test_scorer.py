import itertools
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from passages import EXPLANATION, STORY, TREATISE

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability import INDICES, SCORES, score, score_many
from ccrl_zoo.readability.store import DATA, load_arrays

COMPONENTS = [index for index in INDICES if index.startswith("PC")]
NOTHING = dict.fromkeys(SCORES)


def test_scores_come_in_the_documented_order():
    names = "PCNARz PCTEMPz PCCNCz PCDCz PCREFz PCCONNz PCSYNz CNCCaus RDFRE soft hard ease"
    assert " ".join(score(STORY)) == names


def test_rdfre_is_the_flesch_formula():
    # 10 words, 2 sentences; elephant has 3 syllables, banana 3 and yellow 2: 15 in all.
    expected = 206.835 - 1.015 * 10 / 2 - 84.6 * 15 / 10
    assert score("The elephant ate a banana. It was big and yellow.")["RDFRE"] == pytest.approx(expected)


def test_causal_connectives_are_counted_per_thousand_words():
    filler = "The cat sat on a mat near the old red door. " * 8  # 88 words
    text = filler + "It left because of rain, and in order to eat some fish."  # 12 words, 2 connectives
    assert score(text)["CNCCaus"] == pytest.approx(20)


@pytest.mark.parametrize("name", ["PCNARz", "PCCNCz", "PCSYNz", "RDFRE", "soft", "hard", "ease"])
def test_a_story_for_children_outscores_a_treatise(name):
    assert score(STORY)[name] > score(TREATISE)[name] + 0.5


def _five(*templates):
    things = [("farmer", "fence"), ("sailor", "boat"), ("girl", "kite"), ("cook", "oven"), ("nurse", "lamp")]
    return " ".join(
        f"{template.format(*pair)} in the cold grey morning."
        for template, pair in zip(itertools.cycle(templates), things)
    )


@pytest.mark.parametrize(
    ("index", "higher", "lower"),
    [
        ("PCTEMPz", _five("The {} fixed the {}"), _five("The {} fixed the {}", "The {} has fixed the {}")),
        ("PCTEMPz", _five("The {} fixes the {}"), _five("The {} fixed the {}", "The {} will fix the {}")),
        ("PCDCz", _five("The {} left because the {} broke"), _five("The {} left the broken {}")),
        ("PCCONNz", _five("The {} fixed the {}"), _five("But the {} and I also fixed the {}")),
        ("PCREFz", "The farmer fixed the fence. The fence held the farmer's cows. " * 5, TREATISE),
    ],
    ids=["aspect", "tense", "causes", "additives", "overlap"],
)
def test_each_index_follows_what_it_is_made_of(index, higher, lower):
    assert score(higher)[index] > score(lower)[index] + 1


@pytest.mark.parametrize(
    "dressed",
    [
        EXPLANATION.replace("cell", "**cell**").replace("nucleus", "[nucleus](https://example.org)"),
        EXPLANATION.replace("'", "\u2019").replace('"power', "\u201cpower").replace('s"', "s\u201d"),
        "\ufeff" + EXPLANATION.replace(". ", ".\r\n") + "\r\n",
        EXPLANATION.replace(" ", "\u00a0"),
        "- " + EXPLANATION.replace(". ", ".\n- "),
    ],
    ids=["markdown", "curly quotes", "windows", "no-break spaces", "list"],
)
def test_marks_and_encodings_give_the_clean_texts_score(dressed):
    assert score(dressed) == score(EXPLANATION)


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n\t",
        "?!... ---",
        "Go.",
        "a a a.",
        "n't",
        "12 345 6.78 90 11",
        "Die Zelle ist wie eine kleine Stadt, und der Kern ist das Rathaus.",
        "La cellule est comme une petite ville, et le noyau est la mairie.",
        "La c\u00e9lula es como una ciudad y no tiene puertas.",
        "De cel is als een kleine stad met een muur.",
        "\u041a\u043b\u0435\u0442\u043a\u0430 \u043a\u0430\u043a \u0433\u043e\u0440\u043e\u0434.",
        "qwfp zxcv arst neio",
    ],
)
def test_what_is_not_english_prose_gets_no_score(text):
    assert score(text) == NOTHING


@pytest.mark.parametrize(
    "text",
    [
        "Plants make food from light.",
        "Don't just stare at me.",
        "WATER BOILS WHEN IT GETS HOT.",
        "In 1905 Einstein wrote 4 papers.",
        "Mitochondria synthesize adenosine triphosphate by oxidative phosphorylation.",
        "So it goes because",
    ],
)
def test_one_english_sentence_gets_modest_scores(text):
    scores = score(text)
    assert all(abs(scores[name]) < 3.5 for name in [*COMPONENTS, "ease"])
    assert 10 < scores["CNCCaus"] < 70


@given(
    st.lists(st.sampled_from(["so", "because", "and", "he", "the", "dog", ".", "\n", "Water", "has", "7", "entropy"]))
)
def test_no_string_of_words_gets_a_wild_score(parts):
    scores = score(" ".join(parts * 5))
    assert scores == NOTHING or all(abs(scores[name]) < 12 for name in [*COMPONENTS, "ease"])


@pytest.mark.filterwarnings("error")
@given(st.text(st.characters(exclude_categories=())), st.sampled_from(["", STORY]))
def test_any_text_gets_all_scores_or_none(noise, prose):
    scores = score(prose + noise)
    assert scores == NOTHING or all(math.isfinite(value) for value in scores.values())


@given(st.lists(st.sampled_from([STORY, TREATISE, EXPLANATION, "", "12 3", "We wait in", "order to eat it."])))
def test_a_texts_score_does_not_depend_on_its_neighbours(texts):
    assert list(score_many(texts)) == [pytest.approx(score(text), abs=1e-9) for text in texts]


def test_many_texts_are_read_only_a_little_ahead():
    read = itertools.count()
    endless = (STORY for _ in read)
    assert len(list(itertools.islice(score_many(endless), 3))) == 3
    assert next(read) < 300


def test_one_string_is_not_taken_for_many_texts():
    with pytest.raises(TypeError, match="call score"):
        next(score_many(STORY))


def test_scoring_needs_no_home_no_network_and_no_heavy_library(tmp_path):
    program = (
        "import json, sys\n"
        "sys.modules.update(dict.fromkeys(['socket', '_socket', 'spacy', 'torch', 'scipy', 'sklearn']))\n"
        "from ccrl_zoo.readability import score\n"
        "print(json.dumps(score(sys.argv[1])))"
    )
    environment = {"HOME": str(tmp_path), "PYTHONPATH": str(DATA.parents[2])}
    run = subprocess.run([sys.executable, "-c", program, STORY], env=environment, capture_output=True, check=True)
    assert json.loads(run.stdout) == score(STORY)
    assert not list(tmp_path.iterdir())


def test_shipped_data_is_under_three_megabytes_and_its_terms_are_recorded():
    files = list(DATA.iterdir())
    assert sum(file.stat().st_size for file in files) < 3_000_000
    notice = (DATA / "NOTICE.md").read_text()
    assert [file.name for file in files if f"| `{file.name}` |" not in notice] == ["NOTICE.md"]


def test_data_of_another_scorer_version_is_refused(tmp_path):
    np.savez(tmp_path / "model.npz", version="0.0")
    with pytest.raises(UserError, match=r"built for scorer 0\.0"):
        load_arrays(tmp_path / "model.npz")
