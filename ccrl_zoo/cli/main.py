"""The command line: Hydra composes a job, a task runs it, and a user's mistake ends in a few lines."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ccrl_zoo.cli import arguments, jobs, mistakes, source, sweeps
from ccrl_zoo.errors import Interrupted, UserError
from ccrl_zoo.messages import show_messages

INTERRUPTED = 130


def run_job(composed: DictConfig) -> None:
    show_messages()  # here, as a launcher's worker does not come through main
    settings = HydraConfig.get()

    def run() -> None:
        source.task_module(composed.task).run(jobs.build(composed, settings.runtime.choices))

    if settings.mode is RunMode.MULTIRUN:
        sweeps.run_job(settings, composed, run)
    else:
        with _plain_exits():  # before Hydra adds its own lines
            run()


def main() -> None:
    source.register()
    OmegaConf.register_new_resolver("job_folder", sweeps.folder_name, replace=True)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, where it would print and exit
    with _plain_exits():
        sys.argv[1:] = arguments.for_hydra(sys.argv[1:])
        hydra.main("pkg://ccrl_zoo_conf", "config", version_base="1.3")(run_job)()


@contextmanager
def _plain_exits() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        sys.exit(f"Error: {mistakes.explain(error)}")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"Error: {error.filename}: {error.strerror}.")
    except KeyboardInterrupt as error:
        print(error if isinstance(error, Interrupted) else "Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)
