import math

import numpy as np
import pytest

from auditgen.stats.regression import LogisticFit, fit_line, fit_logistic, independent_columns

X = np.array([0.0, 0, 0, 0, 1, 1, 1, 1])
ONES = np.ones(8)


@pytest.mark.parametrize("copies", [1, 30_001], ids=["small", "with a rough start"])
def test_the_slope_on_a_flag_is_the_log_odds_ratio(copies):
    outcome = np.array([1, 0, 0, 0, 1, 1, 1, 0])
    slope, influence = fit_line(*(np.repeat(values, copies) for values in (X, outcome, ONES)))
    assert slope == pytest.approx(math.log(9))
    # Woolf's variance.
    assert influence @ influence * copies == pytest.approx(1 + 1 / 3 + 1 / 3 + 1, rel=1e-4)


def test_a_separating_column_has_no_finite_coefficient():
    fit = fit_logistic(np.vstack([ONES, X]), np.array([1, 0, 0, 0, 1, 1, 1, 1]), ONES)
    assert (fit.is_finite(0), fit.is_finite(1)) == (True, False)


def test_a_coefficient_that_rounding_stopped_far_out_is_not_finite():
    assert not LogisticFit(np.array([3600.0]), np.array([True]), np.eye(1), ONES).is_finite(0)


def test_a_combination_of_earlier_columns_is_dropped():
    assert independent_columns(np.vstack([ONES, X, 1 - X, 0 * X, np.arange(8)])) == [0, 1, 4]
