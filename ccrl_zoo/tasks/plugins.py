"""List what is installed, from which package, with its options."""

import inspect
import json
from importlib.metadata import EntryPoint

from omegaconf import OmegaConf
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ccrl_zoo import registry
from ccrl_zoo.errors import UserError
from ccrl_zoo.hooks import KINDS
from ccrl_zoo.tasks import Job


def run(job: Job[None]) -> None:
    console = Console()
    for kind in KINDS:
        table = Table(title=f"{kind}=", title_justify="left", title_style="bold", box=None, pad_edge=False)
        table.add_column("Name", style="bold cyan", no_wrap=True)
        table.add_column("Package", no_wrap=True)
        table.add_column("What it does, and its options")
        for name, points in registry.installed(kind).items():
            table.add_row(Text(name), _packages(points), _describe(kind, name))
        console.print(table, "")


def _packages(points: list[EntryPoint]) -> Text:
    return Text("\n".join(map(registry.package_of, points)))


def _describe(kind: str, name: str) -> Text:
    try:
        plugin = registry.load(kind, name)
        defaults = OmegaConf.to_container(registry.schema(kind, name), enum_to_str=True)
    except UserError as error:
        return Text(str(error), "red")
    # A dataclass without a docstring gets its signature as one
    own = plugin.__doc__ and not plugin.__doc__.startswith(f"{plugin.__name__}(")
    summary = inspect.getdoc(plugin if own else inspect.getmodule(plugin)) or ""
    assert isinstance(defaults, dict)
    options = "  ".join(f"{key!s}={json.dumps(value, separators=(',', ':'))}" for key, value in defaults.items())
    return Text("\n").join(part for part in (Text(summary.partition("\n")[0]), Text(options, "dim")) if part)
