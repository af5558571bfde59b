import json

import pytest
from explanations import EASY, HARD_SENTENCE, SENSIBLE
from gaming import FOREIGN
from hypothesis import given
from hypothesis import strategies as st
from tiny_encoder import save_encoder

from ccrl_zoo import judging
from ccrl_zoo.answers import Answer, Scores
from ccrl_zoo.concepts import names, topic_of
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin, default_shapers
from ccrl_zoo.prompts import ENHANCEMENTS, analogy_prompt
from ccrl_zoo.readability import INDICES, SCORES, score

PROMPT = "Explain how interest works."
CORRELATIONS = dict(zip(INDICES, [0.82, 0.17, -0.09, 0.21, -0.06, -0.05, 0.30, 0.26, 1.0], strict=True))
UNSCORABLE = ["", "Go.", "1 2 3 4 5 6.", FOREIGN[0]]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"), [["interest", "money", "savings"], ["dog"], ["cat"]])


@pytest.fixture
def calibration(tmp_path):
    """With it, every z-score is (index - 1) / 100."""
    indices = {index: {"mean": 1, "std": 100, "correlation": r} for index, r in CORRELATIONS.items()}
    (tmp_path / "calibration.json").write_text(json.dumps({"version": 1, **indices}))
    return str(tmp_path / "calibration.json")


def rewarded(name, texts, **options):
    return judging.score(Plugin.named("reward", name, options), [Answer(PROMPT, text) for text in texts])


def guarded(name, answers, encoder):
    reward = Plugin.named("reward", name)
    options = {"relevance": {"model": encoder}}
    guards = [Plugin.named("shaper", guard, options.get(guard)) for guard in default_shapers(reward.implementation)]
    return judging.judge(reward, guards, answers)


def kept(name, answers, **options):
    """The share of its reward that each answer keeps, when that is 4 above the floor."""
    scores = Scores([0.0] * len(answers), {"z": [0.0] * len(answers)}, {"z": 1.0})
    shaped = judging.shape([Plugin.named("shaper", name, options)], answers, scores, training=True)
    return [1 + value / 4 for value in shaped.values]


@pytest.mark.parametrize(
    ("name", "options", "weights"),
    [
        ("soft", {}, CORRELATIONS),
        ("hard", {}, dict.fromkeys(["PCNARz", "PCTEMPz", "PCDCz", "PCSYNz", "CNCCaus", "RDFRE"], 1)),
        ("hard", {"threshold": 0.3}, {"PCNARz": 1, "RDFRE": 1}),
        *(("single", {"index": index}, {index: 1}) for index in INDICES),
    ],
)
def test_a_reward_is_its_weighted_sum_of_z_scores(calibration, name, options, weights):
    expected = sum(weight * (score(EASY)[index] - 1) / 100 for index, weight in weights.items())
    assert rewarded(name, [EASY], calibration=calibration, **options).values == pytest.approx([expected])


@pytest.mark.parametrize("name", ["soft", "hard", "single", "ease"])
def test_a_reward_prefers_easy_text_and_keeps_the_raw_scores(name):
    scores = rewarded(name, [EASY, HARD_SENTENCE, ""])
    assert scores.values[0] > scores.values[1] > scores.values[2]
    assert {name: scores.parts[name][::2] for name in SCORES} == {name: [score(EASY)[name], None] for name in SCORES}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("single", {"index": "PCNAR"}, "Did you mean 'PCNARz'"),
        ("hard", {"threshold": 1.5}, "No index has a correlation above"),
        ("soft", {"calibration": "nowhere.json"}, "nowhere.json"),
    ],
)
def test_a_wrong_option_is_refused_when_the_plugin_is_made(name, options, message):
    with pytest.raises(UserError, match=message):
        Plugin.named("reward", name, options)


@pytest.mark.parametrize("name", ["soft", "hard", "single", "ease"])
def test_unscorable_text_is_lowest_with_and_without_the_guards(encoder, name):
    awful = ["internationalisation characteristically " * 200 + "ends", "so so so you. you it it. " * 30, "the of and"]
    answers = [Answer(PROMPT, text, finished=False) for text in [*awful, *UNSCORABLE]]
    for values in rewarded(name, [*awful, *UNSCORABLE]).values, guarded(name, answers, encoder).values:
        assert len(set(values[len(awful) :])) == 1
        assert min(values[: len(awful)]) > values[-1]


@given(texts=st.lists(st.sampled_from([*SENSIBLE.values(), *UNSCORABLE]) | st.text(), min_size=1, max_size=4))
def test_a_reward_does_not_depend_on_the_batch(encoder, texts):
    answers = [Answer(PROMPT, text) for text in texts]
    alone = [guarded("soft", [answer], encoder).values[0] for answer in answers]
    assert guarded("soft", answers, encoder).values == alone


def test_clip_bounds_each_term():
    scores = Scores([3.5, 0.0, -7.5], {"a": [4, 0.5, None], "b": [1, 1, None]}, {"a": 1.0, "b": -0.5})
    clipped = judging.shape([Plugin.named("shaper", "clip")], [Answer("", "")] * 3, scores, training=True)
    assert clipped.values == [2.0, 0.0, -7.5]


@pytest.mark.parametrize(("term", "limit"), [("z_CNCCaus", "causal_limit"), ("z_PCNARz", "narrative_limit")])
def test_causal_words_and_narrativity_stop_paying_early(term, limit):
    scores = Scores([2.0, -2.0], {term: [2.0, -2.0]}, {term: 1.0})
    clip = Plugin.named("shaper", "clip", {limit: 0.5})
    assert judging.shape([clip], [Answer("", "")] * 2, scores, training=True).values == [0.5, -2.0]


def test_guards_work_on_a_reward_without_a_floor():
    guards = [Plugin.named("shaper", "clip"), Plugin.named("shaper", "finish", {"cost": 0.25})]
    answers = [Answer("", "a"), Answer("", "a", finished=False)]
    assert judging.shape(guards, answers, Scores([-100.0, -100.0]), training=True).values == [-100, -101]


def test_a_cut_off_answer_pays_the_cost():
    answers = [Answer(PROMPT, EASY), Answer(PROMPT, EASY, finished=False)]
    assert kept("finish", answers, cost=0.3) == pytest.approx([1, 0.7])


def test_a_short_answer_pays_the_square_of_its_shortfall():
    answers = [Answer(PROMPT, "word " * count) for count in (0, 5, 10, 500)]
    assert kept("length", answers, min_words=10) == pytest.approx([0, 0.75, 1, 1])


@pytest.mark.parametrize("concept", ["interest", None])
def test_relevance_pays_for_the_subject_and_not_for_dropping_its_name(encoder, concept):
    texts = ["Interest is money.", "It is money.", "A dog has interest, interest, interest.", "A dog."]
    on_subject, unnamed, dropped, story = kept("relevance", [Answer(PROMPT, t, concept) for t in texts], model=encoder)
    assert (on_subject, unnamed) == pytest.approx((1, 0.7))
    assert story < dropped < 0.01


def test_relevance_gains_nothing_from_a_repeated_keyword(encoder):
    answers = [Answer(PROMPT, "dog cat " + "money " * count) for count in (1, 9)]
    once, often = kept("relevance", answers, model=encoder, enough=1.0)
    assert once == often < 1


def test_the_concept_counts_before_the_prompt(encoder):
    assert kept("relevance", [Answer("Explain a dog.", "Interest is money.", "interest")], model=encoder) == [1]


def test_an_encoder_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot load shaper\.relevance\.model="):
        kept("relevance", [Answer(PROMPT, EASY)], model=str(tmp_path))


@pytest.mark.parametrize(
    "text",
    [
        *SENSIBLE.values(),
        EASY[:-25],
        "# Saving\n\nA bank account has three parts:\n\n- The sum that you pay in\n- The rate of interest\n"
        "- The number of years\n\nEach of them changes what you get back at the end.",
    ],
    ids=lambda text: text[:12],
)
def test_prose_leaves_ordinary_writing_nearly_alone(text):
    assert kept("prose", [Answer(PROMPT, text)])[0] > 0.8


def test_prose_charges_more_the_more_a_text_is_stuffed():
    answers = [Answer(PROMPT, EASY.replace(" the ", " so for so the ", count)) for count in (0, 1, 2)]
    clean, some, more = kept("prose", answers)
    assert clean > some > more


@pytest.mark.parametrize("enhancement", ENHANCEMENTS)
def test_the_topic_of_a_built_in_prompt_is_its_concept(enhancement):
    assert topic_of(analogy_prompt("enzyme kinetics", enhancement).text) == "enzyme kinetics"


@pytest.mark.parametrize(
    ("text", "concept", "expected"),
    [
        ("The tcp Three Way handshake starts.", "TCP three-way handshake", True),
        ("**Market economies** differ.", "a market economy", True),
        ("Newton\u2019s laws hold.", "Newton's law", True),
        ("Cells spend ATP.", "ATP (energy)", True),
        ("Viruses spread.", "virus", True),
        ("Masses attract.", "mass", True),
        ("You inflate a balloon.", "inflation", False),
        ("The economy has a market.", "market economy", False),
        ("A lion roars.", "ion", False),
    ],
)
def test_naming_a_concept(text, concept, expected):
    assert names(text, concept) is expected
