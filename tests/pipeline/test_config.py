import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuraltd.config.checked import checked, experiments, run_module, section
from neuraltd.config.nested import flattened, merged
from neuraltd.config.schema import schema_of, settings_in
from neuraltd.errors import UserError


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
        ({"two_state": {"episodes": 10**6, "steps": 10**6}}, ["two_state:", "16,000 MB"]),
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


@pytest.mark.parametrize("name", experiments())
def test_the_marks_in_the_config_are_the_models(root, name):
    text = (root / "config.yaml").read_text(encoding="utf-8")
    block = re.search(rf"^{name}:\n((?: .*\n)+)", text, re.MULTILINE)[1]
    marks = re.findall(r"^ +(\w+): .*# (paper|ours|tuned)$", block, re.MULTILINE)
    leaves = settings_in(schema_of(run_module(name).Settings))
    assert sorted(marks) == sorted((leaf.key.rpartition(".")[2], leaf.source) for leaf in leaves)
