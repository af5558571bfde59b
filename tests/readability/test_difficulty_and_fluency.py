import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from passages import EXPLANATION, STORY, TREATISE

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability import score
from ccrl_zoo.readability.difficulty import annotate, percentile, reference_percentiles, zipf
from ccrl_zoo.readability.fluency import fluency, token_fluency


def _tokens(text):
    return [token for sentence in annotate(text) for token in sentence.tokens]


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("They can fish in the deep water.", "PRP MD VB IN DT JJ NN ."),
        ("We water the fish.", "PRP VBP DT NN ."),
        ("She has walked because he walked.", "PRP VBZ VBN SUB PRP VBD ."),
        ("Anna's dogs didn't blorfle 3 times.", "NNP POS NNS VBD RB VB CD NNS ."),
    ],
)
def test_words_are_tagged_by_their_context(text, tags):
    assert [token.tag for token in _tokens(text)] == tags.split()


def test_rare_and_long_words_are_hard_but_names_and_numbers_are_not():
    text = "Osmosis moved 1,250 litres for Mr. Okonkwo's family through a semipermeable wall."
    hard = {token.text for token in _tokens(text) if token.hard}
    assert hard >= {"semipermeable"}
    assert not hard & {"moved", "1,250", "Okonkwo", "family", "through", "wall"}


def test_the_hard_sentence_in_an_easy_text_is_the_most_difficult():
    hard = TREATISE.partition(". ")[0] + "."
    assert max(annotate(f"{STORY} {hard} {EXPLANATION}"), key=lambda sentence: sentence.difficulty).text == hard


@given(st.text("ab N't.,\u2019\u00e9 \n*-1"))
def test_every_token_is_found_at_its_offset_and_has_a_fluency(text):
    for sentence in annotate(text):
        assert all(sentence.text.startswith(token.text, token.start) for token in sentence.tokens)
    assert len(token_fluency(text)) == len(_tokens(text))


def test_zipf_is_on_the_published_scale():
    assert zipf("The") == pytest.approx(7.7, abs=0.1)  # About one word in twenty.
    assert zipf("the") > zipf("dog") > zipf("entropy") > zipf("blorfle") == 0


def test_percentiles_place_a_score_among_the_reference_passages():
    assert percentile("ease", score(TREATISE)["ease"]) < 10 < 90 < percentile("ease", score(STORY)["ease"])
    assert percentile("RDFRE", reference_percentiles()["RDFRE"][50]) == 50
    assert (percentile("RDFRE", -999), percentile("RDFRE", 999)) == (0, 100)
    with pytest.raises(UserError, match="Did you mean 'ease'"):
        percentile("easy", 0)


def _with_every_fourth(text, addition):
    return " ".join(word + addition * (place % 4 == 3) for place, word in enumerate(text.split()))


@pytest.mark.parametrize("text", [STORY, TREATISE, EXPLANATION])
def test_prose_is_more_fluent_than_itself_shuffled_chopped_or_stuffed(text):
    shuffled = " ".join(random.Random(0).sample(text.split(), len(text.split())))
    damaged = [shuffled, *(_with_every_fourth(text, addition) for addition in (".", " he", " make so"))]
    assert fluency(text) > max(map(fluency, damaged)) + 0.3


def test_no_words_have_no_fluency():
    assert fluency("") == 0
