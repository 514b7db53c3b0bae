"""Simulates the benchmarks' data, shaped like an extract of health records.

There are 80 features: race, sex, age, 13 labs with gaps and 64 sparse diagnosis flags. About 9% of
the rows are cases, and fewer among women. No row describes a real person.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

STUDY_ROWS = 109_490
LABS = 13
DIAGNOSES = 64
RISK_FACTORS = 20
BLOCK_ROWS = 250_000


def simulate_cohort(rows: int, *, seed: int = 0, diagnoses: int = DIAGNOSES) -> pd.DataFrame:
    """Features and the outcome `event`, with `risk`: an imperfect estimate of its probability."""
    rng = np.random.default_rng(seed)
    race = rng.choice(["White", "Black"], rows, p=[0.863, 0.137])
    sex = rng.choice(["Female", "Male"], rows, p=[0.645, 0.355])
    age = rng.normal(np.where(race == "Black", 43.4, 48.0), 14.6).clip(18, 95)
    decades = (age - 47.4) / 10
    illness = rng.normal(decades / 3, 0.7)

    lab_levels = rng.normal(illness / 3, 1, (LABS, rows))
    lab_levels[-3:] += 0.4 * (sex == "Male")
    base_rates = np.random.default_rng(0).permutation(np.linspace(0.01, 0.2, diagnoses))
    diagnosed = rng.random((diagnoses, rows), np.float32) < np.outer(
        base_rates, np.exp(0.4 * illness)
    )

    log_odds = 0.47 * decades + 0.25 * (sex == "Male") + 0.15 * (race == "Black") - 3.45
    log_odds += np.linspace(0, 0.5, RISK_FACTORS) @ diagnosed[:RISK_FACTORS]
    # One effect that a linear model cannot express.
    log_odds += lab_levels[-1] / 5 + diagnosed[RISK_FACTORS - 1] * np.abs(lab_levels[0]) / 4

    recorded = np.where(rng.random(lab_levels.shape) < 0.85, 100 + 15 * lab_levels, np.nan)
    return pd.DataFrame(
        {
            "race": race,
            "sex": sex,
            "event": rng.binomial(1, expit(log_odds)),
            "risk": expit(rng.normal(log_odds, 0.5)).round(6),
            "age": age.round(1),
            **{f"lab_{number}": values.round(1) for number, values in enumerate(recorded)},
            **{f"dx_{number}": flags.view(np.int8) for number, flags in enumerate(diagnosed)},
        }
    )


def simulate_scores(rows: int, *, seed: int = 0) -> pd.DataFrame:
    cohort = simulate_cohort(rows, seed=seed, diagnoses=RISK_FACTORS)
    return cohort[["race", "sex", "event", "risk"]]


def write_csv(path: Path, rows: int, *, scores: bool) -> None:
    """Written in blocks, so that making the data needs less memory than auditing it."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for seed, start in enumerate(range(0, rows, BLOCK_ROWS), start=1):
            size = min(BLOCK_ROWS, rows - start)
            if scores:
                block = simulate_scores(size, seed=seed)
            else:
                block = simulate_cohort(size, seed=seed).drop(columns="risk")
            block.to_csv(file, header=start == 0, index=False, lineterminator="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the CSV file to write")
    parser.add_argument("--rows", type=int, default=STUDY_ROWS)
    parser.add_argument("--scores", action="store_true", help="a risk score instead of features")
    arguments = parser.parse_args()
    write_csv(arguments.out, arguments.rows, scores=arguments.scores)
