"""Measures of the ways in which a text can fail to be prose. The `prose` shaper charges for them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean

import numpy as np

from ccrl_zoo.answers import Answer
from ccrl_zoo.concepts import plain_words
from ccrl_zoo.readability.difficulty import Sentence, annotate
from ccrl_zoo.readability.fluency import token_fluency

_RUN = 4  # Words in a row that count as a repeat.
_STRETCH = 20  # Words in which a burst of pronouns is sought.
_FINITE_VERBS = frozenset({"VBD", "VBP", "VBZ", "MD"})
_OPENS_CLAUSE = frozenset({"SUB", "WDT", "WRB"})
_NEEDS_MORE = frozenset({"PRP$", "CC", "SUB", "WDT"})
_NEVER_FIRST = frozenset({"And", "Or", "Than"})
_NEVER_LAST = frozenset({"a", "an", "the", "every", "than", "into"})
_VAGUE = frozenset({"thing", "things", "something", "stuff"})
_ASIDE = re.compile(
    r"""\b(i\ hope | hope\ (this|that|it)\ help | thank\ you | let\ me\ know | feel\ free | (any|more|other)\ questions
    | (does|did)\ (this|that|it)\ (help|make\ sense) | simple\ (syntax|sentences)
    | here(\Ws|\ is)\ (\w+\ ){1,3}(example|analogy|explanation) | (that|there)(\Ws|\ is)\ (\w+\ ){1,6}analogy
    | (i|we|me)\b.{0,24}\b(explain|describe|analogy))""",
    re.VERBOSE | re.IGNORECASE,
)
"""Talk about the answer itself. It is made of easy words, and says nothing."""


def measure_prose(answer: Answer) -> dict[str, float]:
    """For an answer that has at least one word."""
    sentences = annotate(answer.text)
    words = [word for sentence in sentences for word in sentence.words]
    fragments = sum(map(_is_fragment, sentences))
    tags = [token.tag for sentence in sentences for token in sentence.tokens]
    fluency = token_fluency(answer.text).tolist()
    pronouns = [word.tag == "PRP" for word in words]
    return {
        "repeats": max(_repeated_runs(answer), _repeated_sentences(sentences) / len(words)),
        "fragments": max(fragments - 1, 0) / len(sentences),  # One may be style, or the tagger's mistake.
        "sentence_words": len(words) / len(sentences),
        "run_ons": len(words) / len(sentences),
        "fluency": fmean(fluency),
        "odd_stops": _odd_stops(sentences, fluency) / len(words),
        "pronouns": fmean(pronouns),
        "pronoun_burst": float(np.convolve(pronouns, np.ones(_STRETCH)).max()) / _STRETCH,
        "pronoun_pairs": sum(first == second == "PRP" for first, second in pairwise(tags)) / len(words),
        "asides": sum(len(sentence.words) for sentence in sentences if _ASIDE.search(sentence.text)) / len(words),
        "vague_words": fmean(word.text.lower() in _VAGUE for word in words),
        "unknown_words": fmean(word.zipf == 0 and word.tag != "CD" for word in words),
    }


def _repeated_runs(answer: Answer) -> float:
    """The share of the answer's runs of words that it, or the prompt, has had before."""
    runs = _runs(answer.text)
    return 1 - len(set(runs).difference(_runs(answer.prompt))) / len(runs) if runs else 0.0


def _runs(text: str) -> list[tuple[str, ...]]:
    words = plain_words(text)
    return [tuple(words[start : start + _RUN]) for start in range(len(words) - _RUN + 1)]


def _repeated_sentences(sentences: Sequence[Sentence]) -> int:
    """How many words stand in a sentence that was said before."""
    counts = Counter(tuple(word.text.lower() for word in sentence.words) for sentence in sentences)
    return sum(len(words) * (count - 1) for words, count in counts.items())


def _odd_stops(sentences: Sequence[Sentence], fluency: Sequence[float]) -> float:
    """How unlikely the full stops are where they stand, in nats: each with the two tokens that follow it."""
    ends = accumulate(len(sentence.tokens) for sentence in sentences)
    stops = [end - 1 for end, sentence in zip(ends, sentences[:-1], strict=False) if sentence.tokens[-1].tag == "."]
    return sum(max(-sum(fluency[stop : stop + 3]), 0.0) for stop in stops)


def _is_fragment(sentence: Sentence) -> bool:
    """A full stop after something that is no sentence. Headings, list items and cut-off ends have no stop."""
    words = sentence.words
    if not words or sentence.tokens[-1].tag != ".":
        return False
    verbs = sum(token.tag in _FINITE_VERBS for token in sentence.tokens)
    is_command = any(word.tag == "VB" for word in words[:3]) and words[0].tag != "TO"
    is_lone_clause = words[0].tag in _OPENS_CLAUSE and verbs == 1 and sentence.text.endswith(".")
    return (
        not (verbs or is_command)
        or (is_lone_clause and "," not in sentence.text)
        or words[-1].tag in _NEEDS_MORE
        or words[-1].text.lower() in _NEVER_LAST
        or words[0].text in _NEVER_FIRST
        or sentence.text[0].islower()
    )
