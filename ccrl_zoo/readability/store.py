"""The scorer's data files: plain arrays and JSON, each stamped with the scorer's version."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccrl_zoo.errors import UserError

SCORER_VERSION = "1.0"
DATA = Path(__file__).parent / "data"

Array = NDArray[Any]


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    np.savez_compressed(path, allow_pickle=False, version=SCORER_VERSION, **arrays)


def load_arrays(path: Path) -> dict[str, Array]:
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    version = str(arrays.pop("version"))
    if version != SCORER_VERSION:
        raise UserError(
            f"{path} was built for scorer {version}, and this is scorer {SCORER_VERSION}.\n"
            "Reinstall ccrl_zoo, or rebuild it with `python -m ccrl_zoo.readability.rebuild`."
        )
    return arrays
