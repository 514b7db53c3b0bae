"""The peer of specs/study.yaml and specs/tuned.yaml: scikit-learn, XGBoost, AIF360 and Fairlearn.

It is given every fair advantage: all cores are busy with one-thread fits, a search runs once for
each split and model, and it computes point estimates of three metrics only.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, selection_rate, true_positive_rate
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

OUTCOME = "event"
PRIVILEGED = {"race": "White", "sex": "Male"}
MITIGATIONS = ("unawareness", "resample_size", "resample_proportion", "reweighing")
SEARCH_SPACES: dict[str, dict[str, list[float]]] = {
    "RF": {"max_depth": [6, 8, 10, 12], "min_samples_leaf": [10, 20, 50]},
    "GBT": {"n_estimators": [100, 200, 400], "max_depth": [2, 3, 4], "learning_rate": [0.03, 0.1]},
    "LR": {"C": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]},
}


@dataclass(frozen=True)
class Split:
    seed: int
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def read_splits(path: Path) -> list[Split]:
    """One line a split, in which each row is marked 0 for training, 1 validation or 2 test."""
    return [
        Split(seed, *(np.flatnonzero(marks == part) for part in range(3)))
        for seed, marks in enumerate(np.load(path))
    ]


def new_learner(model: str) -> Any:
    if model == "LR":
        return LogisticRegression(C=1.0, max_iter=1000)
    if model == "RF":
        return RandomForestClassifier(
            n_estimators=100, max_depth=10, min_samples_leaf=20, random_state=0
        )
    return XGBClassifier(n_estimators=200, max_depth=4, learning_rate=0.1, n_jobs=1)


def new_encoder() -> Pipeline:
    fill = SimpleImputer(strategy="median", add_indicator=True)
    return Pipeline([("fill", fill), ("scale", StandardScaler())])


def best_settings(cohort: pd.DataFrame, split: Split, model: str) -> dict[str, float]:
    train = cohort.iloc[split.train]
    search = RandomizedSearchCV(
        new_learner(model),
        SEARCH_SPACES[model],
        n_iter=10,
        cv=5,
        scoring="roc_auc",
        refit=False,
        n_jobs=-1,
        random_state=split.seed,
    )
    search.fit(new_encoder().fit_transform(train.drop(columns=OUTCOME)), train[OUTCOME])
    return search.best_params_


def resample(train: pd.DataFrame, mitigation: str, target: str, seed: int) -> pd.DataFrame:
    groups = [rows for _, rows in train.groupby(target)]
    if mitigation == "resample_size":
        pools = groups
        goals = [max(map(len, groups))] * len(groups)
    else:
        pools = [rows[rows[OUTCOME] == 1] for rows in groups]
        controls = [int(rows[OUTCOME].eq(0).sum()) for rows in groups]
        top_odds = max(len(cases) / count for cases, count in zip(pools, controls, strict=True))
        goals = [round(top_odds * count) for count in controls]
    copies = [
        pool.sample(goal - len(pool), replace=True, random_state=seed)
        for pool, goal in zip(pools, goals, strict=True)
    ]
    return pd.concat([train, *copies])


def reweigh(train: pd.DataFrame, target: str) -> np.ndarray:
    # Slow to import, so only the workers that need it pay for it.
    from aif360.sklearn.preprocessing import Reweighing

    by_group = train[[target, OUTCOME]].set_index(target)
    return Reweighing(prot_attr=target).fit_transform(by_group, by_group[OUTCOME])[1]


def evaluate(
    cohort: pd.DataFrame,
    split: Split,
    model: str,
    settings: dict[str, float],
    mitigation: str,
    target: str,
) -> dict[str, str | float]:
    train, validation, test = (
        cohort.iloc[rows] for rows in (split.train, split.validation, split.test)
    )
    if mitigation.startswith("resample"):
        train = resample(train, mitigation, target, split.seed)
    weights = reweigh(train, target) if mitigation == "reweighing" else None
    unused = [OUTCOME, target] if mitigation == "unawareness" else [OUTCOME]
    learner = new_learner(model).set_params(**settings)
    pipeline = Pipeline([("encode", new_encoder()), ("learn", learner)])
    pipeline.fit(train.drop(columns=unused), train[OUTCOME], learn__sample_weight=weights)

    validation_risk = pipeline.predict_proba(validation.drop(columns=unused))[:, 1]
    false_alerts, hits, thresholds = roc_curve(validation[OUTCOME], validation_risk)
    risk = pipeline.predict_proba(test.drop(columns=unused))[:, 1]
    flagged = (risk >= thresholds[(hits - false_alerts).argmax()]).astype(int)

    figures = {"auroc": roc_auc_score(test[OUTCOME], risk)}
    for attribute in [target] if target else PRIVILEGED:
        rates = MetricFrame(
            metrics={"tpr": true_positive_rate, "selection_rate": selection_rate},
            y_true=test[OUTCOME],
            y_pred=flagged,
            sensitive_features=test[attribute],
        ).by_group
        group, reference = rates.loc[0], rates.loc[1]
        figures[f"eod_{attribute}"] = group["tpr"] - reference["tpr"]
        figures[f"di_{attribute}"] = group["selection_rate"] / reference["selection_rate"]
    return {"model": model, "mitigation": mitigation, "target": target, **figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, help="a CSV file for each arm's means over the splits")
    parser.add_argument("splits", type=Path, help="a .npy file of the splits that auditgen used")
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()

    cohort = pd.read_csv(arguments.data)
    for attribute, privileged in PRIVILEGED.items():
        cohort[attribute] = cohort[attribute].eq(privileged).astype(int)
    splits = read_splits(arguments.splits)
    arms = [("none", ""), *((name, target) for name in MITIGATIONS for target in PRIVILEGED)]
    fits = []
    # The slowest model comes first, so that no core idles at the end.
    for model in SEARCH_SPACES:
        for split in splits:
            settings = best_settings(cohort, split, model) if arguments.tune else {}
            fits += [delayed(evaluate)(cohort, split, model, settings, *arm) for arm in arms]
    figures = pd.DataFrame(Parallel(n_jobs=-1)(fits))
    figures.groupby(["model", "mitigation", "target"]).mean().to_csv(arguments.out)


if __name__ == "__main__":
    main()
