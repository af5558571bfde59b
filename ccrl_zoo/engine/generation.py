"""Sampling from a model that is not being trained."""

from collections.abc import Iterator, Sequence
from functools import partial

from torch import Tensor

from ccrl_zoo.answers import Answer, Prompt
from ccrl_zoo.config import Config
from ccrl_zoo.engine import compiling
from ccrl_zoo.engine.drawing import Request, Sampling, Stream
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.plan import Plan
from ccrl_zoo.engine.policy import Policy, load_model, path_maker
from ccrl_zoo.engine.team import Team
from ccrl_zoo.plugin import Plugin


def generate(
    config: Config, prompts: Sequence[Prompt], wanted: Sequence[tuple[int, int]], decoders: Sequence[Plugin] = ()
) -> Iterator[tuple[int, Answer]]:
    """An answer for each (prompt number, sample number) in `wanted`, with its place there, in the order that they end.

    The pair and the seed fix an answer's random numbers, whatever else is asked for. Temperature 0 is greedy.
    """
    team, rollout = Team(), config.rollout
    plan = Plan.make(config, prompts, team, needs=None)
    model = load_model(config.model.name, plan.dtype, team.device)
    # Decoding alone gains less from compiling than a whole training step does
    tokens = len(wanted) * rollout.max_new_tokens // 20
    compiled = compiling.decide(config.model.compile, team.device, plan.parameters, tokens)
    path = path_maker(model, compile_layers=compiled, checkpointing=False)(model)
    adjustments = [partial(_adjust, decoder) for decoder in decoders]
    stop_ids = plan.codec.stop_ids(model.generation_config)
    sampling = Sampling(rollout.max_new_tokens, rollout.temperature, stop_ids, adjustments)
    requests = [
        Request(
            plan.prompts[prompt][1], (config.seed, Stream.GENERATION, prompt, sample) if rollout.temperature else None
        )
        for prompt, sample in wanted
    ]
    for place, completion in Policy(path, Heads(), sampling, plan.budget).stream(requests):
        yield place, plan.codec.answer(prompts[wanted[place][0]], completion, rollout.max_new_tokens)


def _adjust(decoder: Plugin, context: Tensor, logits: Tensor) -> Tensor:
    adjusted: Tensor = decoder.hook.adjust(context=context, logits=logits)
    return adjusted
