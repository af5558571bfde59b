"""A learned reward: the output of task=train_reward, or any transformers sequence classifier."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

from ccrl_zoo.answers import Scores
from ccrl_zoo.config import Precision
from ccrl_zoo.errors import UserError, unknown

log = logging.getLogger("ccrl_zoo.reward.model")


@dataclass
class Model:
    name: str = MISSING
    """A folder or a hub id."""
    label: str | None = None
    """Of a classifier with several labels, the one whose log-odds are the reward. Of two, the second by default."""
    with_prompt: bool = True
    """False for a classifier of single texts, such as one of sentiment."""

    def __post_init__(self) -> None:
        from ccrl_zoo.engine.hardware import compute_dtype
        from ccrl_zoo.engine.team import Team
        from ccrl_zoo.reward_model.classifier import Classifier

        device = Team().device
        precision = Precision.fp32 if device.type == "cpu" else Precision.auto
        name = str(Path(self.name).expanduser()) if self.name.startswith("~") else self.name
        self._classifier = Classifier.trained(name, device, compute_dtype(precision, device))
        self._column = self._find_label()
        self._warned = False

    def score(self, prompts: Sequence[str], texts: Sequence[str]) -> Scores:
        if not texts:
            return Scores([])
        classifier = self._classifier
        encoded = [
            classifier.encode(prompt if self.with_prompt else "", text)
            for prompt, text in zip(prompts, texts, strict=True)
        ]
        truncated = [float(each.truncated) for each in encoded]
        if any(truncated) and not self._warned:
            self._warned = True
            log.warning(
                f"The reward model reads {classifier.window:,} tokens, so longer answers are truncated. "
                "Their share is logged as `truncated`."
            )
        logits = classifier.predict(encoded)
        values, others = (
            logits[:, self._column],
            [column for column in range(logits.shape[1]) if column != self._column],
        )
        if others and classifier.model.config.problem_type in (None, "single_label_classification"):
            values = values - logits[:, others].logsumexp(1)
        return Scores(values.tolist(), {"truncated": truncated})

    def _find_label(self) -> int:
        columns: dict[str, int] = {
            label: int(column) for column, label in self._classifier.model.config.id2label.items()
        }
        if self.label is not None:
            if self.label not in columns:
                raise unknown("reward.label", self.label, columns)
            return columns[self.label]
        if len(columns) > 2:
            raise UserError(f"{self.name} has {len(columns)} labels.\nChoose a reward.label: {', '.join(columns)}")
        if len(columns) == 2:
            log.info(f"The reward is the log-odds of '{max(columns, key=columns.__getitem__)}'; see reward.label.")
        return len(columns) - 1
