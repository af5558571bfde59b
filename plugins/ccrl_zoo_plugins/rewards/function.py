"""Any Python function `(prompts, texts) -> floats` as the reward."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from omegaconf import MISSING

from ccrl_zoo.answers import Scores
from ccrl_zoo.errors import UserError, unknown

_MEND = "Name it as my_module:my_function or my_file.py:my_function. The current folder is searched too."


@dataclass
class Function:
    path: str = MISSING
    """module:function, package.module.function or file.py:function."""

    def __post_init__(self) -> None:
        self._function = _load(self.path)

    def score(self, prompts: Sequence[str], texts: Sequence[str]) -> Scores | Sequence[float]:
        return self._function(list(prompts), list(texts))


def _load(path: str) -> Callable[[list[str], list[str]], Scores | Sequence[float]]:
    owner_name, _, name = path.rpartition(":" if ":" in path else ".")
    if not owner_name or not name or name == "py":
        raise UserError(f"The reward path '{path}' does not name both a module and a function.\n{_MEND}")
    try:
        owner = _import(owner_name)
    except (Exception, SystemExit) as error:
        raise UserError(f"Cannot import the reward '{path}': {type(error).__name__}: {error}\n{_MEND}") from error
    try:
        function = attrgetter(name)(owner)
    except AttributeError as error:
        callables = [key for key, value in vars(owner).items() if callable(value) and not key.startswith("_")]
        raise unknown(f"function in {owner_name}", name, callables) from error
    try:
        inspect.signature(function).bind([], [])
    except (TypeError, ValueError) as error:
        raise UserError(
            f"The reward '{path}' cannot be called as {name}(prompts, texts): {error}.\n"
            "It gets two lists of strings, and returns one number for each text."
        ) from error
    return function  # type: ignore[no-any-return]


def _import(name: str) -> Any:
    file = Path(name if name.endswith(".py") else f"{name}.py").expanduser().resolve()
    is_file = name.endswith(".py") or file.is_file()
    folder = str(file.parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)  # Last, so that the user's files hide no library.
    return _run_file(file) if is_file else pkgutil.resolve_name(name)


def _run_file(file: Path) -> ModuleType:
    """A fresh module each time, so that the jobs of a sweep share no state."""
    spec = spec_from_file_location(file.stem, file)
    assert spec is not None and spec.loader is not None  # Holds for every .py path.  # noqa: PT018
    module = module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)  # Dataclasses look their module up here.
    spec.loader.exec_module(module)
    return module
