"""Decides whether the tuned path can serve a model, by comparing it with the plain path on a few made-up tokens."""

import torch
from torch import Tensor
from transformers import PreTrainedModel

from ccrl_zoo.engine.cache import Prefill
from ccrl_zoo.engine.drawing import Request, Sampling
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.network import Network
from ccrl_zoo.engine.packing import Example, Pack
from ccrl_zoo.engine.plain import PlainPath
from ccrl_zoo.engine.tuned import TunedPath

PROMPTS = ((3, 4, 5, 6, 7), (3, 4, 5, 6, 7), (6, 5, 3))
TOLERANCE = {torch.float32: 1e-3, torch.bfloat16: 0.1}


@torch.no_grad()
def obstacle(model: PreTrainedModel) -> str | None:
    """Why the tuned path cannot serve this model, or None if it can."""
    try:
        return _unseen_limit(model) or _difference(model)
    except NotImplementedError as error:
        return str(error)
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
        return f"its layers do not take packed rows ({type(error).__name__})"


@torch.no_grad()
def logit_offset(model: PreTrainedModel) -> float:
    """How far from zero the model's logits lie."""
    logits = model(input_ids=torch.tensor(PROMPTS[:1], device=model.device), use_cache=False).logits
    return float(logits.float().mean(-1).abs().max())


def _unseen_limit(model: PreTrainedModel) -> str | None:
    """What a short probe would miss: layers that only show their difference on long sequences."""
    config = model.config.get_text_config()
    kinds = list(getattr(config, "layer_types", None) or ())
    if others := set(kinds) - {"full_attention", "sliding_attention"}:
        return f"it has layers of type {', '.join(sorted(others))}"
    prefill = Prefill(Pack([Example(PROMPTS[0], (0,))], model.device))
    Network(model).hidden(prefill.pack.tokens, prefill.pack.positions, prefill)
    window = getattr(config, "sliding_window", None) or None
    declared = [window if kind == "sliding_attention" else None for kind in kinds] or [window] * len(prefill.windows)
    return None if declared == prefill.windows else "its attention window is not given to the attention interface"


def _difference(model: PreTrainedModel) -> str | None:
    tuned, plain = TunedPath(model), PlainPath(model)
    requests = [Request(prompt, (number,)) for number, prompt in enumerate(PROMPTS)]
    sampled = dict(tuned.sample(requests, Sampling(4, 1.0, ()), Heads(), len(requests)))
    examples = [Example(prompt, sampled[number].tokens) for number, prompt in enumerate(PROMPTS)]
    ours, theirs = (path.read(examples, 1.0, entropy=False) for path in (tuned, plain))
    sampler_logp = torch.cat([torch.from_numpy(sampled[number].figures[:, 0]) for number in range(len(PROMPTS))])
    tolerance = TOLERANCE[model.dtype]
    if _relative(ours.hidden, theirs.hidden) > tolerance:
        return "packing changes its hidden states"
    rounding = logit_offset(model) * torch.finfo(model.dtype).eps
    if (
        max((logp.cpu() - theirs.logp.cpu()).abs().mean() for logp in (ours.logp, sampler_logp))
        > 2 * tolerance + rounding
    ):
        return "its logits are more than its output layer's"
    return None


def _relative(ours: Tensor, theirs: Tensor) -> float:
    return float((ours.float() - theirs.float()).norm() / theirs.float().norm())
