import json
import statistics

import pytest
from passages import STORY

from ccrl_zoo.errors import UserError
from ccrl_zoo.readability import INDICES, Calibration, score


def _rows():
    """Flesch is 10, 20, 60; narrativity runs against it; the others are 1, 3, 2."""
    columns = zip([1, 3, 2], [10, 20, 60], strict=True)
    return [dict.fromkeys(INDICES, other) | {"RDFRE": flesch, "PCNARz": -flesch} for other, flesch in columns]


def test_the_shipped_weights_are_the_papers_table_2():
    calibration = Calibration.load()
    weights = [calibration.soft(dict.fromkeys(INDICES, 0.0) | {index: 1.0}) for index in INDICES]
    assert weights == [0.82, 0.17, -0.09, 0.21, -0.06, -0.05, 0.30, 0.26, 1.0]


@pytest.mark.parametrize(("threshold", "kept"), [(0.0, 6), (0.26, 3), (-1.0, 9), (1.0, 0)])
def test_hard_sums_the_indices_whose_correlation_exceeds_the_threshold(threshold, kept):
    assert Calibration.load().hard(dict.fromkeys(INDICES, 0.5), threshold) == kept / 2


def test_fit_gives_means_deviations_and_correlations_and_skips_unscored_rows():
    calibration = Calibration.fit([*_rows(), dict.fromkeys(INDICES)])
    assert calibration.indices["RDFRE"].mean == 30
    assert calibration.indices["RDFRE"].std == pytest.approx(statistics.stdev([10, 20, 60]))
    assert calibration.indices["PCNARz"].correlation == pytest.approx(-1)
    assert calibration.indices["PCDCz"].correlation == pytest.approx(statistics.correlation([1, 3, 2], [10, 20, 60]))
    assert calibration.z(_rows()[1])["PCDCz"] == 1


@pytest.mark.parametrize(("rows", "cause"), [([], "got 0"), (_rows()[:2], "got 2"), (_rows()[:1] * 5, "same value")])
def test_fit_refuses_too_few_or_identical_texts(rows, cause):
    with pytest.raises(UserError, match=cause):
        Calibration.fit(rows)


def test_a_saved_calibration_loads_and_changes_only_soft_and_hard(tmp_path):
    fitted = Calibration.fit(_rows())
    fitted.save(tmp_path / "mine.json")
    assert Calibration.load(tmp_path / "mine.json") == fitted
    shipped, mine = score(STORY), score(STORY, fitted)
    assert [name for name in shipped if shipped[name] != mine[name]] == ["soft", "hard"]


def test_a_calibration_saved_by_notepad_loads(tmp_path):
    path = tmp_path / "mine.json"
    Calibration.load().save(path)
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Calibration.load(path) == Calibration.load()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, '"version": 1'),
        ({"PCDCz": None}, "PCDCz needs a number"),
        ({"RDFRE": {"mean": "high", "std": 1, "correlation": 1}}, "RDFRE needs a number"),
        ({"RDFRE": {"mean": float("nan"), "std": 1, "correlation": 1}}, "RDFRE needs a number"),
        ({"RDFRE": {"mean": 1, "std": 0, "correlation": 1}}, "must be above 0"),
    ],
)
def test_a_damaged_calibration_is_refused_with_the_cause(tmp_path, change, cause):
    path = tmp_path / "mine.json"
    Calibration.load().save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UserError, match=cause):
        Calibration.load(path)


def test_a_missing_or_unreadable_calibration_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read .*mine\.json"):
        Calibration.load(tmp_path / "mine.json")
    (tmp_path / "mine.json").write_text("mean,std")
    with pytest.raises(UserError, match=r"mine\.json is not JSON"):
        Calibration.load(tmp_path / "mine.json")
