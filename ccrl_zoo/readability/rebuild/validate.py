"""Measures how well the model agrees with real Coh-Metrix and with teachers."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GroupKFold

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability.calibration import INDICES
from ccrl_zoo.readability.rebuild.fit import Corpus, Fitter
from ccrl_zoo.readability.store import Array

_FOLDS = 10


def cross_validate(fitter: Fitter) -> dict[str, Array]:
    """Every text's scores from a model that was fitted without it or any near copy of it."""
    scores = {name: np.zeros(len(fitter.cohmetrix.rows)) for name in INDICES}
    scores["ease"] = np.zeros(len(fitter.clear.rows))
    for (news, held_news), (rated, held_rated) in zip(_folds(fitter.cohmetrix), _folds(fitter.clear), strict=True):
        model = fitter.fit(news, rated)
        indices = model.predict(fitter.cohmetrix.batch)
        for name in INDICES:
            scores[name][held_news] = indices[name][held_news]
        scores["ease"][held_rated] = model.predict(fitter.clear.batch)["ease"][held_rated]
    return scores


def _folds(corpus: Corpus) -> Iterator[tuple[Array, Array]]:
    phrases = TfidfVectorizer(ngram_range=(4, 4), binary=True).fit_transform(row["text"] for row in corpus.rows)
    different, copies = connected_components(phrases @ phrases.T > 0.1)
    if different < _FOLDS:
        raise UserError(f"A corpus has {different} different texts, too few for {_FOLDS} folds. Add hundreds more.")
    yield from GroupKFold(_FOLDS, shuffle=True, random_state=0).split(copies, groups=copies)


def table(title: str, scores: Mapping[str, Array], corpus: Corpus, names: Sequence[str] = INDICES) -> str:
    """Pearson's r and the errors of each score, in Markdown."""
    lines = [
        f"\n{title}, {len(corpus.rows)} texts",
        "| Score | r | Mean absolute error | Mean error |",
        "|---|---|---|---|",
    ]
    correlations = []
    for name in names:
        real = corpus.column("BT_easiness" if name == "ease" else name)
        errors = scores[name] - real
        correlations.append(np.corrcoef(scores[name], real)[0, 1])
        lines.append(f"| {name} | {correlations[-1]:.3f} | {np.abs(errors).mean():.2f} | {errors.mean():+.2f} |")
    if len(names) > 1:
        lines.append(f"| mean | {np.mean(correlations):.3f} | | |")
    return "\n".join(lines)
