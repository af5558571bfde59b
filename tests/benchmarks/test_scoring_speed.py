"""The scorer against an `en_core_web_sm` parse, on a very long text, and from a cold start.

Set READABILITY_TEXTS to a JSON Lines file with a `text` column to time real texts. Without it the texts are words
drawn by their frequency in English.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ccrl_zoo.readability import score, score_many
from ccrl_zoo.readability.analysis import shipped_analyzer


@pytest.fixture(scope="module")
def texts():
    if path := os.environ.get("READABILITY_TEXTS"):
        return [json.loads(line)["text"] for line in Path(path).read_bytes().splitlines()[:500]]
    lexicon = shipped_analyzer().lexicon
    weights = [10**zipf * word.isalpha() for word, zipf in zip(lexicon.words, lexicon.zipf.tolist(), strict=True)]
    words = random.Random(0).choices(lexicon.words, weights, k=85_000)
    sentences = [" ".join(words[start : start + 17]).capitalize() + "." for start in range(0, len(words), 17)]
    return [" ".join(sentences[start : start + 10]) for start in range(0, len(sentences), 10)]


def _forget_every_word():
    shipped_analyzer.cache_clear()
    shipped_analyzer()


def _words(texts):
    return sum(len(text.split()) for text in texts)


def test_scoring_is_20_times_as_fast_as_a_spacy_parse(benchmark, texts):
    nlp = pytest.importorskip("en_core_web_sm").load()
    nlp(texts[0])
    start = time.perf_counter()
    list(nlp.pipe(texts, batch_size=32))
    spacy_seconds = time.perf_counter() - start
    benchmark.pedantic(lambda: list(score_many(texts)), setup=_forget_every_word, rounds=5)

    seconds = benchmark.stats["median"]
    print(f"Words a second: {_words(texts) / seconds:,.0f}, spaCy {_words(texts) / spacy_seconds:,.0f}")
    assert spacy_seconds / seconds >= 20


def test_scoring_one_text_a_call(benchmark, texts):
    scores = benchmark.pedantic(lambda: [score(text) for text in texts], setup=_forget_every_word, rounds=3)
    print(f"Words a second: {_words(texts) / benchmark.stats['median']:,.0f}")
    assert all(row["ease"] is not None for row in scores)


def test_a_million_words_take_linear_time(benchmark, texts):
    words = " ".join(texts).split()
    words *= 1 + 1_000_000 // len(words)
    tenth, whole = " ".join(words[:100_000]), " ".join(words[:1_000_000])
    score(tenth)
    start = time.perf_counter()
    score(tenth)
    tenth_seconds = time.perf_counter() - start
    benchmark.pedantic(score, [whole], rounds=3)

    print(f"100,000 words: {tenth_seconds:.2f} s")
    assert benchmark.stats["median"] < 20 * tenth_seconds  # Quadratic time would give 100.


def test_a_new_process_scores_a_paragraph_in_under_0_7_seconds(benchmark, texts):
    command = [sys.executable, "-c", "import sys; from ccrl_zoo.readability import score; score(sys.argv[1])", texts[0]]
    benchmark.pedantic(subprocess.run, [command], {"check": True}, rounds=5)
    assert benchmark.stats["median"] < 0.7
