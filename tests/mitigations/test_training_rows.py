"""Reweighing, resampling and SMOTE, by the rows that they hand to a model."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from auditgen.mitigations import method_for
from auditgen.mitigations.resampling import cases_to_add
from auditgen.mitigations.reweighing import reweighed
from auditgen.mitigations.smote import synthesize
from auditgen.models.encoding import dense
from tests.engine.running import training_of
from tests.helpers import SHARED, needs_shared

SMOTE = {"type": "resample_proportion", "method": "smote"}


def table(**counts):
    """Each group's cases and controls. The group `blank` has no value."""
    rows = [
        (None if group == "blank" else group, case)
        for group, (cases, controls) in counts.items()
        for case in [1] * cases + [0] * controls
    ]
    data = pd.DataFrame(rows, columns=["sex", "event"])
    return data.assign(lab=np.random.default_rng(0).normal(size=len(data)))


def handed_over(rows, mitigation, **changes):
    changes = {"features": ["sex", "lab"], "privacy": {"min_cell": 0}} | changes
    plan, training = training_of(rows, mitigations=[mitigation], **changes)
    recorder = SimpleNamespace(fit=lambda training, settings: training)
    return method_for(plan.arms[1]).fit(recorder, training, {})


def totals(data, training):
    """Each group's total weight of cases and of controls."""
    groups = data.sex.fillna("blank").to_numpy()[training.design.rows]
    sums = pd.Series(training.weight).groupby([groups, training.case]).sum()
    return {group: (sums[group, True], sums[group, False]) for group in set(groups)}


def test_reweighing_three_groups_of_four():
    case = np.array([1, 1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 0], bool)
    weights = reweighed(case, np.ones(12), list(np.arange(12).reshape(3, 4)))
    assert weights == pytest.approx([2 / 3] * 3 + [2, 1, 1, 1, 1, 2] + [2 / 3] * 3)


@needs_shared
def test_reweighing_matches_kamiran_and_calders():
    example = pd.read_csv(SHARED / "oracles" / "reweighing_example.csv")
    groups = list(example.groupby("sex").indices.values())
    weights = reweighed((example.label == 1).to_numpy(), np.ones(len(example)), groups)
    assert weights == pytest.approx(example.weight)


def test_reweighing_counts_sampling_weights():
    data = table(Male=(20, 20), Female=(10, 30))
    data["w"] = np.where((data.sex == "Male") & (data.event == 1), 5, 1)
    found = totals(data, handed_over(data, "reweighing", data={"weight": "w"}))
    # Men weigh 120 and women 40, and 110 of the 160 are cases. All is halved for a mean of 1.
    assert found["Male"] == pytest.approx((60 * 11 / 16, 60 * 5 / 16))
    assert found["Female"] == pytest.approx((20 * 11 / 16, 20 * 5 / 16))


def test_resample_size_makes_every_group_as_large_as_the_largest():
    data = table(Male=(20, 30), Female=(30, 170), Other=(12, 13))
    training = handed_over(data, "resample_size")
    assert {sum(pair) for pair in totals(data, training).values()} == {200}
    assert training.weight.min() == 1
    assert (training.weight % 1 == 0).all()


def test_the_cvd_studys_counts():
    assert cases_to_add([(2536, 20_828), (3330, 39_000)]) == [0, 1418]


@pytest.mark.parametrize("mitigation", ["resample_proportion", SMOTE], ids=["duplicate", "smote"])
def test_resample_proportion_adds_cases_up_to_the_highest_odds(mitigation):
    data = table(Male=(20, 30), Female=(30, 170), Other=(12, 50))
    # 170 * 20 // 30 and 50 * 20 // 30.
    expected = {"Male": (20, 30), "Female": (113, 170), "Other": (33, 50)}
    assert totals(data, handed_over(data, mitigation)) == expected


@pytest.mark.parametrize(
    "mitigation", ["resample_size", "resample_proportion", "reweighing", SMOTE]
)
def test_small_and_unnamed_groups_are_left_alone_and_set_no_target(mitigation):
    large = {"Male": (20, 30), "Female": (30, 170)}
    data = table(**large, Other=(40, 9), blank=(300, 20))
    found = totals(data, handed_over(data, mitigation))
    assert (found.pop("Other"), found.pop("blank")) == ((40, 9), (300, 20))
    alone = table(**large)
    assert found == totals(alone, handed_over(alone, mitigation))


def test_smote_interpolates_toward_one_of_five_neighbors():
    # Two clusters of six on the line y = 2x: the five neighbors are always of the same cluster.
    x = np.array([0, 1, 2, 3, 4, 5, 100, 101, 102, 103, 104, 105], np.float32)
    made, origin = synthesize(
        np.column_stack([x, 2 * x]), np.array([-1, -1]), 500, np.random.default_rng(0)
    )
    assert made[:, 1] == pytest.approx(2 * made[:, 0])
    assert (abs(made[:, 0] - np.where(origin < 6, 2.5, 102.5)) <= 2.5).all()
    assert len(np.unique(made[:, 0])) > 450


def test_smote_takes_categories_by_vote():
    # Whichever case is left out, the second category has most of the other five.
    cases = np.column_stack([np.arange(6), np.eye(3)[[1, 1, 1, 1, 0, 2]]]).astype(np.float32)
    made, _ = synthesize(cases, np.array([-1, 0, 0, 0]), 50, np.random.default_rng(0))
    assert made[:, 1:].tolist() == [[0, 1, 0]] * 50


@pytest.mark.parametrize("sites", [1, 20], ids=["dense", "sparse"])
def test_smote_stays_among_a_groups_own_cases(sites):
    data = table(Male=(20, 30), Female=(30, 170))
    data["lab"] += 100 * ((data.sex == "Female") & (data.event == 1))
    data["site"] = [f"s{i % sites}" for i in data.index]
    values = dense(handed_over(data, SMOTE, features=["lab", "sex", "site"]).design.training)
    real, made = values[50:80], values[250:]
    assert len(made) == 83
    assert (made >= real.min(0)).all()
    assert (made <= real.max(0)).all()
