"""The settings of task=train_reward."""

from dataclasses import dataclass

from ccrl_zoo.config import require_between
from ccrl_zoo.errors import UserError

MAX_K = 500


@dataclass
class Options:
    k: int = 20
    """Each prompt's k best answers are paired with its k worst."""
    column: str | None = None
    """A column of the file that holds each answer's true score. None scores the texts with `reward=`."""
    cohmetrix: bool = False
    """Compute soft, hard or single from the file's columns of the nine indices, in place of our estimates."""
    holdout: float = 0.2
    """The share of each prompt's answers that is kept for testing."""
    unseen_concept: str | None = None
    """A concept whose answers are all kept for testing."""
    epochs: int = 2
    lr: float | None = None
    """None is 0.08 over the model's width, and ten times that with LoRA."""
    batch: int = 16
    """Answers in one update. From 2k up, an update sees all of a prompt's pairs."""

    def __post_init__(self) -> None:
        require_between("train_reward.k", self.k, 1, MAX_K)
        require_between("train_reward.holdout", self.holdout, 0, 0.9)
        require_between("train_reward.epochs", self.epochs, 1, 1000)
        require_between("train_reward.batch", self.batch, 2, 2 * MAX_K)
        if self.lr is not None:
            require_between("train_reward.lr", self.lr, 0, 1)
        if self.column is not None and self.cohmetrix:
            raise UserError("Give train_reward.column or train_reward.cohmetrix, not both.")
