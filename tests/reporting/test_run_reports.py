import shutil

import pytest
from reporting.made_up_runs import START, make_job, make_run

from ccrl_zoo.errors import UserError
from ccrl_zoo.prompts import analogy_prompt
from ccrl_zoo.reporting.report import report_of, write_report


def rows_of(root, name):
    table = next(table for table in report_of(root).tables if table.name == name)
    return {record["label"]: record for record in table.records()}


def chart_of(root, name="figure1"):
    return next(chart for chart in report_of(root).charts if chart.name == name)


def make_group(root, algo, afters, name="RDFRE", **changes):
    """Seeds 0, 1 and 2 start at 50, 60 and 70."""
    for seed, after in enumerate(afters):
        evaluations = [{**START, name: 50 + 10 * seed}, {**START, name: after}]
        make_run(root, algo, seed, evaluations=evaluations, **changes)


def test_table_5_has_means_over_seeds_and_paired_changes(tmp_path):
    make_group(tmp_path, "ccrl", [54, 65, 76])
    make_group(tmp_path, "ppo", [51, 59, 70])
    rows = rows_of(tmp_path, "table5")
    assert list(rows) == ["Tiny-Chat + PCSYNz", "CCRL", "PPO"]
    assert [row["RDFRE"] for row in rows.values()] == [60, 65, 60]
    ccrl = rows["CCRL"]
    # Deviations of 11 and 1, over the root of 3, times 4.303
    assert (ccrl["RDFRE_low"], ccrl["RDFRE_high"]) == pytest.approx((65 - 27.33, 65 + 27.33), abs=0.01)
    assert (ccrl["RDFRE_change_low"], ccrl["RDFRE_change_high"]) == pytest.approx((2.516, 7.484), abs=0.001)
    assert [row["RDFRE_best"] for row in rows.values()] == [False, True, False]
    headings = [column.heading for column in report_of(tmp_path).tables[0].columns]
    assert headings == ["NAR", "TMP", "DC", "SYN", "CAU", "FRE"]


def test_the_highest_mean_does_not_win_without_its_interval(tmp_path):
    make_group(tmp_path, "ccrl", [70, 58, 76])
    make_group(tmp_path, "ppo", [51, 59, 70])
    assert not any(row["RDFRE_best"] for row in rows_of(tmp_path, "table5").values())


def test_failed_unfinished_and_missing_seeds_are_flagged_and_left_out(tmp_path):
    make_group(tmp_path, "ccrl", [51, 61, 71])
    make_group(tmp_path, "ppo", [52])
    make_job(tmp_path / "failed", ["seed=1", "algo=ppo"])
    make_run(tmp_path, "scst", 0, finished=False)
    make_job(tmp_path / "refused", ["algo=apa", "seed=0"], cause="No such option.")
    assert report_of(tmp_path).flags == [
        "PPO: seed 1 failed: Out of memory.",
        "PPO: seed 2 is missing.",
        "SCST: seed 0 has not finished: it is at step 3 of 4.",
        "SCST: seeds 1, 2 are missing.",
        "algo=apa: seed 0 failed: No such option.",
        "algo=apa: seeds 1, 2 are missing.",
    ]
    rows = rows_of(tmp_path, "table5")
    found = {label: (rows[label]["n"], rows[label]["flagged"], rows[label]["RDFRE"]) for label in list(rows)[1:]}
    assert found == {"CCRL": (3, False, 61), "PPO": (1, True, 52), "SCST": (0, True, None)}
    assert "PPO: seed 1 failed" in write_report(tmp_path).read_text()


def test_a_seed_that_was_run_twice_counts_once(tmp_path):
    make_group(tmp_path, "ccrl", [51, 61])
    shutil.copytree(tmp_path / "job000", tmp_path / "the copy")
    assert rows_of(tmp_path, "table5")["CCRL"]["n"] == 2
    assert report_of(tmp_path).flags == ["CCRL: seed 0 was run 2 times; only the copy counts."]


@pytest.mark.parametrize("name", ["config.yaml", "status.json", "metrics.jsonl", "evaluations.jsonl"])
@pytest.mark.parametrize("content", ["{ not: [valid\n", "[1]\n", "{}\n"])
def test_a_damaged_run_is_flagged_and_the_rest_are_reported(tmp_path, name, content):
    make_group(tmp_path, "ccrl", [51, 61, 71])
    (tmp_path / "job000" / name).write_text(content)
    assert any("cannot be read" in flag for flag in report_of(tmp_path).flags)
    assert rows_of(tmp_path, "table5")["CCRL"]["RDFRE"] == 66


def test_damaged_samples_cost_only_the_sample_answers(tmp_path):
    make_group(tmp_path, "ccrl", [51, 61])
    (tmp_path / "job000" / "samples.jsonl").write_text("not JSON\n")
    report = report_of(tmp_path)
    assert (report.examples, rows_of(tmp_path, "table5")["CCRL"]["RDFRE"]) == ([], 56)
    assert "samples.jsonl is damaged" in report.flags[0]


def test_a_sweep_without_a_single_run_still_gets_a_page(tmp_path):
    make_job(tmp_path / "a", ["task=score", "input=a.txt"], "finished")
    make_job(tmp_path / "b", ["task=score", "input=b.txt"], cause="Cannot read b.txt.")
    page = write_report(tmp_path).read_text()
    assert "input=a.txt: it is not a training run." in page
    assert "input=b.txt: it failed: Cannot read b.txt." in page


def test_a_folder_without_runs_is_refused(tmp_path):
    for folder in (tmp_path, tmp_path / "absent", tmp_path / ("x" * 300)):
        with pytest.raises(UserError, match="Give the folder"):
            report_of(folder)
    (tmp_path / "config.yaml").write_text("another: program")
    with pytest.raises(UserError, match="not a ccrl_zoo run's config"):
        report_of(tmp_path)


def test_a_model_that_stopped_writing_prose_is_flagged(tmp_path):
    make_run(tmp_path, evaluations=[{"scorable": 1.0}, {"scorable": 0.25, "RDFRE": 120}])
    assert report_of(tmp_path).flags == ["CCRL: only 25% of seed 0's answers could be scored for readability."]


def test_a_run_that_is_going_on_shows_what_it_has(tmp_path):
    run = make_run(tmp_path, finished=False)
    with (run / "metrics.jsonl").open("a") as file:
        file.write('{"step": 4, "rew')
    assert report_of(run).flags == ["CCRL: seed 0 has not finished: it is at step 3 of 4."]
    assert len(chart_of(run).series[0].points) == 3


def test_labels_hold_only_what_tells_groups_apart(tmp_path):
    for algo in ("ppo", "ccrl"):
        for rate in (1e-4, 2e-5):
            make_run(tmp_path, algo, train__lr=rate, train__kl=rate * 2, hardware__device=algo)
    labels = list(rows_of(tmp_path, "table5"))[1:]
    assert labels == ["CCRL, lr=2e-05", "CCRL, lr=0.0001", "PPO, lr=2e-05", "PPO, lr=0.0001"]
    assert report_of(tmp_path).differences[0] == ["Row", "Seeds counted", "algo", "train.lr", "train.kl"]


def test_labels_name_only_the_shapers_that_a_row_adds_or_lacks(tmp_path):
    for shapers in (["finish", "prose"], ["finish", "prose", "memory"], ["finish"]):
        make_run(tmp_path, choices__shaper=shapers)
    assert set(list(rows_of(tmp_path, "table5"))[1:]) == {"CCRL", "CCRL, +memory", "CCRL, -prose"}


def test_settings_that_shorten_to_one_label_stay_apart(tmp_path):
    for start in "ab":
        make_run(tmp_path, reward__calibration=start + "/" * 60)
    assert len(rows_of(tmp_path, "table4")) == 3


def test_table_4_compares_rewards_but_never_their_own_numbers(tmp_path):
    make_group(tmp_path, "ccrl", [151, 161, 171], "reward")
    make_group(tmp_path, "ccrl", [51, 61, 71], "reward", choices__reward="single", reward__index="PCNARz")
    rows = [(row.entrant.section, row.entrant.label) for row in report_of(tmp_path).tables[0].rows]
    assert rows == [("", "Tiny-Chat + PCSYNz"), ("Single property", "PCNARz reward"), ("Combined", "soft reward")]
    rewards = [
        (row["reward"], row["reward_change"], row["reward_best"]) for row in rows_of(tmp_path, "training").values()
    ]
    assert rewards == [(None, None, False), (61, 1, False), (161, 101, False)]
    assert "scales" in chart_of(tmp_path).caption


def test_each_model_has_an_untrained_row_of_its_own(tmp_path):
    for name, start in (("org/Small", 40), ("org/Large", 70)):
        make_run(tmp_path, evaluations=[{"RDFRE": start}, {"RDFRE": start + 1}], model__name=name)
    found = {label: row["RDFRE"] for label, row in rows_of(tmp_path, "table5").items()}
    assert found == {"Large + PCSYNz": 70, "CCRL, Large": 71, "Small + PCSYNz": 40, "CCRL, Small": 41}


def test_diversity_is_never_compared_across_sample_counts(tmp_path):
    make_group(tmp_path, "ccrl", [1, 1.1, 0.9], "self_bleu", eval__samples=4)
    make_group(tmp_path, "ppo", [9, 9.1, 8.9], "self_bleu", eval__samples=32)
    report = report_of(tmp_path)
    tables = {
        table.title: [row.entrant.label for row in table.rows[1:]] for table in report.tables if table.number == 7
    }
    assert tables == {"Diversity at 4 answers a prompt": ["CCRL"], "Diversity at 32 answers a prompt": ["PPO"]}
    assert [len(chart.series) for chart in report.charts if "self_bleu" in chart.name] == [1, 1]


def test_runs_of_another_scorer_are_not_pooled_or_ranked(tmp_path):
    make_group(tmp_path, "ccrl", [51, 61, 71])
    make_group(tmp_path, "ccrl", [151, 162, 171], versions__scorer="2")
    rows = rows_of(tmp_path, "table5")
    assert [row["RDFRE_best"] for row in rows.values()] == [False] * 4
    assert "versions of the scorer" in report_of(tmp_path).flags[0]


def test_one_seed_gets_intervals_over_its_answers_and_no_winner(tmp_path):
    samples = [[{"prompt": "p", "text": "", "RDFRE": x} for x in xs] for xs in ((50, 60, 70), (54, 65, 76))]
    run = make_run(tmp_path, evaluations=[{"RDFRE": 60, "mine": 1}, {"RDFRE": 65, "mine": 2}], samples=samples)
    row = rows_of(run, "table5")["CCRL"]
    assert (row["RDFRE_change_low"], row["RDFRE_best"]) == (pytest.approx(2.516, abs=0.001), False)
    own = rows_of(run, "other_metrics")["CCRL"]
    assert (own["mine"], own["mine_change"], own["mine_low"]) == (2, 1, None)


def test_table_3_splits_the_untrained_models_answers_by_enhancement(tmp_path):
    scores = {"none": (50, 52), "RDFRE": (70, 74), "PCNARz": (60, 61)}
    answers = [
        {"prompt": analogy_prompt("tides", name).text, "text": "", "RDFRE": value}
        for name, values in scores.items()
        for value in values
    ]
    run = make_run(
        tmp_path,
        steps=[],
        evaluations=[START],
        samples=[answers],
        prompts__enhancements=["all"],
        prompts__paper_only=True,
    )
    found = {label: (row["RDFRE"], row["RDFRE_change"]) for label, row in rows_of(run, "table3").items()}
    assert list(found.items()) == [("Tiny-Chat", (51, None)), ("PCNARz", (60.5, 9.5)), ("RDFRE", (72, 21))]
    assert "only 64 of 80 prompts were evaluated" in report_of(run).flags[0]


def test_table_3_scores_answers_that_another_reward_left_unscored(tmp_path):
    texts = {"none": "Gravitational interactions generate periodic oceanic displacement.", "RDFRE": "The sea goes up."}
    answers = [{"prompt": analogy_prompt("tides", name).text, "text": text} for name, text in texts.items()]
    run = make_run(tmp_path, steps=[], evaluations=[START], samples=[answers], prompts__enhancements=list(texts))
    assert rows_of(run, "table3")["RDFRE"]["RDFRE_change"] > 50


def test_curves_go_by_running_totals_of_completions_and_seconds(tmp_path):
    for seed, (rewards, seconds) in enumerate([((0, 2), 1), ((2, 6), 3)]):
        make_run(tmp_path, seed=seed, steps=[{"reward": reward, "seconds": seconds} for reward in rewards])
    for name, expected in (("figure1", [(32, 1), (64, 4)]), ("reward_by_time", [(2, 1), (4, 4)])):
        assert [(x.mean, y.mean) for x, y in chart_of(tmp_path, name).series[0].points] == expected
    # Deviations of the root of 2 and of 8, pooled, over the root of 2, times 12.706
    assert chart_of(tmp_path).series[0].points[0][1].margin == pytest.approx(20.09, abs=0.01)


def test_a_long_curve_is_averaged_and_not_thinned(tmp_path):
    run = make_run(tmp_path, steps=[{"reward": step % 2} for step in range(4000)])
    assert [y.mean for _, y in chart_of(run).series[0].points] == [0.5] * 40


def test_reward_against_kl_follows_the_evaluations(tmp_path):
    run = make_run(tmp_path, evaluations=[{"reward": 0, "kl": 0}, {"reward": 2, "kl": 1}, {"reward": 3, "kl": 9}])
    assert [(x.mean, y.mean) for x, y in chart_of(run, "reward_by_kl").series[0].points] == [(0, 0), (1, 2), (9, 3)]


def test_sample_answers_stand_beside_the_untrained_models(tmp_path):
    make_run(tmp_path, "ccrl")
    make_run(tmp_path, "ppo")
    (example,) = report_of(tmp_path).examples
    assert [(quote.source, quote.text) for quote in example.quotes] == [
        ("Tiny-Chat, untrained", "Answer at step 0."),
        ("CCRL", "Answer at step 3."),
        ("PPO", "Answer at step 3."),
    ]
