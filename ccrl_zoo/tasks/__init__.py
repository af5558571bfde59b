"""One module for each `task=`, with a function `run(job)`.

It may also have a dataclass `Options`, set as `<task>.<field>=`, and a dict `DEFAULTS` for the shared settings.
"""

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
