"""Span inhibition against `repetition_penalty` and `no_repeat_ngram_size`, on greedy GPT-2 and SmolLM2.

    python tests/benchmarks/decoding_study.py HUMAN_TEXTS.jsonl OUT_FOLDER [SECONDS]

The texts are rows with a `text` of at least 160 tokens; the docs use the CLEAR corpus. The odd rows are measured, as
the decoder's defaults were chosen on the even ones. Results are kept in the folder, so a study that was stopped, or
that began no more work after SECONDS, goes on where it was.
"""

import json
import math
import sys
import time
from functools import cached_property
from pathlib import Path

import decoding_trial as trial
from transformers import NoRepeatNGramLogitsProcessor, RepetitionPenaltyLogitsProcessor

from ccrl_zoo.memory.plots import Line, Panel, png
from ccrl_zoo_plugins.decoders.inhibition import Inhibition

MODELS = {"GPT-2": "openai-community/gpt2", "SmolLM2": "HuggingFaceTB/SmolLM2-135M-Instruct"}
PROCESSORS = {
    "none": lambda _: lambda context, logits: logits,
    "inhibition": lambda scale: Inhibition(time_scale=scale).adjust,
    "no_repeat_ngram_size": NoRepeatNGramLogitsProcessor,
    "repetition_penalty": RepetitionPenaltyLogitsProcessor,
}
# The penalty multiplies logits, and GPT-2's are ten times as large
PENALTIES = {"GPT-2": [1.005, 1.01, 1.015, 1.02], "SmolLM2": [1.05, 1.1]}
TEXTS, FIRST = 256, 64
TARGET = 0.01


def settings(model):
    return {
        "none": [0],
        "inhibition": [0.5, 1.0, 2.0],
        "no_repeat_ngram_size": [8, 7, 6],
        "repetition_penalty": PENALTIES[model],
    }


class Subject:
    def __init__(self, name, path):
        self.model, self.tokenizer = trial.load(name)
        self.texts = trial.passages(path, self.tokenizer, part=1, count=TEXTS)

    @cached_property
    def readings(self):
        return trial.read_human(self.model, self.texts), trial.read_copies(self.model, self.tokenizer, self.texts)

    def answers(self, processor):
        """A setting whose first answers already hold too many loops for the target gets no more."""
        answers = trial.continuations(self.model, self.texts[:FIRST], processor)
        if trial.repetition(answers)["loops"] * FIRST < TARGET * TEXTS:
            answers += trial.continuations(self.model, self.texts[FIRST:], processor)
        return answers

    def figures(self, processor, answers):
        human, copies = self.readings
        figures = trial.repetition(answers) | trial.likelihood(human, processor) | trial.copying(copies, processor)
        return {"answers": len(answers), **figures}


def measure(model, path, folder, deadline):
    """A row for each setting, or None if time ran out."""
    if (done := folder / f"{model}.json").exists():
        return json.loads(done.read_text())
    subject, answered = Subject(MODELS[model], path), []
    for method, values in settings(model).items():
        for value in values:
            processor, kept = PROCESSORS[method](value), folder / f"{model}-{method}-{value}.json"
            if not kept.exists():
                kept.write_text(json.dumps(subject.answers(processor)))
            if time.monotonic() > deadline:
                return None
            answered.append((method, value, processor, json.loads(kept.read_text())))
    rows = [{"method": method, "value": value, **subject.figures(*rest)} for method, value, *rest in answered]
    rows.append({"method": "human", "value": 0, **trial.repetition(subject.texts[:, trial.PROMPT :].tolist())})
    done.write_text(json.dumps(rows, indent=1))
    return rows


def panels(model, rows):
    def lines(x, scale=1):
        points = {method: [row for row in rows if row["method"] == method] for method in list(PROCESSORS)[1:]}
        return [
            Line(method, [scale * row[x] for row in some], [100 * row["loops"] for row in some], marked=True)
            for method, some in points.items()
        ]

    length, loops = max(trial.COPIES), "Answers that loop (%)"
    return [
        Panel(model, "Likelihood lost on human text (nats a token)", loops, lines("cost"), log_y=False),
        Panel(model, f"Exact copies of {length} tokens (%)", loops, lines(f"copy_{length}", 100), False, False),
    ]


def main(path, folder, seconds=math.inf):
    folder, deadline, drawn = Path(folder), time.monotonic() + float(seconds), []
    folder.mkdir(parents=True, exist_ok=True)
    for model in MODELS:
        if (rows := measure(model, Path(path), folder, deadline)) is None:
            sys.exit("Time is up. Run the same command again to go on.")
        for row in rows:
            print(model, *(f"{name}={v:.4g}" if isinstance(v, float) else f"{name}={v}" for name, v in row.items()))
        drawn += panels(model, rows)
    (folder / "decoding.png").write_bytes(png(drawn))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
