import pytest
from explanations import EASY, HARD_SENTENCE, SENSIBLE, STORIES
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.editor import marking
from ccrl_zoo.editor.marking import Marking
from ccrl_zoo.editor.meanings import Reading, readings, verdict
from ccrl_zoo.readability import INDICES, score
from ccrl_zoo.readability.difficulty import reference_percentiles
from ccrl_zoo.readability.text import clean

PIECES = [*SENSIBLE.values(), HARD_SENTENCE, "# A heading\n", "\n\n", "\n- an item\n", "Dr. Lee's caf\u00e9", " "]


def shown(text):
    return [
        " ".join("".join(piece for piece, _ in marked.pieces()) for marked in paragraph)
        for paragraph in Marking(text).paragraphs()
    ]


@given(st.lists(st.sampled_from(PIECES) | st.text("aB1\u00e9 \n", min_size=1), max_size=6).map(" ".join))
def test_marking_shows_all_of_the_text_in_its_paragraphs(text):
    assert shown(text) == clean(text).split("\n\n")


def test_the_hardest_sentence_comes_first_with_its_rare_words():
    marks = Marking(f"{EASY} {HARD_SENTENCE} {EASY}")
    hardest = marks.hardest_sentences[0]
    assert (hardest.sentence.text, hardest.level) == (HARD_SENTENCE, 2)
    assert hardest.why.startswith("20 words, ")
    assert {"amortisation", "usurious"} <= set(marks.hardest_words)


def test_an_easy_story_has_nothing_marked():
    marks = Marking(STORIES[0])
    assert (marks.hardest_sentences, marks.hardest_words) == ([], [])


def test_only_the_start_of_a_huge_text_is_marked(monkeypatch):
    monkeypatch.setattr(marking, "MARKED_CHARACTERS", len(EASY))
    assert Marking(f"{EASY} {HARD_SENTENCE}").is_cut
    assert shown(f"{EASY} {HARD_SENTENCE}") == [EASY]


def test_every_index_is_put_in_words_with_ease_first():
    ease, *indices = (reading.name for reading in readings(score(EASY)))
    assert (ease, sorted(indices)) == ("ease", sorted(INDICES))


@pytest.mark.parametrize(
    ("rank", "start"),
    [(0, "Very hard: harder than 99%"), (20, "Hard: harder than 80%"), (50, "Average"), (80, "Easy: easier than 80%")],
)
def test_the_verdict_places_a_text_among_the_reference_passages(rank, start):
    assert verdict(Reading("ease", reference_percentiles()["ease"][rank])).startswith(start)
