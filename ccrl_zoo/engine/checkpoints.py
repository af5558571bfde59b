"""Checkpoints: a folder of safetensors and JSON that appears whole or not at all."""

import json
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ccrl_zoo.errors import UserError
from ccrl_zoo.files import written_whole
from ccrl_zoo.plugin import Plugin
from ccrl_zoo.run_folder import require_format

FORMAT = 1


@dataclass(frozen=True)
class Checkpoint:
    state: dict[str, Any]
    tensors: dict[str, Tensor]


def saved(root: Path) -> list[Path]:
    """Whole checkpoints, oldest first."""
    return sorted(root.glob("step-" + "[0-9]" * 8))


def save(root: Path, step: int, checkpoint: Checkpoint, keep: int) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in checkpoint.tensors.items()}
    state = {"format": FORMAT, "checksum": _checksum(checkpoint.state, tensors), "state": checkpoint.state}
    with written_whole(root / f"step-{step:08}") as folder, write_errors():
        folder.mkdir()
        save_file(tensors, folder / "tensors.safetensors")
        (folder / "state.json").write_text(json.dumps(state))
    for old in saved(root)[:-keep]:
        shutil.rmtree(old.rename(old.with_suffix(".partial")))  # half removed, it must not look like a checkpoint


def load(folder: Path) -> Checkpoint:
    try:
        stored = json.loads((folder / "state.json").read_text())
        require_format(stored["format"], FORMAT, folder)
        tensors = load_file(folder / "tensors.safetensors")
        if stored["checksum"] != _checksum(stored["state"], tensors):
            raise ValueError("its checksum does not match")
    except (OSError, KeyError, TypeError, ValueError, SafetensorError) as error:
        earlier = saved(folder.parent)[:-1]
        raise UserError(
            f"The checkpoint {folder} is damaged: {error}\n"
            f"Restore it, or move it away to go on from {earlier[-1].name if earlier else 'step 0'}."
        ) from error
    return Checkpoint(stored["state"], tensors)


@contextmanager
def write_errors() -> Iterator[None]:
    """safetensors reports a full disk with an exception of its own."""
    try:
        yield
    except SafetensorError as error:
        raise OSError(str(error)) from error


def checksum(tensors: Iterable[Tensor]) -> int:
    total = 0
    for tensor in tensors:
        total = zlib.crc32(tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().data, total)
    return total


def _checksum(state: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> int:
    return zlib.crc32(json.dumps(state).encode(), checksum(tensors[name] for name in sorted(tensors)))


def plugin_states(plugins: Iterable[Plugin], rank: int) -> Checkpoint:
    """What one process's plugins remember."""
    states: dict[str, Any] = {}
    tensors: dict[str, Tensor] = {}
    for plugin in plugins:
        if (state := plugin.hook.state_dict()) is None:
            continue
        prefix = f"plugin/{rank}/{plugin}/"
        tensors |= {
            prefix + key: value.detach().cpu().clone() for key, value in state.items() if isinstance(value, Tensor)
        }
        plain = {key: value for key, value in state.items() if not isinstance(value, Tensor)}
        try:
            states[prefix] = json.loads(json.dumps(plain))
        except TypeError as error:
            raise UserError(f"state_dict() of the {plugin} must hold JSON values or tensors: {error}") from error
    return Checkpoint(states, tensors)


def restore_plugins(plugins: Iterable[Plugin], rank: int, stored: Checkpoint) -> None:
    for plugin in plugins:
        if (prefix := f"plugin/{rank}/{plugin}/") in stored.state:
            tensors = {
                key.removeprefix(prefix): t.clone() for key, t in stored.tensors.items() if key.startswith(prefix)
            }
            plugin.hook.load_state_dict(state=stored.state[prefix] | tensors)
