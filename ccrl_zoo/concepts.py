"""What an answer should be about: finding a prompt's topic, and finding or hiding its name in a text."""

import re
from functools import lru_cache

from ccrl_zoo.prompts import ENHANCEMENTS
from ccrl_zoo.readability.text import words

FUNCTION_WORDS = frozenset(
    """a an the this that these those some any each every all both no other another such same own
    i me my we us our you your he him his she her it its they them their one someone something there here
    who whom whose what which when where why how and or but so if because as than then while although though
    of to in on at by for with from into onto about over under between through up down out off without within
    am is are was were be been being do does did done have has had can could will would shall should may might must
    not also just very too more most much many only even now like let yes don doesn didn isn aren won t s d m ll re ve
    """.split()  # noqa: SIM905
)
_REQUEST_WORDS = frozenset(
    """explain explanation describe define tell teach show write give create creating make use using help understand
    please work works mean means happen happens analogy analogies metaphor example story concept idea answer
    simple simply plain easy clear clearly short brief briefly terms words language english sentence sentences
    paragraph syntax complex instead everyday child children kid kids student students beginner year years old
    five ten""".split()  # noqa: SIM905
)
_BRACKETED = re.compile(r"\([^()]*\)")
_JOINER = re.compile(r"['-]")
_LETTERS = re.compile(r"[^\W_]+")
_STEM_LETTERS = 5


def plain_words(text: str) -> list[str]:
    """Lower-case words, split at hyphens and apostrophes."""
    return _JOINER.sub(" ", " ".join(words(text)).lower()).split()


@lru_cache(maxsize=1024)
def topic_of(prompt: str) -> str:
    """The prompt without the words that only ask for an explanation; all of it if nothing else is left."""
    request = prompt
    for enhancement in ENHANCEMENTS.values():
        request = request.removesuffix(enhancement)
    kept = [word for word in plain_words(request) if word not in FUNCTION_WORDS and word not in _REQUEST_WORDS]
    return " ".join(dict.fromkeys(kept)) or prompt


def names(text: str, concept: str) -> bool:
    """Whether the whole name stands in the text. Case, hyphens, plurals, articles and bracketed glosses are ignored."""
    name = _name_words(_BRACKETED.sub(" ", concept)) or _name_words(concept)
    return f" {' '.join(name)} " in f" {' '.join(_name_words(text))} "


def share_named(text: str, concept: str) -> float:
    """The share of the concept's words that the text has, anywhere."""
    name = set(_name_words(concept))
    return len(name.intersection(_name_words(text))) / len(name) if name else 1.0


def content_without(text: str, concept: str) -> list[str]:
    """The text's content words, once each, but for those that start like a word of the concept."""
    stems = _stems(concept)
    content = (word for word in plain_words(text) if word not in FUNCTION_WORDS)
    return list(dict.fromkeys(word for word in content if _stem(word) not in stems))


def masked(text: str, concept: str) -> str:
    """The text with "it" for each word that starts like a word of the concept."""
    stems = _stems(concept)
    return _LETTERS.sub(lambda word: "it" if _stem(word[0].lower()) in stems else word[0], text)


def _stems(concept: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in _name_words(concept)}


def _stem(word: str) -> str:
    return _singular(word)[:_STEM_LETTERS]


def _name_words(text: str) -> list[str]:
    return [_singular(word) for word in plain_words(text) if word not in ("a", "an", "the", "s")]


def _singular(word: str) -> str:
    """One form for a noun and its regular plural; not always a real word."""
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s").removesuffix("e").rstrip("s")
