"""Scores for one text or a stream of them."""

from collections.abc import Iterable, Iterator

from ccrl_zoo.readability.analysis import Analyzer, Batch, shipped_analyzer
from ccrl_zoo.readability.calibration import INDICES, Calibration
from ccrl_zoo.readability.lexicon import LOWER, NUMBER, TITLE
from ccrl_zoo.readability.model import Model, shipped_model
from ccrl_zoo.readability.store import Array
from ccrl_zoo.readability.text import sentences

Scores = dict[str, float | None]

SCORES = (*INDICES, "soft", "hard", "ease")
_FEWEST_WORDS = 3
_EVERYDAY = 5.5  # Zipf.
_BATCH_CHARACTERS = 60_000
_BATCH_TEXTS = 256


def score(text: str, calibration: Calibration | None = None) -> Scores:
    """The nine indices, `soft`, `hard` and `ease`.

    All are None if the text is not English prose: empty, under three different words, mostly
    digits, or in another language.
    """
    return next(score_many([text], calibration))


def score_many(texts: Iterable[str], calibration: Calibration | None = None) -> Iterator[Scores]:
    """`score` for each text, in order. It reads a small batch ahead, so memory stays flat."""
    if isinstance(texts, str):
        raise TypeError("score_many takes an iterable of texts; for one text, call score")
    calibration = calibration or Calibration.load()
    for estimates in estimate(texts, shipped_analyzer(), shipped_model()):
        if estimates is None:
            yield dict.fromkeys(SCORES)
        else:
            z = calibration.z(estimates)
            scores = estimates | {"soft": calibration.soft(z), "hard": calibration.hard(z)}
            yield {name: scores[name] for name in SCORES}


def estimate(texts: Iterable[str], analyzer: Analyzer, model: Model) -> Iterator[dict[str, float] | None]:
    """The scores that need no calibration, or None for a text that cannot be scored."""
    for group in _groups(texts):
        estimates = _estimate_batch([text for text in group if text], analyzer, model)
        yield from (next(estimates) if text else None for text in group)


def is_english(batch: Batch) -> Array:
    """[texts]: whether most words are English. Numbers count half against, and names not at all."""
    shape = batch.tokens["shape"]
    english = batch.lexicon.english[batch.rows] & batch.is_word
    name = (shape == TITLE) & batch.layout.neighbour(english & (shape == LOWER), -1)
    shared = batch.lexicon.zipf[batch.rows] > _EVERYDAY  # "No", "me" and "do" are commoner still elsewhere.
    against = (batch.is_word & ~english & ~name & ~shared) * (1 - 0.5 * (shape == NUMBER))
    different = batch.total(batch.is_word & (shape != NUMBER) & (batch.last_seen > len(shape)))
    return (different >= _FEWEST_WORDS) & (batch.total(english) >= batch.total(against).clip(min=1))


def _groups(texts: Iterable[str]) -> Iterator[list[list[str]]]:
    group: list[list[str]] = []
    characters = 0
    for text in texts:
        group.append(sentences(text))
        characters += len(text)
        if characters >= _BATCH_CHARACTERS or len(group) == _BATCH_TEXTS:
            yield group
            group, characters = [], 0
    yield group


def _estimate_batch(texts: list[list[str]], analyzer: Analyzer, model: Model) -> Iterator[dict[str, float] | None]:
    batch = analyzer(texts)
    columns = {name: values.tolist() for name, values in model.predict(batch).items()}
    for text, english in enumerate(is_english(batch)):
        yield {name: column[text] for name, column in columns.items()} if english else None
