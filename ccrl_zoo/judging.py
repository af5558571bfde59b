"""Runs rewards, shapers and metrics on answers, and holds them to their contract."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any, TypeVar

from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin

T = TypeVar("T")
LARGEST_SCORE = 1e12
"""Beyond this, squares of scores would overflow fp32."""
RESERVED = ("step", "prompt", "concept", "text", "finished", "reward")


def judge(reward: Plugin, shapers: Sequence[Plugin], answers: Sequence[Answer], *, training: bool = False) -> Scores:
    """The reward of each answer after every shaper."""
    return shape(shapers, answers, score(reward, answers), training=training)


def score(reward: Plugin, answers: Sequence[Answer]) -> Scores:
    def call(some: Sequence[Answer]) -> Any:
        return reward.hook.score(prompts=[answer.prompt for answer in some], texts=[answer.text for answer in some])

    try:
        result = call(answers)
    except UserError:
        raise
    except Exception as error:
        culprit = next((answer for answer in answers if _fails(call, answer)), None)
        where = f"the text {_quote(culprit)}" if culprit else f"a batch that starts with {_quote(answers[0])}"
        raise UserError(f"The {reward} raised {type(error).__name__}: {error}\nIt failed on {where}.") from error
    return _checked(reward, answers, result)


def shape(shapers: Sequence[Plugin], answers: Sequence[Answer], scores: Scores, *, training: bool) -> Scores:
    for shaper in shapers:
        scores = _checked(shaper, answers, shaper.hook.shape(answers=answers, scores=scores, training=training))
    return scores


def measure(metrics: Sequence[Plugin], answers: Sequence[Answer]) -> dict[str, float | None]:
    """Every metric's figures for one set of answers."""
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.prompt].append(answer.text)
    figures: dict[str, float | None] = {}
    for metric in metrics:
        for name, value in metric.hook.measure(groups=dict(groups), answers=answers).items():
            figures[name] = _number_or_none(value)
    return figures


def records(answers: Sequence[Answer], scores: Scores) -> list[dict[str, Any]]:
    """Answers and their scores as the rows of samples.jsonl."""
    return [
        {"prompt": answer.prompt, "concept": answer.concept, "text": answer.text, "finished": answer.finished}
        | {"reward": scores.values[row]}
        | {name: column[row] for name, column in scores.parts.items() if name not in RESERVED}
        for row, answer in enumerate(answers)
    ]


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that exist."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most so many, evenly spaced."""
    count = min(most, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def _checked(plugin: Plugin, answers: Sequence[Answer], result: Any) -> Scores:
    scores = result if isinstance(result, Scores) else Scores(result)
    if not hasattr(scores.values, "__len__"):
        raise UserError(f"The {plugin} returned {scores.values!r}. It must return one number for each text.")
    for name, column in {"scores": scores.values, **scores.parts}.items():
        if len(column) != len(answers):
            raise UserError(
                f"The {plugin} returned {len(column)} {name} for {len(answers)} texts, "
                f"the first of which is {_quote(answers[0])}."
            )
    for value, answer in zip(scores.values, answers, strict=True):
        if (number := _number_or_none(value)) is None or abs(number) > LARGEST_SCORE:
            raise UserError(
                f"The {plugin} returned {value!r} for the text {_quote(answer)}.\n"
                f"Every score must be a finite number, of size at most {LARGEST_SCORE:.0e}."
            )
    parts = {name: [_number_or_none(value) for value in column] for name, column in scores.parts.items()}
    return Scores([float(value) for value in scores.values], parts, scores.weights)


def _number_or_none(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(value) else None
    except (TypeError, ValueError):
        return None


def _fails(call: Callable[[Sequence[Answer]], Any], answer: Answer) -> bool:
    try:
        call([answer])
    except Exception:
        return True
    return False


def _quote(answer: Answer) -> str:
    return repr(answer.text if len(answer.text) <= 200 else answer.text[:200] + "...")
