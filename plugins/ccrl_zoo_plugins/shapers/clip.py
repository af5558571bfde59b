"""Bounds each z-score of a readability reward, so that pushing one index to an extreme stops paying."""

from dataclasses import dataclass

from ccrl_zoo.answers import Scores
from ccrl_zoo.config import require_between
from ccrl_zoo_plugins.shapers.scale import total


@dataclass
class Clip:
    limit: float = 2.5
    """In deviations, either way. A reward that is no weighted sum of z-scores is left as it is."""
    causal_limit: float = 0.6
    """The upper limit of the two indices that count words such as "so" and "make": about where people write."""
    narrative_limit: float = 2.0
    """The upper limit of narrativity. Beyond it, pronouns and the commonest words push out the subject's own."""

    def __post_init__(self) -> None:
        require_between("The clip shaper's limit", self.limit, 0)
        require_between("The clip shaper's causal_limit", self.causal_limit, 0)
        require_between("The clip shaper's narrative_limit", self.narrative_limit, 0)

    def shape(self, scores: Scores) -> Scores:
        changes = []
        for row in range(len(scores.values)):
            terms = {name: scores.parts[name][row] for name in scores.weights}
            bounded = {name: self._bound(name, term) for name, term in terms.items()}
            changes.append(total(scores.weights, bounded) - total(scores.weights, terms))
        return scores.adjusted("clip", changes)

    def _bound(self, name: str, term: float | None) -> float | None:
        tighter = {"z_CNCCaus": self.causal_limit, "z_PCDCz": self.causal_limit, "z_PCNARz": self.narrative_limit}
        return None if term is None else min(max(term, -self.limit), self.limit, tighter.get(name, self.limit))
