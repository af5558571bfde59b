import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from passages import EXPLANATION, STORY, TREATISE

from ccrl_zoo.readability.text import clean, sentences, tokens, words


@pytest.mark.parametrize(
    "sentence",
    [
        "Dr. Lee paid 3.50 dollars at 5 p.m. on the day.",
        "J. K. Rowling met Prof. Smith in St. Louis on Jan. 5.",
        "Some gases, e.g. The ones in Fig. 2, are light.",
        'She cried "Stop!" and ran.',
        "The U.S. Senate met... and then adjourned.",
        "Multiply 2*3 by snake_case_name.",
    ],
)
def test_abbreviations_numbers_and_quotations_do_not_end_a_sentence(sentence):
    assert sentences(sentence) == [sentence]


@pytest.mark.parametrize(
    "parts",
    [
        ["It rained.", "Did it stop?", "No!"],
        ["We left at 5 p.m.", "The road was empty."],
        ["The pole is 10 ft.", "It leans."],
        ['He said, "Go home."', "We went."],
        ["Eat vitamin C.", "Oranges have it."],
        ["no capitals here.", "none here either."],
        ["This one is whole.", "This one is cut off in the"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(parts):
    assert sentences(" ".join(parts)) == parts


@pytest.mark.parametrize("marks", [("- ",) * 3, ("* ",) * 3, ("\u2022 ",) * 3, ("1. ", "2. ", "3. "), ("  1) ",) * 3])
def test_three_bullet_lines_are_three_sentences(marks):
    items = ["warm water", "a pinch of salt", "two eggs"]
    assert sentences("\n".join(mark + item for mark, item in zip(marks, items, strict=True))) == items


@pytest.mark.parametrize("stub", ["3", "3.", "3. **"])
def test_a_list_cut_off_at_a_number_gains_no_sentence(stub):
    assert sentences(f"1. Mix it.\n2. Bake it.\n{stub}") == ["Mix it.", "Bake it."]


@pytest.mark.parametrize("layout", ["# {}\n{}", "{}\n\n{}", "{}\n{}", "{}\n=====\n{}", "**{}**\n{}", "## 1. {} ##\n{}"])
def test_a_heading_stands_apart_from_its_paragraph(layout):
    heading, body = "How plants eat", "Plants make their own food from light and water."
    assert sentences(layout.format(heading, body)) == [heading, body]


@given(st.sampled_from([STORY, TREATISE, EXPLANATION]), st.integers(25, 120), st.sampled_from(["\n", "\r\n"]))
def test_hard_wrapping_changes_nothing(text, width, newline):
    assert sentences(newline.join(textwrap.wrap(text, width))) == sentences(text)


def test_a_wrapped_line_that_starts_with_a_name_or_a_number_is_no_new_block():
    text = "After a long week of rain we drove south to see\nLondon with our son, who was then aged\n12. He loved it."
    assert clean(text) == text.replace("\n", " ")


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("A **bold**, *light*, _low_ and `typed` ~~word~~.", "A bold, light, low and typed word."),
        ("See [the map](https://example.org/a_(b)) ![icon](i.png)now.", "See the map now."),
        ("> Quoted text\n> goes on.", "Quoted text goes on."),
        ("---\ntitle: Cells\n---\nCells divide.", "Cells divide."),
        ("Before.\n```python\nx = 1\n```\nAfter.", "Before.\n\nAfter."),
        ("Before.\n```\nThe fence is never closed.", "Before.\n\nThe fence is never closed."),
        ("| Part | Job |\n|---|---|\n| wall | keeps things out |", "Part\n\nJob\n\nwall\n\nkeeps things out"),
        ("Salt &amp; <b>pepper</b>", "Salt & pepper"),
        ("\ufeffIt\u2019s\u00a0\u201c\ufb01ne\u201d\u200b", 'It\'s "fine"'),
    ],
)
def test_cleaning_keeps_the_prose_and_drops_the_marks(marked, plain):
    assert clean(marked) == plain


def test_tokens_keep_case_punctuation_and_the_inside_of_words():
    text = "Don\u2019t pay $3.50 (or 1,000) for well-known U.S. caf\u00e9s!"
    expected = ["Don't", "pay", "$", "3.50", "(", "or", "1,000", ")", "for", "well-known", "U.S.", "caf\u00e9s", "!"]
    assert tokens(text) == expected
    assert words(text) == [token for token in expected if token not in "$()!"]


@given(st.text(st.characters(max_codepoint=127)))
def test_tokens_lose_nothing_but_spaces(text):
    assert "".join(tokens(text)) == "".join(text.split())


@given(st.text("ab A1.?!\"'\n-#*"))
def test_splitting_loses_no_word_of_the_clean_text(text):
    assert words(" ".join(sentences(text))) == words(clean(text))
