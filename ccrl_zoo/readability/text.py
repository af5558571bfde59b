"""The one cleaner, sentence splitter and tokenizer behind every score and metric."""

# ruff: noqa: SIM905 (lists of words read best as text)

import html
import re
import unicodedata
from collections.abc import Iterator

_PLAIN_CHARACTERS = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc\u2032", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"'),
    **dict.fromkeys("\u2010\u2011\u2212", "-"),
    **dict.fromkeys("\ufeff\u00ad\u200b\u200c\u200d\u200e\u200f\u2060", ""),
}
_FANCY_CHARACTER = re.compile(f"[{''.join(_PLAIN_CHARACTERS)}]")
_ENTITY = re.compile(r"&#?\w{2,8};")

# (a character without which the pattern cannot match, pattern, replacement).
# Every repeat is bounded, so that hostile text still takes linear time.
_INLINE_MARKS = [
    ("[", re.compile(r"!\[[^\[\]]{0,300}\]\([^()\n]{0,500}\)|\[\^\w{1,20}\]:?"), ""),
    ("[", re.compile(r"\[([^\[\]]{1,300})\]\((?:[^()\n]|\([^()\n]{0,80}\)){0,500}\)"), r"\1"),
    ("<", re.compile(r"</?(?:p|br|li|ul|ol|div|h[1-6]) ?/?>"), "\n\n"),
    ("<", re.compile(r"</?(?:b|i|u|em|strong|code|sub|sup)>|<!--[^<>]{0,2000}-->"), ""),
    ("\\", re.compile(r"\\(?=[*_#\[\]().!-])"), ""),
    ("*", re.compile(r"(?m)^[ \t]{0,12}\*\*([^*\n]{1,200})\*\*:?[ \t]*$"), r"# \1"),
    ("*", re.compile(r"\*{2,}|(?<!\w)\*(?=\S)|(?<=\S)\*(?!\w)"), ""),
    ("_", re.compile(r"(?<!\w)_++|(?<!_)_++(?!\w)"), ""),
    ("`", re.compile(r"`+"), ""),
    ("~", re.compile(r"~~+"), ""),
]
_FRONT_MATTER = re.compile(r"---\n(?:[\w-]+:.*\n)(?:.+\n){0,60}?---(?:\n|$)")
_FENCE = re.compile(r"(?m)^[ \t]{0,12}```[^`\n]*$")
_QUOTE_MARK = re.compile(r"(?m)^(?:[ \t]{0,3}>)++")
_RULE = re.compile(r"[-=*_|:+ ]+")
_HEADING = re.compile(r"#{1,6} +")
_BULLET = re.compile(r"(?:[-*+\u2013] |[\u2022\u25e6\u25aa\u25cf\u2023] ?|\d{1,2}(?:[.)] |[.)]?$))(?:\[[ xX]\] )?")
_WRAPPED_HYPHEN = re.compile(r"-\n(?<=\w-\n)")

_CLOSERS = "\"')]"
_OPENERS = "\"'(["
_STOP = re.compile(r"([.!?](?<![.!?]{2})[.!?]*+[\"')\]]*+) ")
_WORDY = re.compile(r"[^\W_]")
_DOTTED = re.compile(r"(?:[A-Za-z]{1,2}\.)+[A-Za-z]")
_TOKEN = re.compile(
    r"(?:[A-Za-z]\.){2,}+|[^\W_]++(?:['-][^\W_]++|(?<=\d)[.,:]\d[^\W_]*+)*+|\.{2,}|-{2,}|\S",
)

_NEVER_LAST = frozenset("e.g i.e vs v cf viz mr mrs dr".split())
_BEFORE_NUMBERS = frozenset("no nos fig figs eq vol p pp ch sec art ca c".split())
_ABBREVIATIONS = frozenset(
    """ms prof sr jr sen rep gov gen lt col sgt capt cmdr adm maj rev hon pres messrs mme mt ft st approx etc inc ltd
    co corp bros dept univ ave blvd rd al jan feb apr jun jul aug sep sept oct nov dec calif fla lb lbs oz hr hrs yr
    yrs sq""".split()
)
# A capital after one of these is a label, not an initial.
_LABELLED = frozenset("vitamin point object plan type group option letter side step".split())
# Capitalised, these start a sentence; they are not part of a name.
_SENTENCE_OPENERS = frozenset(
    """The A An This That These Those It It's Its He She They We You His Her Their Our Your My There Here But And So
    Yet However Then Now When While If As In On At For With After Before Because What Why How Who Where Some
    Many Most All Each Every Imagine Think Let's""".split()
)
_CANNOT_END = frozenset("""the a an of to in on at by for with from and or but as that than is are was were""".split())
_NARROWEST_WRAP = 20


def clean(text: str) -> str:
    """Plain text without Markdown, fancy characters or hard wraps.

    Blank lines separate its paragraphs, headings and list items.
    """
    return "\n\n".join(_blocks(text))


def sentences(text: str) -> list[str]:
    """The sentences of the cleaned text. A heading or a list item is a sentence of its own."""
    return [part for block in _blocks(text) for part in _split(block) if _WORDY.search(part)]


def tokens(text: str) -> list[str]:
    """Words and punctuation marks, case kept. "don't", "well-known" and "3.50" are one token."""
    found = []
    for chunk in _plain(text).split():
        if chunk.isalnum():
            found.append(chunk)
        else:
            found += _TOKEN.findall(chunk)
    return found


def words(text: str) -> list[str]:
    """The tokens that are not punctuation. Numbers are words."""
    return [token for token in tokens(text) if token[0].isalnum()]


def _plain(text: str) -> str:
    if text.isascii():
        return text
    text = _FANCY_CHARACTER.sub(lambda match: _PLAIN_CHARACTERS[match[0]], text)
    return unicodedata.normalize("NFKC", text)


def _without_inline_marks(text: str) -> str:
    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
    if "```" in text:
        *closed, rest = _FENCE.split(text)
        text = "\n\n".join([*closed[::2], rest])  # Code between two fences is not prose.
    if ">" in text:
        text = _QUOTE_MARK.sub("", text)
    for character, pattern, replacement in _INLINE_MARKS:
        if character in text:
            text = pattern.sub(replacement, text)
    return text


def _blocks(text: str) -> Iterator[str]:
    """Paragraphs, headings and list items, each on one line."""
    text = _plain(_ENTITY.sub(lambda match: html.unescape(match[0]), text))
    run: list[str] = []
    for raw in [*_without_inline_marks("\n".join(text.splitlines())).split("\n"), ""]:
        line = " ".join(raw.split())
        alone = _standing_alone(line)
        if alone is None:
            run.append(line)
            continue
        yield from _unwrap(run)
        yield from filter(None, alone)
        run = []


def _standing_alone(line: str) -> list[str] | None:
    """The blocks of a line that never joins its neighbours, or None for an ordinary line."""
    if not line or _RULE.fullmatch(line):
        return []
    if _HEADING.match(line):
        title = line.strip("# ")
        bullet = _BULLET.match(title)
        return [title[bullet.end() :] if bullet else title]
    if line[0] == "|" == line[-1]:
        return [cell.strip() for cell in line.split("|")]
    return None


def _unwrap(lines: list[str]) -> Iterator[str]:
    """Join consecutive lines, except at list items and after unmarked headings."""
    bullets = [_BULLET.match(line) for line in lines]
    is_list = sum(map(bool, bullets)) > 1
    width = max([_NARROWEST_WRAP, *map(len, lines)])
    block: list[str] = []
    for line, bullet in zip(lines, bullets, strict=True):
        if bullet and (is_list or not block or _ends_sentence(block[-1])):
            starts_block, line = True, line[bullet.end() :]
        else:
            starts_block = bool(block) and _is_heading(block, line, width)
        if starts_block and block:
            yield _joined(block)
            block = []
        if line:
            block.append(line)
    if block:
        yield _joined(block)


def _joined(lines: list[str]) -> str:
    return lines[0] if len(lines) == 1 else _WRAPPED_HYPHEN.sub("-", "\n".join(lines)).replace("\n", " ")


def _ends_sentence(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith((".", "!", "?", ":"))


def _is_heading(block: list[str], following: str, width: int) -> bool:
    """Whether the writer, not a wrapping editor, broke the block's last line without a full stop."""
    line = block[-1]
    first = following.partition(" ")[0]
    if not first.lstrip(_OPENERS)[:1].isupper():
        return False
    if line.rstrip(_CLOSERS).endswith((".", "!", "?", ",", ";", "-")):
        return False
    if line.rpartition(" ")[2] in _CANNOT_END or (len(block) > 1 and not _ends_sentence(block[-2])):
        return False
    had_room = len(line) + len(first) < 0.9 * width
    return had_room or (len(block) == 1 and line[-1] != ":" and first in _SENTENCE_OPENERS)


def _split(block: str) -> Iterator[str]:
    start = 0
    for stop in _STOP.finditer(block):
        mark, end = stop.span()
        earlier, _, before = block[max(start, mark - 12) : mark].rpartition(" ")
        after = block[end : end + 12].partition(" ")[0].lstrip(_OPENERS)
        is_label = len(before) == 1 and earlier.rpartition(" ")[2].lower() in _LABELLED
        if is_label or _is_boundary(before.lstrip(_OPENERS), stop[1], after):
            yield block[start : end - 1]
            start = end
    yield block[start:]


def _is_boundary(before: str, mark: str, after: str) -> bool:
    """Whether `mark` ends a sentence, given the words on either side of it."""
    if after.startswith("."):
        return False
    if mark != ".":
        return not after[:1].islower() or mark in ("?", "!")
    lower = before.lower()
    if lower in _NEVER_LAST or (lower in _BEFORE_NUMBERS and after[:1].isdigit()):
        return False
    is_initial = len(before) == 1 and before.isupper() and before != "I"
    if is_initial or lower in _ABBREVIATIONS or ("." in before and _DOTTED.fullmatch(before)):
        return after.rstrip(",") in _SENTENCE_OPENERS
    return True
