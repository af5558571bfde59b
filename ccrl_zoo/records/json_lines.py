"""Reads JSON Lines."""

import json
from collections.abc import Iterator

from ccrl_zoo.records.lines import Lines
from ccrl_zoo.records.record import Record

_MEND = 'JSON Lines has one object on each line, such as {"text": "..."}.'
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes NaN, which is not JSON, for "no value".


def read_json_lines(lines: Lines) -> Iterator[Record]:
    for line in lines:
        if line.isspace():
            continue
        try:
            fields = _DECODER.decode(line)
        except json.JSONDecodeError as error:
            raise lines.error(f"this is not valid JSON ({error.msg}: column {error.pos + 1}).\n{_MEND}") from error
        except (ValueError, RecursionError) as error:
            raise lines.error("this JSON is nested too deeply, or holds a number that is too long.") from error
        if not isinstance(fields, dict):
            raise lines.error(f"this is {'an array' if isinstance(fields, list) else 'a bare value'}.\n{_MEND}")
        yield Record(fields, lines.name, lines.number)
