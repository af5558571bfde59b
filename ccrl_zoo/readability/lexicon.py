"""The word table, and the step that turns sentences into arrays of facts about their tokens."""

import re
import struct
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np

from ccrl_zoo.readability.store import Array, load_arrays
from ccrl_zoo.readability.text import tokens

UNKNOWN = 0  # The table's row for words that it lacks.
LOWER, TITLE, UPPER, NUMBER, CLITIC, MARK = range(6)  # Shapes. Those before CLITIC are words.

# `word`, `lemma` and `suffix` are hashes: equal for equal lower-case strings.
TOKEN = np.dtype(
    [(name, "<u4") for name in ("row", "word", "lemma", "suffix")]
    + [(name, "u1") for name in ("shape", "syllables", "letters", "hyphens")]
)
_RECORD = struct.Struct("<4I4B")
_CACHED_CHUNKS = 2**17
_LONGEST_WORD = 40
_CLITIC = re.compile(r"(?i)(.+)(n't|'s|'re|'ve|'ll|'d|'m)")
_VOWELS = re.compile(r"[aeiouy\u00e0-\u00ff]+")
_SILENT_E = re.compile(r"(?:[^aeiouyl]|[aeiouyl]l)e$|[^aeiouytd]ed$|[^aeiouysxzcghl]es$")
_SPLIT_VOWELS = re.compile(r"[^ctsg]i[ao]|[^qg]ua|eo[^up]|iu|[aeiouy]ing$|sms?$")


def units(text: str) -> list[str]:
    """The tokens that are tagged: those of `tokens`, with "don't" parted into "do" and "n't"."""
    found: list[str] = []
    for token in tokens(text):
        contraction = "'" in token and _CLITIC.fullmatch(token)
        found += contraction.groups() if contraction else [token]
    return found


def word_hash(word: str) -> int:
    return crc32(word.encode(errors="replace"))


def guess_syllables(word: str) -> int:
    """Syllables by spelling, for a lower-case word that the pronouncing dictionary lacks."""
    groups = len(_VOWELS.findall(word)) + len(_SPLIT_VOWELS.findall(word))
    return max(1, groups - bool(_SILENT_E.search(word)))


def guess_lemma(word: str) -> str:
    return word if word.endswith("ss") else word.removesuffix("s")


def _shape(unit: str) -> int:
    first = unit[0]
    if not first.isalnum():
        return CLITIC if first == "'" and len(unit) > 1 else MARK
    if not first.isalpha():
        return NUMBER
    if unit.lower() == "n't":
        return CLITIC
    if first.isupper():
        return UPPER if len(unit) > 1 and unit.isupper() else TITLE
    return LOWER


class _ChunkCache(dict[str, bytes]):
    """Records by space-delimited chunk. Unlike `lru_cache`, it is bounded in bytes as well as entries."""

    def __init__(self, compute: Callable[[str], bytes]) -> None:
        self._compute = compute

    def __missing__(self, chunk: str) -> bytes:
        records = self._compute(chunk)
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _LONGEST_WORD:
            self[chunk] = records
        return records


class Lexicon:
    """Facts about lower-case words: an array per fact, a row per word, commonest words first."""

    def __init__(self, folder: Path) -> None:
        table = load_arrays(folder / "words.npz")
        self.words = table["words"].tobytes().decode().split("\n")
        self.zipf: Array = table["zipf"].astype(np.float32) / 20
        self.concreteness: Array = table["concreteness"].astype(np.float32) / 20
        self.english: Array = table["english"]
        self.usual_tag: Array = table["usual_tag"]
        self.other_tag: Array = table["other_tag"]
        self._rows = {word: row for row, word in enumerate(self.words)}
        self._syllables: list[int] = table["syllables"].tolist()
        self._lemma_rows: list[int] = table["lemma"].tolist()
        self.lemmas = np.where(table["lemma"], table["lemma"], np.arange(len(self.words)))
        self.forms_of = cache(self._forms_of)
        self._cached_records = _ChunkCache(self._records).__getitem__

    def row(self, word: str) -> int:
        return self._rows.get(word, UNKNOWN)

    def encode(self, sentences: Iterable[str]) -> tuple[Array, Array]:
        """A `TOKEN` record for each of the sentences' `units`, and each sentence's count of them."""
        packed = [b"".join(map(self._cached_records, text.split())) for text in sentences]
        lengths = np.array([len(records) for records in packed], np.intp) // TOKEN.itemsize
        return np.frombuffer(b"".join(packed), TOKEN), lengths

    def _forms_of(self, lemmas: tuple[str, ...]) -> Array:
        """[rows]: whether the word is one of `lemmas` or an inflection of one."""
        rows = [self._rows[lemma] for lemma in lemmas if lemma in self._rows]
        return np.isin(self.lemmas, rows)

    def _records(self, chunk: str) -> bytes:
        if chunk.isalnum():
            return self._record(chunk)
        parts = units(chunk)
        if len(parts) == 1:
            return self._record(parts[0])
        return b"".join(self._cached_records(part) if part.isalnum() else self._record(part) for part in parts)

    def _record(self, unit: str) -> bytes:
        shape = _shape(unit)
        word = unit[:_LONGEST_WORD].lower()
        row = self._rows.get(word, UNKNOWN)
        lemma_row = self._lemma_rows[row]
        lemma = self.words[lemma_row] if lemma_row else guess_lemma(word)
        syllables = self._syllables[row]
        if row == UNKNOWN:
            parts = word.split("-")
            row = self.row(parts[-1])  # A compound is read as its head.
            syllables = sum(self._syllables[self.row(p)] or guess_syllables(p) for p in parts)
        return _RECORD.pack(
            row,
            word_hash(word),
            word_hash(lemma),
            word_hash(word[-3:]),
            shape,
            syllables if shape < CLITIC else 0,
            len(word),
            word.count("-"),
        )
