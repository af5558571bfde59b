import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from ccrl_zoo.answers import Prompt
from ccrl_zoo.config import Config, ModelConfig, Precision, RolloutConfig
from ccrl_zoo.engine.generation import generate
from ccrl_zoo.errors import UserError
from ccrl_zoo.plugin import Plugin
from ccrl_zoo_plugins.decoders.inhibition import Inhibition
from support import EOS, WORDS, tiny_model, tiny_tokenizer


def penalties(context, **options):
    return -Inhibition(**options).adjust(torch.tensor([context]), torch.zeros(1, max(context) + 2))[0]


def by_the_formula(context, vocabulary, alpha, tau, g, d_s, span):
    found, whole = [0.0] * vocabulary, 0
    for j, token in enumerate(context):
        m = 0
        while m < min(j, span) and context[j - 1 - m] == context[-1 - m]:
            m += 1
        if m == span:
            m, whole = m + whole, whole + 1
        found[token] = max(found[token], alpha * math.log(1 + ((len(context) - j) / (tau * g**m)) ** -d_s))
    return found


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=30), min_size=1, max_size=4),
    st.tuples(st.floats(0, 3), st.floats(0.1, 10), st.floats(1, 4), st.floats(0.5, 3), st.integers(1, 6)),
)
def test_each_row_follows_the_formula_whatever_its_neighbours_and_padding(rows, options):
    context = torch.tensor([[-1] * (33 - len(row)) + row for row in rows])
    logits = torch.linspace(-2, 2, 4 * len(rows)).view(-1, 4)
    expected = logits - torch.tensor([by_the_formula(row, 4, *options) for row in rows])
    torch.testing.assert_close(Inhibition(*options).adjust(context, logits), expected, atol=1e-4, rtol=1e-5)


def test_without_growth_it_is_the_papers_term():
    found = penalties([0, 1, 0, 2], strength=1, time_scale=10, growth=1, decay=1)
    assert found.tolist() == pytest.approx([math.log(6), math.log(13 / 3), math.log(11), 0])


@pytest.mark.parametrize("period", [1, 2, 20, 200, 1000])
def test_a_loop_of_any_period_costs_ever_more(period):
    costs = [penalties(list(range(period)) * rounds)[0] for rounds in (3, 5, 8, 12)]
    assert costs == sorted(set(costs))
    assert costs[-1] > 15


def test_one_copy_of_a_distant_passage_stays_cheap_to_its_end():
    passage = list(range(1000))
    assert max(penalties(passage + passage[:done])[done] for done in (1, 10, 100, 999)) < 0.1


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_as_a_processor_it_keeps_its_input_the_dtype_and_bans(dtype):
    scores = torch.tensor([[0, -math.inf, 0]], dtype=dtype)
    adjusted = Inhibition()(torch.tensor([[1, 99] + [0] * 3000]), scores)
    assert scores.tolist() == [[0, -math.inf, 0]]
    assert adjusted.dtype == dtype
    assert -math.inf < adjusted[0, 0] < -100
    assert adjusted[0, 1:].tolist() == [-math.inf, 0]


def test_it_breaks_a_greedy_loop_alike_in_the_engine_and_in_model_generate(tmp_path):
    model, tokenizer = tiny_model(initializer_range=0.02, tie_word_embeddings=True), tiny_tokenizer()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    model = AutoModelForCausalLM.from_pretrained(tmp_path)
    prompts = ["the cat", "a dog runs and the cat sleeps"]

    def plain(prompt, **options):
        ids = torch.tensor([[WORDS.index(word) for word in prompt.split()]])
        row = model.generate(ids, max_new_tokens=20, do_sample=False, pad_token_id=EOS, **options)[0, ids.shape[1] :]
        return tokenizer.decode(row, skip_special_tokens=True)

    rollout = RolloutConfig(max_new_tokens=20, temperature=0)
    config = Config(model=ModelConfig(str(tmp_path), Precision.fp32), rollout=rollout)
    decoders = [Plugin.named("decoder", "inhibition")]
    answers = dict(generate(config, list(map(Prompt, prompts)), [(0, 0), (1, 0)], decoders))
    for place, prompt in enumerate(prompts):
        assert answers[place].text == plain(prompt, logits_processor=[Inhibition()])
        assert len(set(plain(prompt).split())) == 1 < len(set(answers[place].text.split()))


@pytest.mark.parametrize("option", [{"strength": -1}, {"time_scale": 0}, {"growth": 0.5}, {"decay": 0}, {"span": 0}])
def test_a_bad_option_is_named(option):
    with pytest.raises(UserError, match=next(iter(option))):
        Inhibition(**option)
