"""The scores that tables show: their headings, their meaning, and which way is better."""

from dataclasses import dataclass

HIGHER, LOWER = 1, -1


@dataclass(frozen=True)
class Column:
    name: str
    """As the logs have it."""
    heading: str
    about: str = ""
    direction: int = 0
    """0 where neither way is known to be better."""
    digits: int | None = 2
    """None goes by the size of the values."""

    @property
    def arrow(self) -> str:
        return {HIGHER: "↑", LOWER: "↓"}.get(self.direction, "")


READABILITY = (
    Column("PCNARz", "NAR", "narrativity", HIGHER),
    Column("PCTEMPz", "TMP", "temporality", HIGHER),
    Column("PCDCz", "DC", "deep cohesion", HIGHER),
    Column("PCSYNz", "SYN", "syntactic simplicity", HIGHER),
    Column("CNCCaus", "CAU", "causal connectives in 1,000 words", HIGHER),
    Column("RDFRE", "FRE", "Flesch reading ease", HIGHER),
)
MORE_READABILITY = (
    Column("ease", "Ease", "how easy teachers would find the text", HIGHER),
    Column("soft", "Soft", "the paper's Eq. 3, without guards", HIGHER),
    Column("hard", "Hard", "the paper's Eq. 4, without guards", HIGHER),
    Column("PCCNCz", "CNC", "word concreteness"),
    Column("PCREFz", "REF", "referential cohesion"),
    Column("PCCONNz", "CON", "explicit connectives"),
)
DIST_SENT = Column("dist_sent", "DIST-sent", "percentage of sentences that are distinct", HIGHER)
SELF_BLEU = Column("self_bleu", "SelfBLEU", "likeness of a prompt's answers, from 0 to 1", LOWER, 3)
REWARD = Column("reward", "Reward", "what training pays, with its shapers", HIGHER, None)
TRAINING = (
    REWARD,
    Column("kl", "KL", "nats an answer, from the untrained model", digits=None),
    Column("entropy", "Entropy", "nats a token"),
    Column("start_logp", "Start log p", "a token's log-probability under the untrained model"),
)
FORM = (
    Column("words", "Words", "an answer's mean length", digits=1),
    Column("tokens", "Tokens", "that length in the model's tokens", digits=1),
    Column("finished", "Finished", "share not cut off"),
    Column("scorable", "Scorable", "share that is English prose; only these have readability scores"),
    Column("names_concept", "Names concept", "share that names its concept"),
    Column("recognised", "Recognised", "share whose concept an encoder picks out with the name masked"),
)
_KNOWN = {column.name for column in (*READABILITY, *MORE_READABILITY, *TRAINING, *FORM)}


def diversity(names: list[str]) -> list[Column]:
    """These drift with the number of answers to a prompt."""
    orders = [order for name in names if (order := name.removeprefix("distinct_")) != name and order.isdecimal()]
    distinct = [Column(f"distinct_{n}", f"distinct-{n}", f"distinct {n}-grams a token", HIGHER, 3) for n in orders]
    return [DIST_SENT, SELF_BLEU, *distinct]


def others(names: list[str]) -> list[Column]:
    """Columns for what other metrics measured."""
    known = _KNOWN | {column.name for column in diversity(names)}
    return [Column(name, name, digits=None) for name in names if name not in known]
