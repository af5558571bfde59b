"""The plugin guide's code, as printed, on a tiny model."""

import re
from functools import partial
from pathlib import Path

from ccrl_zoo import api

DOCS = Path(__file__).parents[2] / "docs"


def test_the_plugin_guide_s_python_runs(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "train", partial(api.train, model=tiny, rollout={"max_new_tokens": 6}))
    names = {"__name__": __name__}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (DOCS / "plugins.md").read_text(), re.DOTALL)), names)
    assert len(names["run"].metrics) == 5
    assert names["update"].mean[2] > 0 > names["update"].mean[1]
