"""The built-in prompts, or the user's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import PromptsConfig
from ccrl_zoo.errors import UserError, unknown

PAPER_CONCEPTS = (
    "enzyme kinetics",
    "glycolysis",
    "TCP three-way handshake",
    "asymmetric encryption",
    "inflation",
    "market economy",
    "stock trading",
    "options trading",
)
CONCEPTS = (
    *PAPER_CONCEPTS,
    "photosynthesis",
    "vaccination",
    "the water cycle",
    "magnetism",
    "a jet engine",
    "plate tectonics",
    "a jury trial",
    "classical conditioning",
    "nuclear fission",
    "digestion",
    "radar",
    "a camera",
)
HELD_OUT_CONCEPTS = (
    "natural selection",
    "gravity",
    "the greenhouse effect",
    "an electric circuit",
    "blood circulation",
    "copyright",
    "a refrigerator",
    "erosion",
    "machine learning",
    "an election",
    "the placebo effect",
    "musical harmony",
)
BASIC = "Explain how {concept} works by creating an analogy."
# The paper prints only the sentence for PCSYNz. The others are ours, after each index's definition.
ENHANCEMENTS = {
    "none": "",
    "PCNARz": "Tell your analogy as a story, with familiar characters, events and everyday words.",
    "PCTEMPz": "Keep to one tense in your analogy, and make the order of events clear.",
    "PCCNCz": "Use concrete words that are easy to picture instead of abstract words in your analogy.",
    "PCDCz": "Make the causal and logical links between ideas explicit in your analogy.",
    "PCREFz": "Repeat key words and ideas from one sentence to the next in your analogy.",
    "PCCONNz": "Use explicit connectives to add, compare and contrast ideas in your analogy.",
    "PCSYNz": "Use simple syntax instead of complex syntax in your analogy.",
    "CNCCaus": "Use causal connectives, such as because and so, in your analogy.",
    "RDFRE": "Use short sentences and short words in your analogy.",
}


def load_prompts(config: PromptsConfig) -> list[Prompt]:
    """The prompts to train on, or to generate from."""
    if config.file is not None:
        from ccrl_zoo.records.prompt_files import read_prompts

        if config.concepts:
            raise UserError("Give prompts.file or prompts.concepts, not both.")
        return read_prompts(Path(config.file))
    return _analogy_prompts("concepts", _trained_concepts(config), config.enhancements)


def with_held_out(config: PromptsConfig, own: Sequence[Prompt] | None = None) -> list[Prompt]:
    """A training run's prompts: `own` or those of the settings, and then the ones that are only evaluated."""
    trained = load_prompts(config) if own is None else own
    concepts = _held_out_concepts(config) if own is None else config.held_out
    seen = {prompt.concept.casefold() for prompt in trained if prompt.concept and not prompt.held_out}
    if both := [concept for concept in concepts if concept.casefold() in seen]:
        raise UserError(f"prompts.held_out has '{both[0]}', which is trained on. List the others in prompts.concepts.")
    if all(prompt.held_out for prompt in trained):
        raise UserError("Every prompt is held out, so there is nothing to train on.")
    held_out = _analogy_prompts("held_out", concepts, config.enhancements) if concepts else []
    return [*trained, *(replace(prompt, held_out=True) for prompt in held_out)]


def evaluated_concepts(config: PromptsConfig) -> Sequence[str]:
    return _held_out_concepts(config) or _trained_concepts(config)


def _trained_concepts(config: PromptsConfig) -> Sequence[str]:
    return config.concepts or (PAPER_CONCEPTS if config.paper_only else CONCEPTS)


def _held_out_concepts(config: PromptsConfig) -> Sequence[str]:
    return config.held_out or (() if config.file or config.concepts or config.paper_only else HELD_OUT_CONCEPTS)


def _analogy_prompts(key: str, concepts: Sequence[str], enhancements: Sequence[str]) -> list[Prompt]:
    if not enhancements:
        raise UserError("prompts.enhancements is empty. For the basic prompt alone, use prompts.enhancements=[none].")
    if not all(concept.strip() for concept in concepts):
        raise UserError(f"prompts.{key} holds an empty name.")
    names = ENHANCEMENTS if "all" in enhancements else enhancements
    return [analogy_prompt(concept, name) for concept in concepts for name in names]


def analogy_prompt(concept: str, enhancement: str) -> Prompt:
    if enhancement not in ENHANCEMENTS:
        raise unknown("enhancement", enhancement, [*ENHANCEMENTS, "all"])
    return Prompt(f"{BASIC.format(concept=concept)} {ENHANCEMENTS[enhancement]}".rstrip(), concept)
