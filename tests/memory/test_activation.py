"""Expected values are read from the paper's Figure 7 or from ACT-R's printed trace, or worked out by hand."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrl_zoo.errors import UserError
from ccrl_zoo.memory import BaseLevel, inhibition

histories = st.lists(st.floats(0.05, 1e6), min_size=1, max_size=12)


@pytest.mark.parametrize(
    ("scale", "decay", "earlier", "expected", "peak"),
    [
        (0, 1, [0], [0, -1.1513, -2.3026], 1),
        (10, 0.75, [0], [-1.8906, -1.8444, -2.4663], 3.97),
        (10, 1, [0], [-2.3979, -1.8444, -2.3979], 10),
        (5, 1, [0], [-1.7918, -1.5568, -2.3514], 5),
        (10, 1, [0, 100], [-2.3030, -1.5809, -1.8631], 16.1),
        (10, 1, [0, 50, 100], [-2.1832, -1.3081, -1.4722], 21.8),
    ],
)
def test_the_curves_of_figure_7(scale, decay, earlier, expected, peak):
    base_level = BaseLevel(inhibition_scale=scale, inhibition_decay=decay)
    assert base_level.activation(np.add.outer([1, 10, 100], earlier)) == pytest.approx(expected, abs=1e-4)
    lags = np.linspace(1, 100, 9901)
    assert lags[base_level.activation(np.add.outer(lags, earlier)).argmax()] == pytest.approx(peak, rel=3e-3)


@pytest.mark.parametrize(
    ("scale", "expected"), [(0, [0.4623, 0.4432, 0.4254, 0.3780]), (5, [0.0569, 0.0685, 0.0771, 0.0903])]
)
def test_it_agrees_with_the_trace_of_act_r(scale, expected):
    ages = np.add.outer([0, 1, 2, 5], range(10, 101, 10))
    assert BaseLevel(inhibition_scale=scale).activation(ages) == pytest.approx(expected, abs=1e-4)


@given(histories, st.floats(0, 2), st.floats(0.1, 100), st.floats(0.1, 5))
def test_it_is_the_equation_and_padding_changes_nothing(ages, d, t_s, d_s):
    expected = math.log(sum(age**-d for age in ages) / (1 + (min(ages) / t_s) ** -d_s))
    assert BaseLevel(d, t_s, d_s).activation([[*ages, math.inf], [math.inf, *ages]]) == pytest.approx([expected] * 2)


@pytest.mark.filterwarnings("error")
def test_extreme_ages_stay_finite_and_no_history_is_minus_infinity():
    assert BaseLevel().activation([0]) == pytest.approx(math.log(0.05**-0.5 / 201))
    assert inhibition([1e-9, math.inf], 1e6, 100) == pytest.approx([100 * math.log(2e7), 0])
    assert BaseLevel().activation([]) == BaseLevel(decay=0).activation([math.inf]) == -math.inf


@pytest.mark.parametrize("age", [-1, math.nan])
def test_an_impossible_age_is_refused(age):
    with pytest.raises(UserError, match="negative or NaN"):
        BaseLevel().activation([1, age])


@pytest.mark.parametrize("setting", [{"decay": -1}, {"inhibition_scale": math.nan}, {"inhibition_decay": 0}])
def test_an_impossible_parameter_is_named(setting):
    with pytest.raises(UserError, match=f"^{next(iter(setting))} must be"):
        BaseLevel(**setting)


def test_the_memory_and_its_plugins_load_no_slow_library():
    modules = ["memory.lags", "memory.recall", "tasks.lags", "tasks.recall"]
    names = [f"ccrl_zoo.{name}" for name in modules]
    names += ["ccrl_zoo_plugins.shapers.memory", "ccrl_zoo_plugins.decoders.inhibition"]
    code = f"import sys, {', '.join(names)}; print({{'torch', 'spacy', 'matplotlib', 'scipy'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
