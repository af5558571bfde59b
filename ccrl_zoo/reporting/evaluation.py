"""The paper's Tables 6 and 7 for any sets of answers."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from ccrl_zoo import judging
from ccrl_zoo.answers import Answer
from ccrl_zoo.concepts import names
from ccrl_zoo.display import counted
from ccrl_zoo.errors import UserError, unknown
from ccrl_zoo.judging import spread
from ccrl_zoo.plugin import Plugin
from ccrl_zoo.readability import Calibration, score, score_many
from ccrl_zoo.readability.text import words
from ccrl_zoo.reporting import columns, enhancements
from ccrl_zoo.reporting.answer_sets import AnswerSet
from ccrl_zoo.reporting.document import EXAMPLE_PROMPTS, Document, Example, Quote
from ccrl_zoo.reporting.statistics import Sample, numbers, samples_of
from ccrl_zoo.reporting.tables import Entrant, Scores, Table, score_names, tabulate

_METHOD = (
    "n counts answers, and ± is a 95% interval (Student's t): "
    "over answers for readability and form, over prompts for the rest."
)
_QUOTED_SETS = 12


def evaluation_of(
    title: str,
    sets: Sequence[AnswerSet],
    metrics: Sequence[Plugin],
    *,
    samples: int | None,
    baseline: str | None,
    seed: int,
) -> Document:
    """`samples` answers to each prompt are drawn for the metrics; None is the most that every prompt allows."""
    labels = [each.label for each in sets]
    if baseline is not None and baseline not in labels:
        raise unknown("evaluate.baseline", baseline, labels)
    first = labels.index(baseline or labels[0])
    sizes = [len(answers) for each in sets for answers in each.by_prompt.values()]
    count = _common_count(sizes, samples)
    # An interval needs each answer's scores, of which the readability metric gives only the mean
    readability = [metric for metric in metrics if metric.name == "readability"]
    pooled = [metric for metric in metrics if metric not in readability]
    calibration = Calibration.load(readability[0].options["calibration"] if readability else None)
    scores = [{**_over_prompts(each, pooled, count, seed), **_over_answers(each, calibration)} for each in sets]
    entrants = [
        Entrant(
            each.label, own, len(each.answers), {} if own is scores[first] else scores[first], samples_per_prompt=count
        )
        for each, own in zip(sets, scores, strict=True)
    ]
    return Document(
        title=f"Evaluation of {title}",
        summary=f"{counted(sum(sizes), 'answer')} in {counted(len(sets), 'set')}",
        baseline="the basic prompt" if _is_table_3(sets) and sets[first].enhancement == "none" else labels[first],
        method=_METHOD,
        flags=[*_coverage_flags(sets, entrants), *(_count_flags(sets, count, sizes) if pooled else ())],
        tables=_tables(sets, entrants, count),
        examples=_examples(sets[:_QUOTED_SETS], calibration),
    )


def _common_count(sizes: Sequence[int], asked: int | None) -> int:
    if asked is not None and asked > max(sizes):
        raise UserError(f"evaluate.samples is {asked:,}, but no prompt has more than {counted(max(sizes), 'answer')}.")
    return asked or min((size for size in sizes if size > 1), default=1)


def _over_answers(each: AnswerSet, calibration: Calibration) -> Scores:
    rows = score_many((answer.text for answer in each.answers), calibration)
    return samples_of(
        {
            (each.label, place): {
                **row,
                "scorable": row["soft"] is not None,
                "words": len(words(answer.text)),
                "names_concept": names(answer.text, answer.concept) if answer.concept else None,
            }
            for place, (answer, row) in enumerate(zip(each.answers, rows, strict=True))
        }
    )


def _over_prompts(each: AnswerSet, metrics: Sequence[Plugin], count: int, seed: int) -> Scores:
    drawn = {prompt: _draw(answers, count, seed) for prompt, answers in each.by_prompt.items() if len(answers) >= count}
    everything = [answer for prompt in sorted(drawn) for answer in drawn[prompt]]
    scores: dict[str, Sample] = {}
    for metric in metrics:
        found = samples_of({prompt: judging.measure([metric], answers) for prompt, answers in drawn.items()})
        # A metric that compares prompts with each other says nothing of one alone
        scores |= found or samples_of({each.label: judging.measure([metric], everything)} if everything else {})
    return scores


def _draw(answers: Sequence[Answer], count: int, seed: int) -> list[Answer]:
    """Sorted first, so that the order of a file's rows changes nothing."""
    return Random(seed).sample(sorted(answers, key=lambda answer: answer.text), count)


def _is_table_3(sets: Sequence[AnswerSet]) -> bool:
    return len(sets) > 1 and len({each.origin for each in sets}) == 1


def _tables(sets: Sequence[AnswerSet], entrants: Sequence[Entrant], count: int) -> list[Table]:
    name, title = "table6", "Readability by set"
    if _is_table_3(sets):
        name, title = "table3", enhancements.TITLE
        entrants = [
            entrant
            if each.enhancement == "none"
            else replace(entrant, label=str(each.enhancement), section=enhancements.SECTION)
            for each, entrant in zip(sets, entrants, strict=True)
        ]
    found = score_names(entrants)
    diversity = columns.diversity(found) if count > 1 else []
    return [
        *tabulate(name, title, columns.READABILITY, entrants, ranked=True),
        *tabulate("table7", f"Diversity at {count:,} answers a prompt", diversity, entrants, ranked=True),
        *tabulate("more_readability", "More readability scores", columns.MORE_READABILITY, entrants, ranked=True),
        *tabulate("form", "Length and form", columns.FORM, entrants, ranked=False),
        *tabulate("other_metrics", "Other metrics", columns.others(found), entrants, ranked=False),
    ]


def _coverage_flags(sets: Sequence[AnswerSet], entrants: Sequence[Entrant]) -> list[str]:
    flags = [
        f"{entrant.label}: {lacking:,} of {counted(entrant.count, 'answer')} cannot be scored for readability "
        "(empty, too short or not English prose)."
        for entrant in entrants
        if (lacking := entrant.count - len(entrant.scores.get("soft", {})))
    ]
    prompts = {frozenset(each.by_prompt) for each in sets}
    concepts = {frozenset((answer.concept or "").casefold() for answer in each.answers) for each in sets}
    if len(prompts) > 1 and (len(concepts) > 1 or concepts == {frozenset([""])}):
        flags.append("The sets do not answer the same prompts, so a difference may come from the topics.")
    return flags


def _count_flags(sets: Sequence[AnswerSet], count: int, sizes: Sequence[int]) -> list[str]:
    if count == 1:
        return ["No set has two answers to one prompt, so diversity cannot be measured."]
    flags = []
    if max(sizes) > count:
        flags.append(
            f"Diversity drifts with the number of answers, so it is measured on {count:,} drawn at random for each "
            f"prompt (they have up to {max(sizes):,}). Set it with evaluate.samples. Readability uses every answer."
        )
    for each in sets:
        found = each.by_prompt
        if short := sum(len(answers) < count for answers in found.values()):
            flags.append(
                f"{each.label}: diversity leaves out {short:,} of {counted(len(found), 'prompt')}, "
                f"with fewer than {count:,} answers."
            )
        if "" in found and len(found[""]) >= count:
            flags.append(f"{each.label}: answers without a prompt or a concept count as answers to one prompt.")
    return flags


def _examples(sets: Sequence[AnswerSet], calibration: Calibration) -> list[Example]:
    """Sets are matched by concept where every answer has one, as their prompts may be worded differently."""
    by_concept = all(answer.concept for each in sets for answer in each.answers)
    firsts: dict[str, dict[str, Answer]] = {}
    for each in sets:
        for answer in each.answers:
            topic = (answer.concept if by_concept else answer.prompt or answer.concept) or ""
            firsts.setdefault(topic, {}).setdefault(each.label, answer)
    return [
        Example(topic, [_quote(label, answer, calibration) for label, answer in firsts[topic].items()])
        for topic in spread(list(firsts), EXAMPLE_PROMPTS)
    ]


def _quote(label: str, answer: Answer, calibration: Calibration) -> Quote:
    return Quote(label, answer.text, numbers(score(answer.text, calibration)), answer.finished)
