"""The training loop: steps, evaluations, checkpoints and the export, in a run folder."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from accelerate.utils import set_seed
from numpy.random import SeedSequence

from ccrl_zoo.answers import Prompt
from ccrl_zoo.batches import Needs
from ccrl_zoo.config import Config, Switch
from ccrl_zoo.engine import assembly, checkpoints, compiling
from ccrl_zoo.engine.answering import Answerer
from ccrl_zoo.engine.checkpoints import Checkpoint
from ccrl_zoo.engine.drawing import Stream
from ccrl_zoo.engine.evaluation import evaluate
from ccrl_zoo.engine.learner import Learner
from ccrl_zoo.engine.plan import Plan
from ccrl_zoo.engine.stepping import Stepper
from ccrl_zoo.engine.stopping import stop_requests
from ccrl_zoo.engine.team import Team
from ccrl_zoo.errors import Interrupted, UserError
from ccrl_zoo.plugin import Plugins
from ccrl_zoo.reporting.report import write_report
from ccrl_zoo.run_folder import RunFolder

log = logging.getLogger(__name__)

T = TypeVar("T")


def check_budget(config: Config, plugins: Plugins) -> Needs:
    needs = assembly.needs_of(plugins.algo)
    if config.rollout.completions < needs.group:
        raise UserError(
            f"The {plugins.algo} samples {needs.group} answers to a prompt, so rollout.completions must be at least "
            f"{needs.group}, not {config.rollout.completions}."
        )
    if spare := config.rollout.completions % needs.group:
        log.warning("Groups of %d use %d of rollout.completions.", needs.group, config.rollout.completions - spare)
    return needs


class Trainer:
    """Every process runs this loop. Only the main one writes to the folder and calls loggers."""

    def __init__(self, config: Config, plugins: Plugins, prompts: Sequence[Prompt], team: Team, folder: RunFolder):
        self._config, self._plugins, self._team, self._folder = config, plugins, team, folder
        needs = check_budget(config, plugins)
        if config.train.fsdp and team.size == 1:
            raise UserError("train.fsdp=true needs several processes.\nStart the run with `accelerate launch`.")
        plan = Plan.make(config, prompts, team, needs)
        latest = checkpoints.saved(folder.checkpoints)[-1:]
        stored = checkpoints.load(latest[0]) if latest else None
        if stored and stored.state["step"] > config.train.steps:
            raise UserError(f"{folder.path} is at step {stored.state['step']} already, so train.steps cannot be lower.")
        # Compiled layers round differently, so a resumed run stays as it began
        as_before = stored and (Switch.always if stored.state["hardware"]["compiled"] else Switch.never)
        tokens = config.train.steps * config.rollout.completions * config.rollout.max_new_tokens // team.size
        choice = Switch.never if config.train.fsdp else as_before or config.model.compile
        compiled = compiling.decide(choice, team.device, plan.parameters, tokens)
        self._learner = Learner(config, needs, plan, team, compiled)
        self._hardware = {**team.description, "precision": str(plan.dtype).removeprefix("torch."), "compiled": compiled}
        self._hardware["path"] = "tuned" if self._learner.policy.path.packed else "plain"
        self._answerer = Answerer(self._learner.policy, plan.codec, plugins, team)
        trained = [(prompt, ids) for prompt, ids in plan.prompts if not prompt.held_out]
        self._evaluated = [(prompt, ids) for prompt, ids in plan.prompts if prompt.held_out] or trained
        self._stepper = Stepper(config, needs, trained, self._learner, self._answerer)
        self._step = 0
        self._evaluated_step = -1
        if stored:
            self._restore(stored)
        self._on_main(lambda: folder.begin(stored.state["logs"] if stored else {}, self._hardware))

    def run(self) -> dict[str, Any]:
        """Trains to the last step, and returns the run's summary."""
        summary = None
        if self._folder.resumed:
            log.info(
                "Resuming from %s.",
                f"the checkpoint of step {self._step}" if self._step else "step 0: no checkpoint was saved",
            )
        self._log("on_start", run_dir=self._folder.path, config=self._folder.settings, step=self._step)
        try:
            self._train()
            self._evaluate()
            masters = self._learner.weights.policy_masters()
            self._on_main(lambda: self._learner.export(self._folder.path, masters))
            summary = self._on_main(self._folder.finish)
            self._on_main(lambda: write_report(self._folder.path))
            return summary
        finally:
            if self._team.is_main:
                for logger in self._plugins.loggers:
                    logger.hook.on_end(summary=summary)

    def _train(self) -> None:
        config = self._config
        if self._step == 0:
            self._evaluate()
        with stop_requests() as requested:
            while self._step < config.train.steps:
                self._take_step()
                if _due(self._step, config.eval.every):
                    self._evaluate()
                stopping = any(self._team.each(requested.is_set))
                last = self._step == config.train.steps
                if stopping or _due(self._step, config.checkpoint.every) or (last and config.checkpoint.every):
                    self._save()
                if stopping:
                    raise Interrupted(f"Stopped and saved at step {self._step}.\n{self._folder.how_to_resume}")

    def _take_step(self) -> None:
        self._seed_plugins(Stream.TRAINING, self._step + 1)
        metrics = self._stepper.step(self._step + 1)
        self._step += 1
        self._on_main(lambda: self._folder.append("metrics", [metrics]))
        self._log("on_step", metrics=metrics)

    def _evaluate(self) -> None:
        if not self._config.eval.samples or self._evaluated_step == self._step:
            return
        self._seed_plugins(Stream.EVALUATION, 0)
        # A reward that keeps running statistics must not learn from evaluation answers
        remembered = checkpoints.plugin_states([self._plugins.reward], self._team.rank)
        result = evaluate(self._step, self._config, self._evaluated, self._answerer, self._learner.reference)
        checkpoints.restore_plugins([self._plugins.reward], self._team.rank, remembered)
        self._evaluated_step = self._step
        self._on_main(lambda: self._folder.append("samples", result.samples))
        self._on_main(lambda: self._folder.append("evaluations", [result.figures]))
        self._log("on_evaluation", metrics=result.figures, samples=result.samples)

    def _seed_plugins(self, stream: Stream, step: int) -> None:
        """The engine never uses the global generators. Plugins may, and then need not save them."""
        set_seed(int(SeedSequence((self._config.seed, stream, step)).generate_state(1)[0]))

    def _save(self) -> None:
        plugins = self._team.each(lambda: checkpoints.plugin_states(self._plugins, self._team.rank))
        tensors = self._learner.weights.state_dict() | {name: t for each in plugins for name, t in each.tensors.items()}

        def write() -> None:
            state = {
                "step": self._step,
                "evaluated_step": self._evaluated_step,
                "start_weights": self._learner.start_checksum,
                "hardware": self._hardware,
                "logs": self._folder.synced_sizes(),
                "plugins": {name: value for each in plugins for name, value in each.state.items()},
            }
            checkpoint = Checkpoint(state, tensors)
            checkpoints.save(self._folder.checkpoints, self._step, checkpoint, self._config.checkpoint.keep)

        self._on_main(write)

    def _restore(self, stored: Checkpoint) -> None:
        state = stored.state
        if state["start_weights"] != self._learner.start_checksum:
            raise UserError(
                f"The weights of model.name={self._config.model.name} have changed since this run began, "
                "so its reference is gone.\nRestore them, or start a new run."
            )
        if changed := [
            f"{key} {was} -> {self._hardware[key]}"
            for key, was in state["hardware"].items()
            if was != self._hardware[key]
        ]:
            log.warning("This machine differs (%s), so rounding will differ from an unbroken run.", ", ".join(changed))
        self._step, self._evaluated_step = state["step"], state["evaluated_step"]
        self._learner.weights.load_state_dict(stored.tensors)
        rank = self._team.rank if self._team.rank < state["hardware"]["processes"] else 0
        checkpoints.restore_plugins(self._plugins, rank, Checkpoint(state["plugins"], stored.tensors))

    def _on_main(self, work: Callable[[], T]) -> T:
        def guarded() -> T:
            with self._folder.writing():
                return work()

        return self._team.from_main(guarded)

    def _log(self, hook: str, **arguments: Any) -> None:
        self._team.from_main(lambda: [getattr(logger.hook, hook)(**arguments) for logger in self._plugins.loggers])


def _due(step: int, every: int) -> bool:
    return every > 0 and step % every == 0
