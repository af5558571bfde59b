"""task=score from the command line, and what the reward and its guards add to a training step."""

import json
import random
import subprocess
import sys
import time

import psutil
import pytest
from explanations import SENSIBLE
from gaming import sentences_of

from ccrl_zoo.answers import Answer
from ccrl_zoo.judging import judge
from ccrl_zoo.plugin import Plugin, default_shapers

SENTENCES = [sentence for text in SENSIBLE.values() for sentence in sentences_of(text)]


def paragraphs(count, draw):
    """Of about 100 words, as an answer of 128 tokens has."""
    return (" ".join(draw.sample(SENTENCES, 9)) for _ in range(count))


def peak_megabytes(*arguments):
    """Sampled, because the peak that the system reports for a child starts at its parent's size."""
    process = psutil.Popen([sys.executable, "-m", "ccrl_zoo", "task=score", *arguments], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0
    return peak / 2**20


def test_one_paragraph_takes_under_two_seconds(benchmark):
    benchmark(peak_megabytes, f"score.text={next(paragraphs(1, random.Random(0)))}")
    assert benchmark.stats["median"] < 2


@pytest.mark.parametrize("count", [24_000, 240_000])
def test_many_texts_stream_in_flat_memory(benchmark, tmp_path, count):
    with (tmp_path / "in.jsonl").open("w") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in paragraphs(count, random.Random(0)))
    arguments = (f"input={tmp_path / 'in.jsonl'}", f"output={tmp_path / 'out.csv'}")
    benchmark.extra_info["peak_megabytes"] = peak = benchmark.pedantic(peak_megabytes, arguments)
    print(f"{count:,} texts: {peak:.0f} MB at most")
    assert peak < 100
    with (tmp_path / "out.csv").open() as file:
        assert sum(1 for _ in file) == 1 + count


@pytest.mark.hub
def test_the_default_reward_and_guards_judge_a_step(benchmark):
    reward = Plugin.named("reward", "soft")
    guards = [Plugin.named("shaper", name) for name in default_shapers(reward.implementation)]
    draw = random.Random(0)

    def fresh_answers():
        return (reward, guards, [Answer("Explain osmosis.", text, "osmosis") for text in paragraphs(32, draw)]), {}

    benchmark.pedantic(judge, setup=fresh_answers, rounds=5, warmup_rounds=1)
    assert benchmark.stats["median"] < 0.4
