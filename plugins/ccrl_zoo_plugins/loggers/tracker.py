"""Experiment trackers, through accelerate."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import MISSING

from ccrl_zoo.errors import UserError, unknown
from ccrl_zoo.settings import flattened


@dataclass
class Tracker:
    """Any tracker that accelerate knows, by name: mlflow, comet_ml, aim, trackio and others."""

    name: str = MISSING
    project: str = "ccrl_zoo"

    def __post_init__(self) -> None:
        from accelerate import tracking

        if self.name not in tracking.LOGGER_TYPE_TO_CLASS:
            raise unknown("tracker", self.name, tracking.LOGGER_TYPE_TO_CLASS)
        if self.name not in map(str, tracking.get_available_trackers()):
            raise UserError(f"The tracker '{self.name}' is not installed.\nRun: pip install {self.name}")
        self._class = tracking.LOGGER_TYPE_TO_CLASS[self.name]

    def on_start(self, run_dir: Path, config: Mapping[str, Any]) -> None:
        folder = [str(run_dir / self.name)] if self._class.requires_logging_directory else []
        self._tracker = self._class(self.project, *folder)
        self._tracker.start()
        plain = {key: value if isinstance(value, int | float) else str(value) for key, value in flattened(config)}
        self._tracker.store_init_configuration(plain)

    def on_step(self, metrics: Mapping[str, Any]) -> None:
        self._log("train", metrics)

    def on_evaluation(self, metrics: Mapping[str, Any]) -> None:
        self._log("eval", metrics)

    def on_end(self) -> None:
        self._tracker.finish()

    def _log(self, section: str, metrics: Mapping[str, Any]) -> None:
        figures = {f"{section}/{key}": value for key, value in metrics.items() if value is not None and key != "step"}
        self._tracker.log(figures, step=metrics["step"])


@dataclass
class TensorBoard(Tracker):
    """TensorBoard event files, in the run folder."""

    name: str = "tensorboard"


@dataclass
class WandB(Tracker):
    """Weights & Biases."""

    name: str = "wandb"
