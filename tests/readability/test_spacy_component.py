from importlib.metadata import entry_points

import spacy
from passages import STORY, TREATISE

from ccrl_zoo.readability import Calibration, score, score_many
from ccrl_zoo.readability.component import make_readability


def test_spacy_finds_the_component_without_an_import():
    assert entry_points(group="spacy_factories")["ccrl_readability"].load() is make_readability


def test_a_pipeline_gives_the_scores_of_the_function_and_survives_saving(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("ccrl_readability")
    nlp.to_disk(tmp_path)
    texts = [STORY, "", TREATISE]
    assert nlp(STORY)._.readability == score(STORY)
    assert [doc._.readability for doc in spacy.load(tmp_path).pipe(texts)] == list(score_many(texts))


def test_the_component_takes_a_calibration(tmp_path):
    calibration = Calibration.fit(score_many([STORY, TREATISE, STORY + " " + TREATISE]))
    calibration.save(tmp_path / "mine.json")
    nlp = spacy.blank("en")
    nlp.add_pipe("ccrl_readability", config={"calibration": str(tmp_path / "mine.json")})
    assert nlp(STORY)._.readability == score(STORY, calibration) != score(STORY)
