"""Runs each page's commands in order, in miniature: a tiny model, one step and one seed."""

import re
import shlex
from pathlib import Path

import pytest
from explanations import SENSIBLE

from ccrl_zoo.records.writing import write_rows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The example package is run by test_installs.py, and the launchers by test_sweeps.py
ELSEWHERE = re.compile(r"reinforce|hydra/launcher")
SMALL = {
    "train": [
        "train.steps=1",
        "rollout.completions=4",
        "rollout.max_new_tokens=12",
        "eval.samples=1",
        "eval.prompts=2",
    ],
    "generate": ["generate.samples=4", "rollout.max_new_tokens=24", "shaper=[]"],
    "train_reward": ["train_reward.epochs=1"],
}


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = [line.rpartition(" | ")[2] for block in blocks for line in block.replace("\\\n", " ").splitlines()]
    found = [shlex.split(line, comments=True) for line in lines if not ELSEWHERE.search(line)]
    return [words[1:] for words in found if words[:1] == ["ccrl-zoo"]]


def in_miniature(arguments, model):
    keys = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    task = keys.get("task", "train")
    if "resume" in keys or task not in SMALL:
        return [argument.replace("steps=60", "steps=2") for argument in arguments]
    is_sweep = "-m" in arguments or keys.get("experiment", "").startswith("study")
    own_model = keys.get("model.name", "").startswith("runs/")
    small = [*SMALL[task], *([] if own_model else [f"model.name={model}"]), *(["seed=0"] if is_sweep else [])]
    replaced = tuple(setting.partition("=")[0] + "=" for setting in small)
    return [*(argument for argument in arguments if not argument.startswith(replaced)), *small]


@pytest.fixture
def users_files(cli, tiny, monkeypatch):
    text = SENSIBLE["osmosis"]
    Path("essays").mkdir()
    for name in ("essay.md", "lesson.md", "book.txt", "essays/one.txt"):
        Path(name).write_text(text)
    Path("questions.txt").write_text("What is a tide?\nWhy is the sky blue?\n")
    for name in ("mine.py", "my_rewards.py"):
        Path(name).write_text("def brevity(prompts, texts):\n    return [-len(text) for text in texts]\n")
    write_rows(Path("answers.csv"), [{"label": "Human", "text": text} for text in SENSIBLE.values()])
    with Path("lesson.md").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        yield


@pytest.mark.hub
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.stem)
def test_a_page_s_commands_run(page, cli, tiny, users_files):
    if "runs/my-run" in page.read_text():
        cli(*in_miniature(["run_dir=runs/my-run"], tiny))
    for arguments in commands(page):
        code, printed = cli(*in_miniature(arguments, tiny))
        assert code == 0, f"{shlex.join(arguments)}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_s_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
