"""Small simulated cohorts and specs that many tests start from."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import auditgen

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
VENDOR = {"name": "Vendor", "type": "score", "column": "risk", "threshold": 0.3}


def cohort(rows=1500, seed=0):
    """Men have more events, and `risk` is each person's true probability."""
    random = np.random.default_rng(seed)
    male = random.random(rows) < 0.45
    age, lab = random.normal(55, 10, rows).round(), random.normal(0, 1, rows).round(3)
    risk = 1 / (1 + np.exp(1.5 - 0.06 * (age - 55) - 0.9 * lab - 0.7 * male))
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "sex": np.where(male, "Male", "Female"),
            "race": random.choice(["White", "Black", "Asian"], rows, p=[0.5, 0.3, 0.2]),
            "age": age,
            "lab": lab,
            "year": random.choice([2017, 2018], rows, p=[0.75, 0.25]),
            "risk": risk.round(5),
            "event": (random.random(rows) < risk).astype(int),
        }
    )


def spec(**changes):
    return {
        "outcomes": [{"column": "event"}],
        "favorable_prediction": "positive",
        "groups": [{"column": "sex", "privileged": "Male"}],
        "models": [VENDOR],
    } | changes


def audit(data, **changes):
    return auditgen.run_audit(spec(**changes), data, cache=False)


def row(results, metric, group="", **keys):
    """The one estimate with these keys: by default internal, unmitigated and no comparison."""
    wanted = {"cohort": "internal", "mitigation": "none", "versus_model": ""} | keys
    wanted |= {"metric": metric, "group": group}
    [found] = [
        estimate
        for estimate in results.estimates
        if all(getattr(estimate, key) == value for key, value in wanted.items())
    ]
    return found
