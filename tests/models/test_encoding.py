import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from auditgen import InputError
from auditgen.api import check_audit
from auditgen.models import encoding
from auditgen.models.encoding import dense, encode
from auditgen.models.imputation import fill, imputation_cells
from tests.engine.running import LR, study, training_of
from tests.helpers import cohort

NAN = np.nan


def columns_of(design, feature):
    return dense(design.matrix)[:, design.owner == design.features.index(feature)]


def test_a_gap_takes_its_cells_median_then_coarser_ones():
    age = np.array([50, 50, 50, 60, 70, 50, 50, 60, 50, NAN, 50])
    sex = np.array([0, 0, 0, 0, 0, 1, 0, 1, NAN, 0, 0])
    values = np.array([1, 2, 6, 10, 20, 100, NAN, NAN, NAN, NAN, 9999])
    train = np.arange(6)
    filled = fill(values, train, imputation_cells([age, sex], train))
    # Its own cell (1, 2, 6); its sex (100); everyone (1, 2, 6, 10, 20, 100); its sex.
    assert filled[6:10].tolist() == [2, 100, 8, 6]
    assert filled[10] == 9999


def test_imputation_by_reaches_the_design_with_a_flag():
    data = cohort(400)
    data["lab"] = np.where(data.sex == "Male", 5.0, -5.0)
    whole = training_of(data)[1].design
    data.loc[:49, "lab"] = NAN
    values, flag = columns_of(training_of(data, imputation={"by": ["sex"]})[1].design, "lab").T
    assert values == pytest.approx(columns_of(whole, "lab")[:, 0])
    assert flag.tolist() == [1] * 50 + [0] * 350


def test_zero_means_no_and_adds_no_flag():
    data = cohort(400).assign(dx=[1, NAN] * 200)
    _, training = training_of(data, features=["age", "dx"], imputation={"zero": ["dx"]})
    assert columns_of(training.design, "dx").tolist() == [[1], [0]] * 200


def test_only_training_rows_set_medians_scales_and_categories():
    data = cohort(400)
    data.loc[::7, "lab"] = NAN
    other = data.copy()
    other.loc[200:, "lab"] *= 100
    other.loc[200:, "race"] = "Aleut"
    first, second = (
        encode(check_audit(study(), table).dataset, ["lab", "race"], np.arange(200))
        for table in (data, other)
    )
    assert (dense(first.training) == dense(second.training)).all()
    lab = dense(first.training)[:, 0]
    assert (lab.mean(), lab.std()) == pytest.approx((0, 1), abs=1e-6)
    assert not columns_of(second, "race")[200:].any()


def test_rare_categories_share_a_column():
    data = cohort(200).assign(site=["a"] * 100 + ["b"] * 96 + ["c", "c", "d", "e"])
    design = training_of(data, features=["site"])[1].design
    assert columns_of(design, "site").sum(0).tolist() == [100, 96, 4]


def test_a_sparse_matrix_stores_the_zeros_of_numbers():
    data = cohort(300).assign(dose=[-1, 0, 1] * 100, site=[f"s{i % 30}" for i in range(300)])
    design = training_of(data, features=["dose", "site"])[1].design
    assert sparse.issparse(design.training)
    assert np.diff(design.training.indptr).tolist() == [2] * 300


def test_equal_rows_get_exactly_equal_sums():
    random = np.random.default_rng(0)
    data = cohort(203).join(pd.DataFrame(random.normal(size=(203, 37))).add_prefix("x"))
    design = training_of(data, features=["x*"])[1].design
    assert len(set(design.weighted_sums(np.full(203, 5), random.normal(size=37)))) == 1


def test_categories_count_against_the_limit_only_where_they_are_written_out(monkeypatch):
    monkeypatch.setattr(encoding, "MAX_STORED_VALUES", 5000)
    data = cohort(300).assign(site=[f"s{i % 30}" for i in range(300)])
    base = {"features": ["age", "site"], "models": [LR]}
    check_audit(study(**base), data)
    smote = [{"type": "resample_proportion", "method": "smote"}]
    with pytest.raises(InputError, match="300 rows of 31 columns are past the limit"):
        check_audit(study(**base, mitigations=smote), data)
