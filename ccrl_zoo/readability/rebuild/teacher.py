"""Labels from spaCy's `en_core_web_sm`, which teaches our tagger and is not needed afterwards."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Token

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability.lexicon import units
from ccrl_zoo.readability.tagger import TAGS

_MERGED_TAGS = {
    "NNPS": "NNP",
    "RBS": "RBR",
    "PDT": "DT",
    "WP$": "WP",
    "$": "SYM",
    "HYPH": ":",
    "NFP": ":",
    "``": "QUOTE",
    "''": "QUOTE",
    "-LRB-": "BRACKET",
    "-RRB-": "BRACKET",
}


class Label(NamedTuple):
    tag: str
    dependency: str
    head: int
    lemma: str

    @property
    def tag_id(self) -> int:
        if self.tag == "IN" and self.dependency == "mark":
            return TAGS.index("SUB")
        tag = _MERGED_TAGS.get(self.tag, self.tag)
        return TAGS.index(tag if tag in TAGS else "X")


Parses = dict[str, list[Label]]  # By sentence, a label for each of its `units`.


def load_pipeline(name: str) -> Language:
    try:
        return spacy.load(name, exclude=["ner"])
    except OSError as error:
        raise UserError(
            f"Rebuilding needs spaCy's {name}.\nInstall it with `python -m spacy download {name}`."
        ) from error


def parse(sentences: Iterable[str], cache: Path) -> Parses:
    """Label every sentence. `cache` keeps the labels for the next rebuild."""
    wanted = dict.fromkeys(sentences)
    known = json.loads(cache.read_bytes()) if cache.exists() else {}
    if missing := [sentence for sentence in wanted if sentence not in known]:
        nlp = load_pipeline("en_core_web_sm")
        docs = (Doc(nlp.vocab, words, sent_starts=[True, *[False] * (len(words) - 1)]) for words in map(units, missing))
        for sentence, doc in zip(missing, nlp.pipe(docs), strict=True):
            known[sentence] = [_label(token) for token in doc]
        cache.write_text(json.dumps(known))
    return {sentence: [Label(*label) for label in known[sentence]] for sentence in wanted}


def _label(token: Token) -> Label:
    return Label(token.tag_, token.dep_, token.head.i, token.lemma_)
