from typing import ClassVar

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuraltd.config.checked import checked, experiments, section
from neuraltd.config.nested import flattened, merged
from neuraltd.config.validation import read_config, validated
from neuraltd.errors import UserError
from neuraltd.settings import ComparesRules, Rate, ours


def refusal(config, overrides):
    with pytest.raises(UserError) as caught:
        checked(merged(config, overrides))
    return str(caught.value)


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({"sed": 1}, ["sed: no such setting", "'seed'"]),
        ({"baird.network.activaton": 1}, ["baird.network.activaton", "'activation'"]),
        ({"two_state.discount": 1.5}, ["two_state.discount: 1.5", "> 0 and < 1"]),
        ({"two_state.discount": "0,9"}, ["'0,9'", "decimal point"]),
        ({"two_state.alpha_v": "-1e-4"}, ["alpha_v: '-1e-4'", "≥ 0"]),
        ({"two_state.alpha_v": "nan"}, ["alpha_v: 'nan'"]),
        ({"two_state.seeds": True}, ["seeds: True", "whole number"]),
        ({"two_state.seeds": 2.5}, ["seeds: 2.5", "whole number"]),
        ({"two_state.seeds": "1e9"}, ["seeds: '1e9'", "≤ 10000"]),
        ({"two_state.seeds": "1e999999999"}, ["seeds: '1e999999999'"]),
        ({"two_state.coding": "binary"}, ["'binary'", "one_two, zero_one"]),
        ({"two_state.initial_weights": "wide"}, ["initial_weights: 'wide'", "fan_in"]),
        ({"two_state": None}, ["two_state: None", "a mapping"]),
        ({"beta_grid.beta_v": []}, ["beta_v: []", "1 to 200"]),
        ({"beta_grid.beta_v": [0.1, "1e-1"]}, ["beta_v: [0.1, '1e-1']", "repeated"]),
        ({"baird.hidden": [7, 10**6]}, ["baird.hidden[1]: 1000000"]),
        ({"experiments": ["two_stat"]}, ["experiments: ['two_stat']", "two_state"]),
        ({"outdir": "<a>"}, ["outdir: '<a>'", "<"]),
        ({"outdir": "a{b}"}, ["outdir: 'a{b}'", "braces"]),
        ({"outdir": None}, ["outdir: None", "empty"]),
        ({"outdir": 1.1}, ["outdir: 1.1", "./"]),
        ({"sensitivity.baird.choices.stpe": [1]}, ["sensitivity.baird.stpe", "'step'"]),
    ],
)
def test_a_refusal_names_the_key_the_value_and_what_is_allowed(committed, overrides, words):
    message = refusal(committed, overrides)
    assert all(word in message for word in words), message
    assert "\n" not in message


@given(count=st.integers(1, 10_000), form=st.sampled_from(["{}", "{}.0", "{:e}", "{:.4E}", " {} "]))
def test_counts_are_read_as_people_type_them(committed, count, form):
    values = committed["baird"] | {"seeds": form.format(count)}
    assert section("baird", values, "baird").seeds == count


def as_text(value):
    if isinstance(value, dict):
        return {key: as_text(item) for key, item in value.items()}
    return [as_text(item) for item in value] if isinstance(value, list) else str(value)


@pytest.mark.parametrize("name", experiments())
def test_values_that_arrive_as_text_mean_the_same(committed, name):
    assert section(name, as_text(committed[name]), name) == section(name, committed[name], name)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)


@given(choices=st.data(), value=SCALARS | st.lists(SCALARS, max_size=3))
def test_any_value_is_accepted_or_refused_in_one_line(committed, choices, value):
    name = choices.draw(st.sampled_from(experiments()))
    key = choices.draw(st.sampled_from(list(flattened(committed[name]))))
    try:
        settings = section(name, merged(committed[name], {key: value}), name)
    except UserError as error:
        assert str(error).startswith(name) and "\n" not in str(error)
    else:
        assert section(name, settings.model_dump(mode="json"), name) == settings


def test_a_follower_takes_overrides_and_keeps_its_own(root):
    config = read_config(root / "config.yaml")
    overrides = {"two_state.discount": 0.5, "correction_trace.discount": 0.6}
    sections = checked(merged(config, overrides)).sections
    discounts = [sections[n].discount for n in ("two_state_diagnosis", "correction_trace")]
    assert discounts == [0.5, 0.6]
    assert refusal(config, {"two_state.discount": 2}).startswith("two_state.discount: 2")
    assert "is refused" in refusal(config, {"two_state.follows": "two_state_diagnosis"})


def test_a_tied_setting_takes_its_choices_value(committed):
    study = {"experiment": "two_state", "choices": {"alpha_v": ["1e-3", 0.1]}}
    config = committed | {"sensitivity": {"step": study | {"tied": {"alpha_w": "alpha_v"}}}}
    readings = checked(config).readings["step"]
    assert [(r.choices, r.settings.alpha_w) for r in readings] == [
        ({"alpha_v": 0.001}, 0.001),
        ({"alpha_v": 0.1}, 0.1),
    ]


class Rules(ComparesRules):
    VARIANTS: ClassVar = {"slow": "greedy_gq", "random": None}
    alpha: Rate = ours("α")


def rules(**values):
    return validated(Rules, {"seeds": 1, "batch": 1, "alpha": 1, "methods": ["td"]} | values, "x")


def test_a_parameter_comes_from_the_method_then_the_experiment_then_the_section():
    settings = rules(parameters={"slow": {"beta": "1e-3"}})
    assert settings.parameters_of("slow") == {"alpha": 1, "beta": 0.001}
    assert settings.parameters_of("slow", alpha=2, beta=2) == {"alpha": 2, "beta": 0.001}
    assert settings.parameters_of("random") == {}
    with pytest.raises(UserError, match=r"greedy_gq\.beta: missing"):
        settings.parameters_of("greedy_gq")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"methods": ["tdd"]}, "'tdd' is not among the methods"),
        ({"parameters": {"tdd": {}}}, "'tdd' is not among the methods"),
        ({"parameters": {"td": {"beta": 1}}}, "td has no parameter 'beta'"),
        ({"parameters": {"td": {"alpha": "0,1"}}}, "'0,1' is refused"),
        ({"parameters": {"slow": {"beta": "0,1"}}}, "'0,1' is refused"),
        ({"parameters": {"td": {"alpha": "nan"}}}, "alpha: nan is refused"),
    ],
)
def test_unknown_methods_and_parameters_are_refused(values, words):
    with pytest.raises(UserError, match=words):
        rules(**values)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 010\n", "line 1: YAML reads 010 as 8"),
        ("a:\n  b: [1, 1:30]\n", "line 2: YAML reads 1:30 as 90"),
        ("seed: 1\nseed: 2\n", "'seed' is set twice, on lines 1 and 2"),
        ("a:\n\tb: 1\n", "line 2"),
    ],
)
def test_what_yaml_would_misread_is_refused(tmp_path, text, words):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=words) as caught:
        read_config(file)
    assert "\n" not in str(caught.value)
