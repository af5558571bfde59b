"""From a split of rated answers to a folder that holds a tested reward model. Import this late: it loads torch."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from statistics import fmean, pstdev
from typing import Any

import torch

from ccrl_zoo.config import Config
from ccrl_zoo.dataset.progress import progress_bar
from ccrl_zoo.engine.hardware import compute_dtype
from ccrl_zoo.engine.team import Team
from ccrl_zoo.errors import UserError
from ccrl_zoo.records.writing import write_rows
from ccrl_zoo.reward_model.agreement import Agreement, agreement
from ccrl_zoo.reward_model.classifier import FORMAT, Classifier
from ccrl_zoo.reward_model.fitting import fit
from ccrl_zoo.reward_model.options import Options
from ccrl_zoo.reward_model.pairs import Rated, Split

log = logging.getLogger(__name__)

SUMMARY = "reward_model.json"
_SCALE_TEXTS = 256
_CHUNK = 64


def learn(
    split: Split, config: Config, options: Options, folder: Path, facts: Mapping[str, Any]
) -> dict[str, Agreement]:
    """Fills `folder`, with `facts` in its summary. Returns the agreement on each test set that has answers."""
    team = Team()
    if team.size > 1:
        raise UserError("task=train_reward runs in one process. Start it without a launcher.")
    torch.manual_seed(config.seed)
    classifier = Classifier.untrained(
        config.model.name, team.device, compute_dtype(config.model.precision, team.device)
    )
    truncated = _count_truncated(classifier, [rated for group in split.training.groups for rated in group.members])
    losses = fit(classifier, split.training.groups, config, options)
    _standardise(classifier, split.training.answers, config.seed)
    classifier.save(folder)
    tests = {name: part for name, part in (("held_out", split.held_out), ("unseen", split.unseen)) if part.answers}
    predicted = _predict(classifier, [rated for part in tests.values() for rated in part.answers], "Testing")
    agreements = {name: agreement(part, predicted) for name, part in tests.items()}
    _write_data(folder, split, predicted)
    training = {"pairs": sum(1 for _ in split.training.pairs()), "truncated": truncated, "losses": losses}
    figures = {name: asdict(found) for name, found in agreements.items()}
    summary = {"format": FORMAT, **facts, "training": training, **figures}
    (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
    return agreements


def _count_truncated(classifier: Classifier, answers: Sequence[Rated]) -> int:
    count = sum(classifier.encode(rated.answer.prompt, rated.answer.text).truncated for rated in answers)
    if count:
        log.warning(
            f"{count:,} of the {len(answers):,} training answers are truncated to the model's {classifier.window:,} "
            "tokens. To have them read whole, choose a model.name with a longer window."
        )
    return count


def _standardise(classifier: Classifier, answers: Sequence[Rated], seed: int) -> None:
    """Eq. 6 leaves the mean free and lets the spread grow with training, which would change what train.kl means."""
    sample = Random(seed).sample(answers, min(len(answers), _SCALE_TEXTS))
    scores = list(_predict(classifier, sample, "Scaling").values())
    classifier.standardise(fmean(scores), pstdev(scores) or 1.0)


def _predict(classifier: Classifier, answers: Sequence[Rated], title: str) -> dict[Rated, float]:
    scores: list[float] = []
    with progress_bar(title, len(answers), shown=len(answers) > _CHUNK) as advance:
        for start in range(0, len(answers), _CHUNK):
            texts = [
                classifier.encode(each.answer.prompt, each.answer.text) for each in answers[start : start + _CHUNK]
            ]
            scores += classifier.predict(texts)[:, 0].tolist()
            advance(len(texts))
    return dict(zip(answers, scores, strict=True))


def _write_data(folder: Path, split: Split, predicted: Mapping[Rated, float]) -> None:
    pairs = (
        {"split": name, "prompt": good.answer.prompt, "chosen": good.answer.text, "rejected": bad.answer.text}
        | {"score_chosen": good.score, "score_rejected": bad.score}
        for name, part in vars(split).items()
        for good, bad in part.pairs()
    )
    write_rows(folder / "pairs.jsonl", pairs)
    tested = (
        {"split": name, **asdict(rated.answer), "score": rated.score, "predicted": predicted[rated]}
        for name, part in vars(split).items()
        if part is not split.training
        for rated in part.answers
    )
    write_rows(folder / "predictions.jsonl", tested)
