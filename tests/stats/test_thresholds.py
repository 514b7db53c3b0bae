import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from auditgen.stats import thresholds

SCORE = np.array([3.0, 1, 5, 3, 4, 2])
ONES = np.ones(6)


def flagged(cut):
    return sorted(SCORE[cut <= SCORE])


@pytest.mark.parametrize("seed", range(5))
def test_youden_and_auroc_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    case, weight = random.random(200) < 0.3, random.uniform(0.2, 3, 200)
    score = (case + random.normal(size=200)).round(1)
    fpr, tpr, cuts = roc_curve(case, score, sample_weight=weight, drop_intermediate=False)
    assert thresholds.youden(score, case, weight) == cuts[np.argmax(tpr - fpr)]
    area = roc_auc_score(case, score, sample_weight=weight)
    assert thresholds.area_under_roc(score, case, weight) == pytest.approx(area)


def test_youden_takes_the_highest_of_equal_thresholds():
    # TPR - FPR is 1/3 at 6, 4 and 2.
    assert thresholds.youden(np.arange(1.0, 7), np.arange(6) % 2 == 1, ONES / 10) == 6


@pytest.mark.parametrize(
    ("share", "expected"), [(0.1, []), (1 / 3, [4, 5]), (0.6, [4, 5]), (2 / 3, [3, 3, 4, 5])]
)
def test_top_keeps_ties_together_and_never_exceeds_the_share(share, expected):
    assert flagged(thresholds.top_share(SCORE, ONES / 10, share)) == expected


def test_top_counts_weight():
    assert flagged(thresholds.top_share(SCORE, np.array([1, 1, 5, 1, 1, 1]), 0.5)) == [5]


@pytest.mark.parametrize("score", [[1, 2, 3], [1, 2, 3, 4], [1, 2, 2, 2, 3], [7, 7], [1, 1, 5, 5]])
def test_median_flags_only_what_is_strictly_above(score):
    cut = thresholds.above_median(np.array(score, float), np.ones(len(score)))
    assert cut == np.nextafter(np.median(score), np.inf)


def test_the_weighted_median_is_that_of_repeated_rows():
    weight = np.array([1, 6, 1, 1, 1, 2])
    assert thresholds.above_median(SCORE, weight) == pytest.approx(np.median(SCORE.repeat(weight)))


@pytest.mark.parametrize(("share", "expected"), [(0.05, []), (0.5, [4, 5]), (0.55, [3, 3, 4, 5])])
def test_nearest_share(share, expected):
    assert flagged(thresholds.nearest_share(SCORE, ONES, share)) == expected
