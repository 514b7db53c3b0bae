"""The peer of specs/scores.yaml: Fairlearn's four rates by race, by sex and by both."""

import argparse
from pathlib import Path

import pandas as pd
from fairlearn import metrics
from sklearn.metrics import precision_score

THRESHOLD = 0.1
RATES = {
    "selection_rate": metrics.selection_rate,
    "tpr": metrics.true_positive_rate,
    "fpr": metrics.false_positive_rate,
    "ppv": precision_score,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    scores = pd.read_csv(parser.parse_args().data)
    flagged = scores["risk"].ge(THRESHOLD).astype(int)
    for groups in (scores["race"], scores["sex"], scores[["race", "sex"]]):
        rates = metrics.MetricFrame(
            metrics=RATES, y_true=scores["event"], y_pred=flagged, sensitive_features=groups
        )
        print(rates.by_group)


if __name__ == "__main__":
    main()
