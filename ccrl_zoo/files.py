"""Writes a file or a folder so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ccrl_zoo.errors import UserError


@contextmanager
def written_whole(path: Path, draft_name: str = "") -> Iterator[Path]:
    """A temporary name for a file or folder. Once it is written and on disk, it takes the place of `path`."""
    draft = path.with_name(draft_name or f"{path.name}.partial")
    replaced = draft.with_suffix(".old.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        for written in (*draft.rglob("*"), draft):
            sync(written)
        if draft.is_dir() and path.is_dir():
            path.rename(replaced)
        draft.replace(path)
        sync(path.parent)
    finally:
        remove(draft)
        remove(replaced)


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A user's UTF-8 file. It keeps the links to an earlier one and its permissions, and needs no lock."""
    target = path.resolve()
    try:
        with (
            written_whole(target, f".{target.name[:100]}.{os.getpid()}.part") as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def sync(path: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, nor flush a file opened for reading
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
