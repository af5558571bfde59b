"""Train a model with an algorithm and a reward."""

from ccrl_zoo.prompts import load_prompts
from ccrl_zoo.tasks import Job
from ccrl_zoo.training import run_training


def run(job: Job[None]) -> None:
    run_training(job.config, job.plugins, load_prompts(job.config.prompts))
