"""Train a model with an algorithm and a reward."""

from ccrl_zoo.prompts import with_held_out
from ccrl_zoo.tasks import Job
from ccrl_zoo.training import run_training


def run(job: Job[None]) -> None:
    run_training(job.config, job.plugins, with_held_out(job.config.prompts))
