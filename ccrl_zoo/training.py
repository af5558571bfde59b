"""Starts or resumes a training run. The command line and the Python API both come through here."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ccrl_zoo import run_folder, settings
from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config
from ccrl_zoo.errors import Interrupted, UserError
from ccrl_zoo.plugin import Plugins
from ccrl_zoo.run_folder import RunFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """A finished run."""

    path: Path
    summary: dict[str, Any]

    @property
    def model_dir(self) -> Path:
        return self.path / "model"

    @property
    def metrics(self) -> list[dict[str, Any]]:
        return run_folder.read_log(self.path, "metrics")

    @property
    def samples(self) -> list[dict[str, Any]]:
        return run_folder.read_log(self.path, "samples")


def run_training(config: Config, plugins: Plugins, prompts: Sequence[Prompt]) -> Run:
    _refuse_other_distributions(config, plugins)
    if config.resume:
        run_folder.read_settings(Path(config.resume))
        if config.run_dir and Path(config.run_dir).resolve() != Path(config.resume).resolve():
            raise UserError("A resumed run stays in its folder. Leave out run_dir, or copy the folder first.")
    from ccrl_zoo.engine.team import Team

    team = Team()
    given = config.resume or config.run_dir
    path = Path(given).expanduser() if given else team.from_main(lambda: run_folder.new_path(plugins.algo.name))
    folder = RunFolder(path, settings.describe(config, plugins, prompts), resumed=bool(config.resume))
    with ExitStack() as stack:
        team.from_main(lambda: stack.enter_context(folder.claimed()))
        if summary := team.from_main(folder.summary):
            log.info("%s has finished its %d steps. To train on, raise train.steps.", path, summary["steps"])
            return Run(path, summary)
        log.info("Run folder: %s", path)
        try:
            from ccrl_zoo.engine.trainer import Trainer

            return Run(path, Trainer(config, plugins, prompts, team, folder).run())
        except Interrupted:
            raise
        except KeyboardInterrupt as error:
            raise Interrupted(f"Stopped. The last checkpoint, if any, is whole.\n{folder.how_to_resume}") from error


def _refuse_other_distributions(config: Config, plugins: Plugins) -> None:
    """The gradient is right only if answers come from the very distribution that is trained."""
    if config.rollout.temperature == 0:
        raise UserError("Training needs sampled answers, so rollout.temperature must be above 0.")
    if plugins.decoders:
        raise UserError(
            f"The {plugins.decoders[0]} changes the sampled distribution, which would make the gradient wrong.\n"
            "Use it with task=generate."
        )
