"""The settings that each trained model type honors."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from auditgen.spec.base import Section, lower_case

Fraction = Annotated[float, Field(gt=0, le=1)]
Trees = Annotated[int, Field(ge=1, le=20_000)]
NoneByName = BeforeValidator(lambda value: None if lower_case(value) == "none" else value)


class LogisticParams(Section):
    """Settings of `logistic_regression`, under scikit-learn's names."""

    C: float = Field(1.0, gt=0)
    """The inverse strength of the L2 penalty. Numbers are standardized; 0/1 columns are not."""
    max_iter: int = Field(1000, ge=1)
    """The most iterations of the solver."""
    tol: float = Field(1e-4, gt=0)
    """The solver's tolerance."""
    class_weight: Annotated[Literal["balanced"] | None, NoneByName] = None
    """`balanced` gives cases and non-cases the same total weight."""


class ForestParams(Section):
    """Settings of `random_forest`, under scikit-learn's names."""

    n_estimators: Trees = 100
    """The number of trees."""
    max_depth: Annotated[Annotated[int, Field(ge=1, le=1000)] | None, NoneByName] = 10
    """The depth of a tree; `null` for no limit."""
    min_samples_leaf: int = Field(20, ge=1)
    """The least total weight of the rows in a leaf."""
    max_features: Literal["sqrt", "log2"] | Annotated[int, Field(ge=2)] | Fraction = "sqrt"
    """The columns tried at each node: a rule, a count, or a share up to 1."""
    max_samples: Fraction = 1.0
    """The size of a tree's bootstrap sample, as a share of the rows."""


class BoostingParams(Section):
    """Settings of `xgboost`, under XGBoost's names."""

    n_estimators: Trees = 200
    """The number of rounds."""
    max_depth: int = Field(3, ge=1, le=1000)
    """The depth of a tree."""
    learning_rate: Fraction = 0.05
    """The shrinkage of each round."""
    min_child_weight: float = Field(1.0, ge=0)
    """The least total hessian in a leaf."""
    subsample: Fraction = 1.0
    """The share of rows for each tree."""
    colsample_bytree: Fraction = 1.0
    """The share of columns for each tree."""
    gamma: float = Field(0.0, ge=0)
    """The least gain of a split."""
    reg_alpha: float = Field(0.0, ge=0)
    """The L1 penalty on leaves."""
    reg_lambda: float = Field(1.0, ge=0)
    """The L2 penalty on leaves."""
    scale_pos_weight: float = Field(1.0, gt=0)
    """The extra weight of cases."""
    max_bin: int = Field(256, ge=2, le=65_536)
    """The most bins for a numeric column."""


class LstmParams(Section):
    """Settings of `lstm`."""

    units: int = Field(84, ge=1, le=2048)
    """The size of the LSTM layer."""
    dense_units: int = Field(8, ge=1, le=2048)
    """The size of each of the two dense layers."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """The dropout on the LSTM's input."""
    epochs: int = Field(30, ge=1)
    """The most passes over the training rows. The best is kept."""
    patience: int = Field(5, ge=1)
    """Stop after this many epochs without a better one."""
    batch_size: int = Field(128, ge=1)
    """The rows in a batch."""
    learning_rate: float = Field(0.002, gt=0, le=1)
    """RMSprop's step size."""
