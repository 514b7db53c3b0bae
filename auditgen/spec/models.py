"""The spec's model types, and the settings that each one honors."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from auditgen.spec.base import (
    AnyCase,
    Condition,
    Mapped,
    Name,
    Plain,
    Section,
    Share,
    SomeNames,
    as_list,
    by_shape,
    lower_case,
    typed_entry,
)
from auditgen.text import suggest


class Top(Section):
    """A threshold that flags the highest scores."""

    top: Share
    """The share to flag. Tied scores are kept together, so it may be fewer."""


def _rule_or_number(value: Any) -> Any:
    if lower_case(value) in ("youden", "median"):
        return lower_case(value)
    try:
        return float(str(value))
    except ValueError:
        raise ValueError(
            f"Found {value!r}. Give a number such as 0.1, `youden`, `median` or {{top: 0.1}}."
        ) from None


ThresholdRule = Top | Literal["youden", "median"] | float
Threshold = Annotated[
    Annotated[Top, Mapped]
    | Annotated[Literal["youden", "median"] | float, BeforeValidator(_rule_or_number), Plain],
    Discriminator(by_shape),
]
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


class BaseModelSpec(Section):
    """Keys that every model takes."""

    name: Name
    """What the report calls it."""
    threshold: Threshold | None = None
    """A number, `youden`, `median` or `{top: share}`. By default, `evaluation.threshold`."""

    @property
    def trained(self) -> bool:
        return False


class WithFeatures(BaseModelSpec):
    """Keys of a model that reads feature sets."""

    features: SomeNames | None = None
    """The feature sets that it runs on. By default, all of them."""


Space = dict[str, Annotated[list[Any], BeforeValidator(as_list), Field(min_length=1)]]


class Tunable(WithFeatures):
    """Keys of a model that auditgen trains."""

    default_space: ClassVar[dict[str, list[Any]]]
    params: Section
    """Fixed settings."""
    search: (
        Annotated[
            Annotated[Space, Mapped] | Annotated[Literal["default"], AnyCase, Plain],
            Discriminator(by_shape),
        ]
        | None
    ) = None
    """Values to try for each setting, or `default`."""

    @property
    def trained(self) -> bool:
        return True

    @property
    def space(self) -> dict[str, list[Any]]:
        if self.search == "default":
            fixed = self.params.model_fields_set
            return {key: values for key, values in self.default_space.items() if key not in fixed}
        return self.search or {}

    @model_validator(mode="after")
    def _searchable(self) -> Self:
        settings = type(self.params)
        for key, values in self.space.items():
            if key not in settings.model_fields:
                raise ValueError(
                    f"`search` cannot set {key!r}. {suggest(key, settings.model_fields)}"
                )
            if key in self.params.model_fields_set:
                raise ValueError(f"{key!r} is in both `params` and `search`. Remove one.")
            for value in values:
                try:
                    settings.model_validate({key: value})
                except ValidationError as error:
                    reason = error.errors()[0]["msg"]
                    raise ValueError(f"`search.{key}` holds {value!r}. {reason}.") from None
        return self


class LogisticRegression(Tunable):
    """Logistic regression with an L2 penalty."""

    default_space = {"C": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]}  # noqa: RUF012
    type: Literal["logistic_regression"]
    params: LogisticParams = Field(default_factory=LogisticParams)
    """Fixed settings."""


class RandomForest(Tunable):
    """A random forest."""

    default_space = {"max_depth": [6, 8, 10, 12], "min_samples_leaf": [10, 20, 50]}  # noqa: RUF012
    type: Literal["random_forest"]
    params: ForestParams = Field(default_factory=ForestParams)
    """Fixed settings."""


class Boosting(Tunable):
    """Gradient-boosted trees."""

    default_space = {  # noqa: RUF012
        "n_estimators": [100, 200, 400],
        "max_depth": [2, 3, 4],
        "learning_rate": [0.03, 0.1],
    }
    type: Literal["xgboost"]
    params: BoostingParams = Field(default_factory=BoostingParams)
    """Fixed settings."""


class Lstm(Tunable):
    """A recurrent network over `data.history` and the features. Needs the `lstm` extra."""

    default_space = {"units": [32, 84], "learning_rate": [0.001, 0.003]}  # noqa: RUF012
    type: Literal["lstm"]
    params: LstmParams = Field(default_factory=LstmParams)
    """Fixed settings."""


PceInput = Literal[
    "age", "sex", "race", "total_chol", "hdl", "sbp", "bp_treated", "smoker", "diabetes"
]


class Pce(BaseModelSpec):
    """The Pooled Cohort Equations for ten-year cardiovascular risk."""

    type: Literal["pce"]
    threshold: Threshold = 0.075
    """The risk at or above which a person is flagged."""
    inputs: dict[PceInput, Name] = {}
    """The column for each input, where it has another name."""
    out_of_range: Annotated[Literal["exclude", "clip"], AnyCase] = "exclude"
    """What to do with people outside the ranges that the equations hold for."""


class Score(BaseModelSpec):
    """A column of ready-made scores."""

    type: Literal["score"]
    column: Name
    """The column."""
    probability: bool = False
    """Whether the score is a probability, which adds the calibration figures."""
    higher_is: Annotated[Literal["riskier", "safer"], AnyCase] = "riskier"
    """With `safer`, low scores predict the outcome, and those at or below the threshold flag."""


class Decision(BaseModelSpec):
    """A column of ready-made yes-or-no decisions."""

    type: Literal["decision"]
    column: Name
    """The column."""
    positive: Condition | None = None
    """Which values count as flagged. Needed unless the column is 0/1, true/false or yes/no."""

    @field_validator("threshold")
    @classmethod
    def _no_threshold(cls, _: Any) -> None:
        raise ValueError("A decision has no threshold. For a column of scores use `type: score`.")


class Saved(WithFeatures):
    """A production model in a file."""

    type: Literal["saved"]
    path: Name
    """XGBoost .json or .ubj, .onnx, .skops, or a pickle (with `--trust-pickle`)."""


class Estimator(WithFeatures):
    """A scikit-learn-compatible classifier, fitted or not. From Python only."""

    type: Literal["estimator"]
    estimator: Any = Field(exclude=True)
    """The object. A fitted one is audited as it is; another is cloned and trained."""
    raw_columns: bool | None = None
    """Train it on the columns as they are, not encoded. By default, if it has its own encoder."""

    @field_validator("estimator")
    @classmethod
    def _is_classifier(cls, value: Any) -> Any:
        if not (hasattr(value, "fit") and hasattr(value, "predict")):
            raise ValueError(
                "Give an object with `fit` and `predict`, from Python. In YAML use `type: saved`."
            )
        return value

    @property
    def trained(self) -> bool:
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        if not hasattr(self.estimator, "__sklearn_tags__"):
            return not hasattr(self.estimator, "classes_")
        try:
            check_is_fitted(self.estimator)
        except NotFittedError:
            return True
        return False


Model = Annotated[
    LogisticRegression
    | RandomForest
    | Boosting
    | Lstm
    | Pce
    | Score
    | Decision
    | Saved
    | SkipJsonSchema[Estimator],
    Field(discriminator="type"),
    BeforeValidator(typed_entry),
]
