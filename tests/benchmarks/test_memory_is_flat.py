"""Resident memory over a long run and over a serial sweep, on a tiny model."""

from support import tiny_overrides, zoo

WATCHING = """
import psutil
def reward(prompts, texts):
    with open("resident.txt", "a") as file:
        print(psutil.Process().memory_info().rss / 1e6, file=file)
    return [-abs(len(text) - 20) for text in texts]
"""


def resident_megabytes(benchmark, tiny, folder, *arguments):
    """What the process held at each step."""
    (folder / "watching.py").write_text(WATCHING)
    settings = [*tiny_overrides(tiny), "reward.path=watching.py:reward", "algo=ppo", *arguments]
    result = benchmark.pedantic(zoo, settings, {"cwd": folder}, rounds=1)
    assert result.returncode == 0, result.stderr
    return [round(float(line)) for line in (folder / "resident.txt").read_text().split()]


def test_over_2000_steps(benchmark, tiny, tmp_path):
    held = resident_megabytes(benchmark, tiny, tmp_path, "train.steps=2000", "train.lr=1e-4", "eval.samples=0")
    print(f"\nMB at steps 200, 400, ...: {held[199::200]}")
    assert held[-1] < 1.03 * held[499]


def test_over_20_jobs(benchmark, tiny, tmp_path):
    held = resident_megabytes(benchmark, tiny, tmp_path, "seed=range(20)", "-m")
    print(f"\nMB at the end of each job: {held[3::4]}")
    assert held[-1] < 1.03 * held[19]
