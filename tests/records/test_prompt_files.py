import json

import pytest

from ccrl_zoo.answers import Prompt
from ccrl_zoo.errors import UserError
from ccrl_zoo.records import prompt_files
from ccrl_zoo.records.prompt_files import read_prompts

CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why rain?"}]
CHAT_PROMPT = Prompt("Why rain?", None, (("system", "Be brief."), ("user", "Why rain?")))


def read(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return read_prompts(folder / name)


def test_lines_are_used_exactly_as_written(tmp_path):
    written = ["  # Newton's law, simply  ", '{"text": "${x}"}', "one\u2028line\tstill", "twice", "twice"]
    prompts = read(tmp_path, "p.txt", "\ufeff" + "\r\n\r\n".join(written))
    assert prompts == [Prompt(line) for line in written]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"text": "Why rain?", "concept": "rain"}, Prompt("Why rain?", "rain")),
        ({"prompt": "Why rain?", "text": "An answer."}, Prompt("Why rain?")),
        ({"messages": CHAT}, CHAT_PROMPT),
        ({"prompt": CHAT}, CHAT_PROMPT),
        ({"prompt": "Why rain?", "messages": CHAT}, CHAT_PROMPT),
        ({"messages": CHAT[1:]}, Prompt("Why rain?")),
    ],
)
def test_json_lines_hold_text_or_chats(tmp_path, row, expected):
    assert read(tmp_path, "p.jsonl", json.dumps(row)) == [expected]


def test_a_table_may_name_concepts(tmp_path):
    prompts = read(tmp_path, "p.csv", "Concept;Prompt\nrain ;Why, oh why?\n;How?\n")
    assert prompts == [Prompt("Why, oh why?", "rain"), Prompt("How?")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question": "Why?"}, "needs a 'prompt', 'messages' or 'text'"),
        ({"text": " "}, "that is not empty"),
        ({"messages": ["Why?"]}, "these are not chat messages"),
        ({"messages": [{"role": "user", "content": None}]}, "must be text"),
        ({"messages": [*CHAT, {"role": "assistant", "content": "So."}]}, "must end with a message from the 'user'"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    with pytest.raises(UserError, match=rf"p\.jsonl, line 2: .*{message}"):
        read(tmp_path, "p.jsonl", '{"text": "fine"}\n' + json.dumps(row))


def test_a_file_without_prompts_is_refused(tmp_path):
    with pytest.raises(UserError, match="no prompts"):
        read(tmp_path, "p.txt", "\n \n")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"p\.txt: No such file"):
        read_prompts(tmp_path / "p.txt")


def test_too_many_prompts_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(prompt_files, "MAX_PROMPTS", 2)
    assert len(read(tmp_path, "p.txt", "a\nb\n")) == 2
    with pytest.raises(UserError, match="line 3: a file may have at most 2 prompts"):
        read(tmp_path, "p.txt", "a\nb\nc\n")
