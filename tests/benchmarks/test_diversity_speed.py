"""SelfBLEU against NLTK's, on 300 texts of 200 words. Ours is timed with its tokenizer, NLTK's without one."""

import random
import time

import pytest
from nltk_reference import nltk_self_bleu

from ccrl_zoo_plugins.metrics.self_bleu import SelfBleu


def test_self_bleu_is_100_times_as_fast_as_nltk(benchmark):
    draw = random.Random(0)
    ranks = range(1, 20_001)
    zipf = [1 / rank for rank in ranks]
    texts = [[f"w{rank}" for rank in draw.choices(ranks, zipf, k=200)] for _ in range(300)]

    start = time.perf_counter()
    expected = nltk_self_bleu(texts)
    nltk_seconds = time.perf_counter() - start
    figures = benchmark(SelfBleu().measure, {"prompt": [" ".join(text) for text in texts]})

    speed_up = nltk_seconds / benchmark.stats["median"]
    benchmark.extra_info.update(nltk_seconds=nltk_seconds, speed_up=speed_up)
    print(f"NLTK {nltk_seconds:.1f} s; {speed_up:.0f} times as fast")
    assert figures["self_bleu"] == pytest.approx(expected, abs=1e-12)
    assert speed_up >= 100
