"""The scorer as a spaCy component: `nlp.add_pipe("ccrl_readability")` fills `doc._.readability`."""

from collections.abc import Iterable, Iterator
from itertools import tee

from spacy.language import Language
from spacy.tokens import Doc

from ccrl_zoo.readability.calibration import Calibration
from ccrl_zoo.readability.scorer import score_many


class Readability:
    """Scores `doc.text`, so the result is that of `score` whatever else is in the pipeline."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """spaCy passes `batch_size`; the scorer sizes its own batches."""
        docs, ahead = tee(docs)
        for doc, scores in zip(docs, score_many((doc.text for doc in ahead), self._calibration), strict=True):
            doc._.readability = scores
            yield doc


Doc.set_extension("readability", default=None, force=True)


@Language.factory("ccrl_readability", default_config={"calibration": None}, assigns=["doc._.readability"])
def make_readability(nlp: Language, name: str, calibration: str | None) -> Readability:
    """`calibration` is the path of a saved calibration, or None for the shipped one."""
    return Readability(Calibration.load(calibration))
