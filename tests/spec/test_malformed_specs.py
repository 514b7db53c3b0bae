"""Whatever a spec holds, the only outcomes are a spec and an `InputError`."""

import copy
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from auditgen.errors import InputError
from auditgen.spec.arms import list_arms
from auditgen.spec.loader import load_spec

seeded = settings(
    max_examples=200,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
SPEC = {
    "about": {"limitations": ["a"], "simulated": True},
    "data": {
        "path": "a.csv",
        "id": "id",
        "encoding": "cp1252",
        "include": {"age": {"min": 40}, "race": ["A"]},
        "missing": {"x": [0]},
        "recode": {"sex": {"1": "Male"}},
        "history": {"path": "b.csv", "time": "t", "step": 1, "steps": 2},
    },
    "external": [{"name": "E", "where": {"year": 2018}}],
    "outcomes": [{"column": "y", "positive": {"min": 1}}],
    "favorable_prediction": "positive",
    "groups": [{"column": "age", "privileged": "<50", "bins": [50]}],
    "features": {"a": ["x"]},
    "models": [
        {"name": "S", "type": "score", "column": "s", "threshold": {"top": 0.1}},
        {"name": "F", "type": "random_forest", "params": {"max_features": 0.5}},
        {"name": "G", "type": "xgboost", "search": {"max_depth": [2]}},
        {"name": "P", "type": "pce", "inputs": {"hdl": "h"}},
    ],
    "mitigations": ["reweighing", {"type": "relabel", "column": "z"}],
    "evaluation": {"fractions": [0.6, 0.2, 0.2], "tuning": {"folds": 3}},
    "analyses": {"odds_ratio": {"adjust_for": ["x"]}},
    "policy": [{"metric": "di", "min": 0.8}],
    "primary": {"model": "G"},
    "report": {"frameworks": ["tripod_ai"]},
}
WORDS = st.sampled_from(
    [*SPEC, "type", "score", "xgboost", "params", "min", "top", "name", "FILL_IN", "", "<mapping>"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | st.text(max_size=3)
VALUES = st.recursive(
    WORDS | SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS | SCALARS, inner, max_size=2),
    max_leaves=4,
)
SYNTAX = st.sampled_from([*"[]{}:,-?#&*!|>'\"%@`\t\n\\\0", "&a ", "*a", "<<: ", "\n---\n", "\\U"])


def places(value, keys=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*keys, key)
            yield from places(item, (*keys, key))


def check(source, name):
    try:
        spec = load_spec(source)
    except InputError as error:
        assert error.problems
        assert all(name in problem.lower() for problem in error.problems)
    else:
        assert list_arms(spec)


def test_the_unchanged_spec_loads():
    assert len(list_arms(load_spec(SPEC))) == 8


@seeded
@given(st.sampled_from(list(places(SPEC))), VALUES, st.none() | WORDS)
def test_any_value_in_any_place(keys, value, new_key):
    holder = document = copy.deepcopy(SPEC)
    for key in keys[:-1]:
        holder = holder[key]
    holder[new_key if new_key and isinstance(holder, dict) else keys[-1]] = value
    check(document, "the spec")


@settings(seeded, max_examples=seeded.max_examples // 2)
@given(
    st.lists(
        st.tuples(st.integers(0, 900), st.integers(0, 3), SYNTAX | st.text(max_size=2)), max_size=3
    )
)
def test_damaged_text(tmp_path, splices):
    text = "".join(f"{key}: {json.dumps(value)}\n" for key, value in SPEC.items())
    for at, cut, insert in splices:
        text = text[:at] + insert + text[at + cut :]
    (tmp_path / "spec.yaml").write_text(text, encoding="utf-8")
    check(tmp_path / "spec.yaml", "spec.yaml")
