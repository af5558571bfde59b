"""The paper's prompts, or the user's."""

from pathlib import Path

from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import PromptsConfig
from ccrl_zoo.errors import UserError, unknown

CONCEPTS = (
    "enzyme kinetics",
    "glycolysis",
    "TCP three-way handshake",
    "asymmetric encryption",
    "inflation",
    "market economy",
    "stock trading",
    "options trading",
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
    if config.file is not None:
        from ccrl_zoo.records.prompt_files import read_prompts

        if config.concepts:
            raise UserError("Give prompts.file or prompts.concepts, not both.")
        return read_prompts(Path(config.file))
    if not config.enhancements:
        raise UserError("prompts.enhancements is empty. For the basic prompt alone, use prompts.enhancements=[none].")
    if not all(concept.strip() for concept in config.concepts):
        raise UserError("prompts.concepts holds an empty name.")
    names = ENHANCEMENTS if "all" in config.enhancements else config.enhancements
    return [analogy_prompt(concept, name) for concept in config.concepts or CONCEPTS for name in names]


def analogy_prompt(concept: str, enhancement: str) -> Prompt:
    if enhancement not in ENHANCEMENTS:
        raise unknown("enhancement", enhancement, [*ENHANCEMENTS, "all"])
    return Prompt(f"{BASIC.format(concept=concept)} {ENHANCEMENTS[enhancement]}".rstrip(), concept)
