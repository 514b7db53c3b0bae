import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from auditgen.stats.testing import adjust, one_sample_t, standardized_difference, welch_p

# Student's (1908) extra hours of sleep under two drugs.
FIRST = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
SECOND = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])


def test_adjustments_by_hand():
    assert adjust([0.04, 0.01, 0.03, 0.6], "holm") == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert adjust([0.04, 0.01, 0.03, 0.6], "bonferroni") == pytest.approx([0.16, 0.04, 0.12, 1])


@pytest.mark.parametrize("method", ["holm", "bonferroni"])
@settings(derandomize=True, database=None, deadline=None, max_examples=5)
@given(st.lists(st.floats(0, 0.9) | st.just(0.01), min_size=2, max_size=12))
def test_adjustments_agree_with_statsmodels(method, p_values):
    assert adjust(p_values, method) == pytest.approx(multipletests(p_values, method=method)[1])


def test_students_paired_test():
    assert one_sample_t(SECOND - FIRST, 0) == pytest.approx((4.0621, 0.002833), rel=1e-4)


def test_welchs_test_agrees_with_scipy():
    other = SECOND[:7]
    errors = stats.sem(FIRST) ** 2, stats.sem(other) ** 2
    found = welch_p(FIRST.mean() - other.mean(), errors[0], 10, errors[1], 7)
    assert found == pytest.approx(stats.ttest_ind(FIRST, other, equal_var=False).pvalue)


def test_standardized_difference_by_hand():
    assert standardized_difference(10, 2, 7, 6) == 1.5


def test_constants_give_no_test():
    assert one_sample_t(np.full(5, 0.3), 0) is None
    assert welch_p(1, 0, 5, 0, 5) is None
    assert standardized_difference(1, 0, 2, 0) is None
