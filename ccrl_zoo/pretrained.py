"""Loads from a hub id or a folder, with no pickles and no remote code, and says plainly why when it cannot."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ccrl_zoo.errors import UserError


def load(auto_class: Any, name: str, key: str, **options: Any) -> Any:
    """`auto_class.from_pretrained(name)`. `key` is the setting that holds the name, for error messages."""
    name = os.path.expanduser(name)  # noqa: PTH111 (a Path would turn ./name into a hub id)
    with _explained(name, key), quiet():
        return auto_class.from_pretrained(name, trust_remote_code=False, local_files_only=not _online(name), **options)


def load_weights(auto_class: Any, name: str, key: str, **options: Any) -> Any:
    return load(auto_class, name, key, use_safetensors=True, **options)


def save(model: Any, tokenizer: Any, folder: Path, fp32_state: dict[str, Any] | None = None) -> None:
    """`fp32_state` takes the place of the weights that the model holds."""
    # Some published generation configs are ones that transformers loads but refuses to save
    generation = getattr(model, "generation_config", None)
    if generation is not None:
        try:
            generation.validate(strict=True)
        except ValueError:
            ids = {name: getattr(generation, name) for name in ("bos_token_id", "eos_token_id")}
            model.generation_config = type(generation)(**ids)
    with quiet():
        model.save_pretrained(folder, state_dict=fp32_state)
    if fp32_state is not None:
        model.config.dtype = "float32"  # or from_pretrained would round the weights to the working copy's type
        model.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    for weights in folder.glob("*.safetensors"):  # written for their owner alone, whatever the umask
        shutil.copymode(folder / "config.json", weights)


@contextmanager
def quiet() -> Iterator[None]:
    """Hides transformers' bars for reading and writing weights. The hub's download bars stay."""
    from transformers.utils import logging

    previous = logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)


@cache
def _online(name: str) -> bool:
    """Asked once, because the hub's client would retry every cached file for half a minute."""
    from huggingface_hub import get_session, hf_hub_url

    if Path(name).is_dir():
        return False
    url = hf_hub_url(name, "config.json")
    try:
        get_session().head(url, timeout=10, follow_redirects=False)
    except Exception:  # the HTTP library, and so its errors, differ between the client's versions
        return False
    return True


@contextmanager
def _explained(name: str, key: str) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        reason = str(error).strip().splitlines()[0]
        if Path(name).is_dir():
            mend = "The folder must hold a transformers model with safetensors weights, as a run's model/ does."
        else:
            mend = (
                "Give a folder that exists, or the id of a model on huggingface.co, such as "
                "HuggingFaceTB/SmolLM2-135M-Instruct. If the id is right, check the connection, "
                "and for a gated model run `hf auth login`."
            )
        raise UserError(f"Cannot load {key}={name}: {reason}\n{mend}") from error
