"""Each score in plain words, against the reference passages."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

from ccrl_zoo.readability.difficulty import percentile

CAUTION = "Readable does not mean true: no score checks what a text says."
REFERENCE = "school reading passages"
FEW_WORDS = 100
_BANDS = ((10, "very hard"), (30, "hard"), (70, "average"), (90, "easy"), (101, "very easy"))
_TYPICAL = (30, 70)


@dataclass(frozen=True)
class Meaning:
    title: str
    low: str
    high: str
    about: str


MEANINGS = {
    "ease": Meaning(
        "Ease", "hard to read", "easy to read", "How easy teachers would find the text. Start with this score."
    ),
    "RDFRE": Meaning(
        "Flesch reading ease",
        "long words, sentences",
        "short words, sentences",
        "Counts syllables and sentence length only. Splitting a long sentence raises it.",
    ),
    "PCNARz": Meaning(
        "Narrativity",
        "like a report",
        "like a story",
        "People, actions and everyday words raise it. Strings of nouns lower it.",
    ),
    "PCSYNz": Meaning(
        "Simple syntax",
        "complex sentences",
        "simple sentences",
        "Short sentences that are built alike raise it.",
    ),
    "PCCNCz": Meaning(
        "Concreteness",
        "abstract words",
        "words you can picture",
        "An example with things that one can see or touch raises it.",
    ),
    "PCREFz": Meaning(
        "Repeated key words",
        "words keep changing",
        "key words carry over",
        "Keeping one word for one thing, from sentence to sentence, raises it.",
    ),
    "PCDCz": Meaning(
        "Deep cohesion",
        "links left to the reader",
        "links spelt out",
        "Words such as because, if and then, which say how ideas connect, raise it.",
    ),
    "CNCCaus": Meaning(
        "Causal words",
        "few causal words",
        "many causal words",
        "Words such as because, so and make, in each 1,000 words.",
    ),
    "PCTEMPz": Meaning("Steady tense", "tense shifts", "keeps to one tense", "Keeping to one tense raises it."),
    "PCCONNz": Meaning(
        "Connectivity",
        "many ands and buts",
        "few ands and buts",
        "As in Coh-Metrix, words such as and, also and but lower it.",
    ),
}
REWARDS = {
    "soft": "the nine indices, weighted by their correlation with Flesch",
    "hard": "the sum of the indices that rise with Flesch",
    "reward": "what training would pay for this answer to its prompt",
}


@dataclass(frozen=True)
class Reading:
    """One score, placed among the reference passages."""

    name: str
    value: float

    @property
    def meaning(self) -> Meaning:
        return MEANINGS[self.name]

    @property
    def percentile(self) -> int:
        """Never 0 or 100: the reference is a sample."""
        return min(max(round(percentile(self.name, self.value)), 1), 99)

    @property
    def figure(self) -> str:
        return figure(self.name, self.value)

    @property
    def words(self) -> str:
        if self.name == "ease":
            return next(band for below, band in _BANDS if self.percentile < below)
        return self.labels[self.side]

    @property
    def labels(self) -> tuple[str, str, str]:
        return self.meaning.low, "typical", self.meaning.high

    @property
    def side(self) -> int:
        """Which of `labels` holds."""
        return bisect_right(_TYPICAL, self.percentile)


def readings(scores: Mapping[str, float | None]) -> list[Reading]:
    """`ease` first; none for a text that cannot be scored."""
    return [Reading(name, value) for name in MEANINGS if (value := scores.get(name)) is not None]


def verdict(ease: Reading) -> str:
    side = f"easier than {ease.percentile}%" if ease.percentile >= 50 else f"harder than {100 - ease.percentile}%"
    return f"{ease.words.capitalize()}: {side} of {REFERENCE}."


def figure(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:z.0f}" if name in ("RDFRE", "CNCCaus") else f"{value:z.2f}"
