"""Splits, tuning, thresholds and proxies."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve

from auditgen import InputError, run_audit
from auditgen.api import check_audit
from auditgen.engine.run import count_fits
from auditgen.engine.splits import Strata
from tests.engine.running import GBT, LR, LSTM, RF, carry_out, study, train, with_visits
from tests.helpers import cohort

TWO_GROUPS = [{"column": "sex", "privileged": "Male"}, {"column": "race", "privileged": "White"}]
SEARCHING = [
    LR | {"search": {"C": [0.001, 1]}},
    {"name": "RF", "type": "random_forest", "params": {"n_estimators": 5}}
    | {"search": {"max_depth": [1, 2, 4]}},
    GBT | {"search": {"max_depth": [1, 2, 4]}},
]


def splits_of(table, /, **changes):
    plan = check_audit(study(**changes), table)
    return plan.dataset, plan.workspace.splits["event"]


def test_splits_are_stratified_by_outcome_and_groups():
    data = cohort(2000)
    _, splits = splits_of(data, groups=TWO_GROUPS, evaluation={"splits": 3})
    for split in splits:
        parts = split.train, split.validation, split.test
        assert sorted(np.concatenate(parts)) == list(range(2000))
        for rows, share in zip(parts, (0.6, 0.2, 0.2), strict=True):
            for by in (["event"], ["event", "sex"], ["event", "sex", "race"]):
                miss = data.iloc[rows].value_counts(by) - share * data.value_counts(by)
                assert (miss.abs() < 1.5).all()
    assert len({split.test.tobytes() for split in splits}) == 3


def test_a_person_stays_in_one_part_and_one_fold():
    data = cohort(1500).assign(id=np.random.default_rng(0).integers(400, size=1500))
    dataset, [split] = splits_of(data, data={"id": "id"})
    strata = Strata(dataset, split.train, dataset.outcomes["event"][split.train] == 1)
    folds = strata.deal([1] * 5, np.random.default_rng(0))
    people = [set(dataset.person[rows]) for rows in (*folds, split.validation, split.test)]
    assert sum(map(len, people)) == len(set.union(*people)) == data.id.nunique()


def test_external_rows_and_rows_without_an_outcome_are_in_no_split():
    data = cohort(600)
    data["event"] = data.event.where(data.id % 6 > 0)
    dataset, [split] = splits_of(data, external=[{"name": "Later", "where": {"year": 2018}}])
    used = np.concatenate([split.train, split.validation, split.test])
    assert len(used) == (data.event.notna() & (data.year == 2017)).sum()
    assert used.max() < dataset.internal.size
    assert (dataset.outcomes["event"][used] >= 0).all()


def test_too_few_cases_are_refused_before_fitting():
    data = cohort(200).assign(event=[1] * 8 + [0] * 192)
    check_audit(study(), data)
    with pytest.raises(InputError, match=r"too few cases.*each tuning fold"):
        check_audit(study(models=SEARCHING[:1]), data)


def test_test_and_external_outcomes_change_nothing_that_is_fitted(tmp_path):
    pytest.importorskip("torch")
    data = cohort(900)
    spec = study(
        data=with_visits(tmp_path, data),
        external=[{"name": "Later", "where": {"year": 2018}}],
        models=[*SEARCHING, LSTM],
        mitigations=[
            {"type": "resample_proportion", "method": "smote"},
            *("resample_size", "reweighing", "prejudice_remover", "group_thresholds"),
        ],
        evaluation={"splits": 1, "tuning": {"folds": 2}},
        analyses={"proxies": False},
    )

    def after_flipping(*parts):
        plan = check_audit(spec, data)
        [split] = plan.workspace.splits["event"]
        rows = vars(split) | {"external": plan.workspace.external_rows}
        for part in parts:
            plan.dataset.outcomes["event"][rows[part]] ^= 1
        return carry_out(plan).everything()

    untouched = after_flipping()
    assert after_flipping("test", "external") == untouched
    assert after_flipping("validation") != untouched


def test_youdens_threshold_comes_from_the_validation_rows():
    data = cohort(1500)
    ran = train(data, features=["age"])
    rows, tested = ran.plan.workspace.splits["event"][0].validation, ran.tested()
    fpr, tpr, ages = roc_curve(data.event[rows], data.age[rows])
    expected = data.age[tested.rows] >= ages[np.argmax(tpr - fpr)]
    assert ((tested.scores >= tested.cutoff) == expected).all()


@pytest.mark.parametrize("model", [LR, RF, GBT], ids=lambda model: model["name"])
def test_constant_scores_get_a_finite_threshold(model):
    tested = train(cohort(300).assign(one=1), features=["one"], models=[model]).tested()
    assert set(tested.scores) == {tested.cutoff}


def test_the_search_reports_its_choice_and_mitigated_arms_reuse_it():
    data = cohort(1500)
    # Stumps cannot see an interaction.
    data["event"] = ((data.age > 55) ^ (data.lab > 0)).astype(int)
    spec = study(
        models=[GBT | {"search": {"max_depth": [1, 3]}}],
        mitigations=["reweighing"],
        evaluation={"splits": 2},
    )
    arms = run_audit(spec, data).arms
    assert [arm.chosen_settings for arm in arms] == [[{"max_depth": 3}] * 2] * 2
    assert arms[0].settings["n_estimators"] == 15


def test_draws_are_distinct_and_keep_fixed_settings():
    model = {"name": "GBT", "type": "xgboost", "search": "default", "params": {"max_depth": 7}}
    spec = study(models=[model], evaluation={"splits": 1, "tuning": {"draws": 5}})
    plan = check_audit(spec, cohort(300))
    drawn = pd.DataFrame(plan.candidates(plan.spec.models[0], 0))
    assert len(drawn.drop_duplicates()) == len(drawn) == 5
    assert set(drawn.max_depth) == {7}


def test_fits_are_counted_once_each():
    spec = study(
        groups=TWO_GROUPS,
        models=[SEARCHING[0], RF],
        mitigations=["reweighing", "group_thresholds"],
        evaluation={"splits": 3},
    )
    # Thresholds need no fit: 3 splits x 2 models x (1 + 2 targets); 3 splits x 5 folds x 2 values.
    assert count_fits(check_audit(spec, cohort(600))) == (18, 30)


def test_results_do_not_depend_on_jobs():
    spec = study(
        models=SEARCHING,
        mitigations=["unawareness", "resample_size", "reweighing"],
        evaluation={"splits": 2, "tuning": {"folds": 2}},
        analyses={},
    )
    one, four = (carry_out(check_audit(spec, cohort(600)), jobs=jobs) for jobs in (1, 4))
    assert one.everything() == four.everything()


def test_a_proxy_is_found_only_where_there_is_one():
    data = cohort(1500)
    data["height"] = 2 * (data.sex == "Male") + np.random.default_rng(5).normal(size=1500)
    spec = study(groups=TWO_GROUPS, features=["sex", "race", "age", "height"], analyses={})
    proxies = {proxy.group: proxy for proxy in run_audit(spec, data).proxies}
    # Two standard deviations apart: Phi(2 / sqrt(2)) = 0.921.
    assert proxies["Female"].auroc == pytest.approx(0.921, abs=0.03)
    assert proxies["Female"].features[0][0] == "height"
    assert proxies["Black"].auroc == pytest.approx(0.5, abs=0.06)
