"""What is remembered of a stream of scored texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ccrl_zoo.editor.scoring import COLUMNS, Scored

_FIRST = 20
_NAMED = 5


class Overview:
    def __init__(self) -> None:
        self.count = 0
        self.first: list[Scored] = []
        self.replaced: set[str] = set()
        """The input's columns that had a score's name."""
        self._unscorable_places: list[str] = []
        self._sums: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def watching(self, texts: Iterable[Scored]) -> Iterator[Scored]:
        for text in texts:
            self._add(text)
            yield text

    @property
    def means(self) -> dict[str, float]:
        """Of each score that any text has."""
        return {name: self._sums[name] / self._counts[name] for name in COLUMNS if self._counts[name]}

    @property
    def unscorable(self) -> str | None:
        """A sentence on the texts that have no scores, if there are any."""
        missing = self.count - self._counts["ease"]
        if not missing:
            return None
        more = f" and {missing - _NAMED:,} more" if missing > _NAMED else ""
        return f"No scores for {'; '.join(self._unscorable_places)}{more}: empty, too short, or not English prose."

    def _add(self, text: Scored) -> None:
        self.count += 1
        if len(self.first) < _FIRST:
            self.first.append(text)
        if text.scores["ease"] is None and len(self._unscorable_places) < _NAMED:
            self._unscorable_places.append(text.record.place)
        self.replaced |= text.scores.keys() & text.record.fields.keys()
        for name, value in text.scores.items():
            if value is not None:
                self._sums[name] += value
                self._counts[name] += 1
