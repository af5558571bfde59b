"""One module for each `task=`. It has `run(job)`, and may have a dataclass `Options`, set as `<task>.<field>=`."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from ccrl_zoo.config import Config
from ccrl_zoo.plugin import Plugins

OptionsT = TypeVar("OptionsT")


@dataclass(frozen=True)
class Job(Generic[OptionsT]):
    config: Config
    plugins: Plugins
    options: OptionsT
