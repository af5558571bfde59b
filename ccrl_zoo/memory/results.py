"""The three files that an analysis writes: its rows, its summary and its plot."""

import json
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ccrl_zoo import run_folder
from ccrl_zoo.config import Config
from ccrl_zoo.files import replacing
from ccrl_zoo.memory.plots import Panel, png
from ccrl_zoo.records.writing import ROW_SUFFIXES, Row, check_output, write_rows

FORMAT = 1
_log = logging.getLogger(__name__)


class Results:
    """Made before the work, so that a bad output is refused at once."""

    def __init__(self, config: Config, task: str, inputs: Sequence[Path] = ()) -> None:
        self._task = task
        given = config.output or (config.run_dir and Path(config.run_dir, f"{task}.jsonl"))
        self._path = Path(given).expanduser() if given else None
        if self._path:
            check_output(self._path, ROW_SUFFIXES, inputs)
            for file in _companions(self._path):
                check_output(file, [file.suffix], inputs)

    def write(self, rows: Iterable[Row], summary: Mapping[str, Any], panels: Sequence[Panel]) -> None:
        path = self._path or run_folder.new_path(self._task) / f"{self._task}.jsonl"
        summary_path, plot_path = _companions(path)
        write_rows(path, ({name: _known(value) for name, value in row.items()} for row in rows))
        with replacing(summary_path) as file:
            print(json.dumps({"format": FORMAT, **summary}, indent=2, ensure_ascii=False), file=file)
        with replacing(plot_path) as file:
            file.buffer.write(png(panels))
        _log.info(f"Wrote {path}, and beside it {summary_path.name} and {plot_path.name}")


def _companions(path: Path) -> tuple[Path, Path]:
    return path.with_suffix(".summary.json"), path.with_suffix(".plot.png")


def _known(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value
