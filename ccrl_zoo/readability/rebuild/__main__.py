"""Rebuild the scorer's word table, tagger, coefficients and calibration, and print their agreement."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability.analysis import Analyzer
from ccrl_zoo.readability.calibration import INDICES, Calibration
from ccrl_zoo.readability.lexicon import Lexicon
from ccrl_zoo.readability.model import Model
from ccrl_zoo.readability.rebuild import grammar, teacher, validate, words
from ccrl_zoo.readability.rebuild.fit import Corpus, Fitter
from ccrl_zoo.readability.rebuild.sources import Sources
from ccrl_zoo.readability.scorer import estimate
from ccrl_zoo.readability.store import DATA, SCORER_VERSION, Array, save_arrays

# Cai et al., Table 2, in the order of INDICES.
_PAPER_CORRELATIONS = (0.82, 0.17, -0.09, 0.21, -0.06, -0.05, 0.30, 0.26, 1.0)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m ccrl_zoo.readability.rebuild", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora that docs/readability.md describes")
    parser.add_argument("--answers", type=Path, required=True, help="JSON Lines with `text`, to calibrate on")
    parser.add_argument("--output", type=Path, default=DATA, help="where the files go (default: the package)")
    parser.add_argument("--cache", type=Path, help="a file that keeps spaCy's labels for the next rebuild")
    return parser.parse_args()


def build_analyzer(prose: list[str], cache: Path, folder: Path) -> tuple[Analyzer, Array]:
    """Write the word table and the grammar tables. Also returns the words' vectors."""
    vocabulary = words.vocabulary()
    vectors = words.unit_vectors(vocabulary, teacher.load_pipeline("en_core_web_lg").vocab)
    parses = teacher.parse(prose, cache)
    save_arrays(folder / "words.npz", words.word_table(vocabulary, vectors, parses))
    weights, accuracy = grammar.train_grammar(Lexicon(folder), parses)
    save_arrays(folder / "grammar.npz", weights)
    print("Held-out agreement with spaCy:", ", ".join(f"{name} {share:.1%}" for name, share in accuracy.items()))
    return Analyzer(folder), vectors


def write_calibration(answers: list[str], analyzer: Analyzer, model: Model, folder: Path) -> None:
    fitted = Calibration.fit(filter(None, estimate(answers, analyzer, model))).indices
    papers = zip(INDICES, _PAPER_CORRELATIONS, strict=True)
    Calibration({index: replace(fitted[index], correlation=r) for index, r in papers}).save(folder / "calibration.json")


def write_reference(scores: dict[str, Array], folder: Path) -> None:
    percentiles = {name: np.percentile(scores[name], range(101)).round(3).tolist() for name in (*INDICES, "ease")}
    (folder / "reference.json").write_text(json.dumps({"version": SCORER_VERSION, "percentiles": percentiles}) + "\n")


def rebuild(sources: Sources, cache: Path, folder: Path) -> None:
    analyzer, vectors = build_analyzer(sources.prose, cache, folder)
    fitter = Fitter(
        Corpus.of(sources.cohmetrix, analyzer), Corpus.of(sources.clear, analyzer), sources.recipes, vectors
    )
    model = fitter.fit(np.arange(len(sources.cohmetrix)), np.arange(len(sources.clear)))
    save_arrays(folder / "model.npz", vars(model))
    write_calibration(sources.answers, analyzer, model, folder)
    write_reference(model.predict(fitter.clear.batch), folder)

    held_out = validate.cross_validate(fitter)
    print(validate.table("Cross-validated", held_out, fitter.cohmetrix))
    print(validate.table("Cross-validated", held_out, fitter.clear, ["ease"]))
    if sources.school:
        school = Corpus.of(sources.school, analyzer)
        print(validate.table("Never fitted on", model.predict(school.batch), school))


def main() -> None:
    arguments = _arguments()
    try:
        sources = Sources.read(arguments.data, arguments.answers)
        arguments.output.mkdir(parents=True, exist_ok=True)
        # The files depend on one another, so none is replaced until all are built.
        with TemporaryDirectory(dir=arguments.output) as scratch:
            built = Path(scratch, "built")
            built.mkdir()
            rebuild(sources, arguments.cache or Path(scratch, "labels.json"), built)
            for file in built.iterdir():
                file.replace(arguments.output / file.name)
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
