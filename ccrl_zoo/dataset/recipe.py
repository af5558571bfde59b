"""The settings that decide a dataset's rows. Rows made under two recipes must never share a file."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ccrl_zoo import settings
from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config
from ccrl_zoo.plugin import Plugins

_SHARED_KEYS = ("seed", "model.name", "model.precision", "rollout.max_new_tokens", "rollout.temperature")


def recipe_of(config: Config, plugins: Plugins, prompts: Sequence[Prompt]) -> dict[str, Any]:
    """Flat, under the keys of the command line. It leaves out generate.samples, so that a dataset can grow."""
    described = dict(settings.flattened(settings.describe(config, plugins, prompts)))
    decoders = {decoder.name: decoder.options for decoder in plugins.decoders}
    recipe = {
        **{key: described[key] for key in _SHARED_KEYS},
        "prompts": f"{len(prompts)} (sha256 {described['prompts_sha256'][:16]})",
        "scorer": described["versions.scorer"],
        "reward": plugins.reward.name,
        "shaper": described["choices.shaper"],
        "decoder": list(decoders),
        **{key: value for key, value in described.items() if key.startswith(("reward.", "shaper."))},
        **dict(settings.flattened(decoders, "decoder.")),
    }
    return {key: value if key == "reward" else _with_contents(value) for key, value in recipe.items()}


def _with_contents(value: Any) -> Any:
    """A model that was trained on, or a calibration that was made again, keeps its path but is not the same."""
    if not isinstance(value, str) or not os.path.exists(path := Path(value).expanduser()):  # noqa: PTH110 (never raises)
        return value
    digest = hashlib.sha256()
    for file in sorted(path.glob("*.safetensors")) if path.is_dir() else [path]:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return f"{path.resolve().name} (sha256 {digest.hexdigest()[:16]})"
