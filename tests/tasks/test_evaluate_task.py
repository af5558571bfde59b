import csv
import json
import re
from pathlib import Path
from statistics import fmean, stdev

import pytest
from reporting.made_up_runs import make_run, write_lines

from ccrl_zoo.prompts import analogy_prompt
from ccrl_zoo.readability import score
from ccrl_zoo.reporting import answer_sets

EASY = [
    "The moon pulls the sea. So the water goes up and down.",
    "Think of a bath. You move, and the water moves with you.",
    "A dog pulls on its lead. The moon pulls like that on the sea.",
]
HARD = [
    "Gravitational differentials necessitate periodic oceanic displacement across planetary surfaces.",
    "Lunar attraction generates considerable hydrological variability throughout continental boundaries.",
    "Astronomical configurations determine the amplitude of alternating maritime elevations.",
]


def rows(label, texts, prompt="Explain tides.", **more):
    return [{"label": label, "prompt": prompt, "text": text, **more} for text in texts]


def unlabelled(texts, **more):
    return [{"prompt": "Explain tides.", "text": text, **more} for text in texts]


@pytest.fixture
def evaluate(cli):
    """Each set's record, and what was printed on one line. Takes rows, or the name of an input."""

    def run(source, *arguments):
        if not isinstance(source, str | Path):
            write_lines(Path("answers.jsonl"), source)
            source = "answers.jsonl"
        code, printed = cli("task=evaluate", f"input={source}", "output=out.jsonl", *arguments)
        records = map(json.loads, Path("out.jsonl").read_text().splitlines()) if code == 0 else ()
        return {record["label"]: record for record in records}, " ".join(printed.split())

    return run


def test_table_6_has_each_sets_mean_with_an_interval_over_its_answers(evaluate):
    found, printed = evaluate(rows("Model", HARD) + rows("Human", EASY))
    easy, hard = ([score(text)["RDFRE"] for text in texts] for texts in (EASY, HARD))
    human = found["Human"]
    assert (human["n"], human["RDFRE"]) == (3, pytest.approx(fmean(easy)))
    assert human["RDFRE_high"] - human["RDFRE"] == pytest.approx(4.30265 * stdev(easy) / 3**0.5, rel=1e-5)
    assert human["RDFRE_change"] == pytest.approx(fmean(easy) - fmean(hard))
    assert (human["RDFRE_best"], found["Model"]["RDFRE_best"]) == (True, False)
    assert f"*{fmean(easy):.2f}" in printed
    assert "†" not in printed


def test_diversity_is_measured_on_a_common_count_of_answers(evaluate):
    found, printed = evaluate(rows("few", EASY[:1] * 2) + rows("many", EASY[:1] * 10))
    # Two copies of a text: half of the sentences are distinct. Ten would give a tenth.
    assert [(row["samples_per_prompt"], row["dist_sent"], row["n"]) for row in found.values()] == [
        (2, 50, 2),
        (2, 50, 10),
    ]
    assert "measured on 2 drawn at random" in printed


def test_a_prompt_with_too_few_answers_is_left_out_of_diversity_and_named(evaluate):
    found, printed = evaluate(rows("few", EASY[:2]) + rows("many", EASY[:1] * 10), "evaluate.samples=4")
    assert [row["dist_sent"] for row in found.values()] == [None, 25]
    assert "few: diversity leaves out 1 of 1 prompt, with fewer than 4 answers" in printed


def test_one_answer_a_prompt_gives_readability_and_says_why_there_is_no_diversity(evaluate):
    found, printed = evaluate(rows("a", EASY[:1]) + rows("b", HARD[:1]))
    assert "RDFRE" in found["a"]
    assert not {"self_bleu", "dist_sent"} & set(found["a"])
    assert "diversity cannot be measured" in printed


def test_the_order_of_rows_does_not_change_the_draw(evaluate):
    answers = rows("a", EASY + HARD)
    draws = [evaluate(order, "evaluate.samples=2")[0]["a"]["distinct_1"] for order in (answers, answers[::-1])]
    assert draws[0] == draws[1]


def test_unscorable_answers_and_different_topics_are_flagged(evaluate):
    found, printed = evaluate(rows("a", [*EASY, ""]) + rows("b", HARD, "Explain inflation."))
    assert found["a"]["scorable"] == 0.75
    assert "a: 1 of 4 answers cannot be scored" in printed
    assert "do not answer the same prompts" in printed


def test_a_spreadsheet_as_people_type_it_gives_the_clean_files_result(evaluate):
    clean, _ = evaluate(rows("Human", EASY))
    with Path("typed.csv").open("w", encoding="utf-8-sig", newline="") as file:
        typed = zip(
            ("Human", "human ", "HUMAN"), ("Explain tides.", "Explain  tides. ", "Explain tides."), EASY, strict=True
        )
        csv.writer(file, delimiter=";").writerows([("Who", "Prompt", "Answer"), *typed])
    assert evaluate("typed.csv", "evaluate.label=who", "evaluate.column=answer")[0] == clean


def test_a_folders_files_subfolders_and_steps_are_sets(evaluate, tmp_path):
    (tmp_path / "sets" / "pupils").mkdir(parents=True)
    write_lines(tmp_path / "sets" / "ours.jsonl", unlabelled(HARD, step=0) + unlabelled(EASY, step=30))
    for number, text in enumerate(EASY[:2]):
        (tmp_path / "sets" / "pupils" / f"{number}.txt").write_text(text)
    found, _ = evaluate("sets", "evaluate.baseline=pupils")
    assert {label: row["n"] for label, row in found.items()} == {"ours, step 0": 3, "ours, step 30": 3, "pupils": 2}
    assert [row["RDFRE_change"] is None for row in found.values()] == [False, False, True]


def test_a_column_that_only_looks_like_a_label_does_not_split(evaluate):
    assert list(evaluate(unlabelled(EASY, model=0.5) + unlabelled(HARD, model=0.7))[0]) == ["answers"]
    sourced = unlabelled(EASY, source="a book") + unlabelled(HARD, source="a site")
    assert list(evaluate(sourced)[0]) == ["a book", "a site"]
    assert list(evaluate(sourced, "evaluate.label=")[0]) == ["answers"]


def test_a_run_stands_for_its_evaluation_answers(evaluate, tmp_path):
    run = make_run(tmp_path / "runs", samples=[unlabelled(HARD), unlabelled(EASY)])
    assert list(evaluate(run)[0]) == ["job000, step 0", "job000, step 3"]
    assert "task=report" in evaluate("runs")[1]


def test_a_generated_dataset_gives_table_3(evaluate):
    prompts = {name: analogy_prompt("tides", name).text for name in ("PCSYNz", "none")}
    answers = unlabelled(EASY, prompt=prompts["PCSYNz"]) + unlabelled(HARD, prompt=prompts["none"])
    found, printed = evaluate([{**row, "concept": "tides"} for row in answers])
    assert list(found) == ["answers", "PCSYNz"]
    assert found["PCSYNz"]["RDFRE_change"] > 50
    assert "Readability by enhancement prompt" in printed
    assert "†" not in printed


def test_an_ascii_terminal_gets_the_tables_too(cli, monkeypatch):
    write_lines(Path("a.jsonl"), rows("Zoë", EASY))
    with Path("screen").open("w", encoding="ascii") as screen, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", screen)
        assert cli("task=evaluate", "input=a.jsonl")[0] == 0
    assert re.search(r"FRE\^.*Zo\?", Path("screen").read_text(), re.DOTALL)


@pytest.mark.hub
def test_recognition_compares_the_concepts_of_a_whole_set(evaluate):
    tides, prices = EASY[0], "Prices rise, so your money buys less each year."
    sets = {"right": (tides, prices), "swapped": (prices, tides)}
    found, _ = evaluate(
        [
            {"label": label, "concept": concept, "text": text}
            for label, texts in sets.items()
            for concept, text in zip(("tides", "inflation"), texts, strict=True)
        ]
    )
    assert (found["right"]["recognised"], found["swapped"]["recognised"]) == (1, 0)


def test_other_metrics_get_a_table(evaluate):
    found, _ = evaluate(rows("easy", EASY) + rows("hard", HARD), "metric=[textstat]")
    assert found["easy"]["gunning_fog"] < found["hard"]["gunning_fog"]
    assert "self_bleu" not in found["easy"]


def test_a_label_stays_text_in_every_output(cli):
    label = "=1+1 [red]<script>\x1b[2J"
    write_lines(Path("a.jsonl"), rows(label, EASY) + rows("b", ["<script>" + text for text in HARD]))
    code, printed = cli("task=evaluate", "input=a.jsonl", "output=tables")
    assert code == 0
    assert "[red]" in printed
    assert "\x1b" not in printed
    assert "<script>" not in Path("tables/report.html").read_text() + Path("tables/report.md").read_text()
    assert "\n'=1+1 " in Path("tables/table6.csv").read_text()


@pytest.mark.parametrize(
    ("answers", "arguments", "mend"),
    [
        (rows("a", EASY) + rows(" ", EASY), [], "line 4: 'label' must name the row's set"),
        (rows("a", EASY), ["evaluate.label=who"], "there is no 'who'"),
        (rows("a", EASY), ["evaluate.column=answer"], "there is no 'answer'"),
        (rows("Human", EASY), ["evaluate.baseline=Humans"], "Did you mean 'Human'?"),
        (rows("a", EASY), ["evaluate.samples=4"], "no prompt has more than 3 answers"),
        (rows("a", EASY), ["evaluate.samples=1"], "at least 2"),
        (rows("a", EASY), ["output=answers.jsonl"], "also an input"),
        (rows("a", EASY), ["input=."], "in the input folder"),
        ([{"label": n, "text": ""} for n in range(answer_sets.MAX_SETS + 1)], [], "more than 1,000 sets"),
        ([], [], "no texts"),
    ],
)
def test_a_mistake_names_its_mend(evaluate, answers, arguments, mend):
    found, printed = evaluate(answers, *arguments)
    assert found == {}
    assert mend in printed
