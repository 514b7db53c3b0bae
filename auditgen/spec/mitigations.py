"""The spec's mitigations."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from auditgen.spec.base import AnyCase, Condition, Name, Section, SomeNames, typed_entry
from auditgen.spec.models import Model


class BaseMitigation(Section):
    """Keys that every mitigation takes. One without options can be given as its bare type."""

    type: str
    name: Name = ""
    """What the report calls it. By default, its type."""
    targets: SomeNames | None = None
    """The attributes that it addresses, one at a time. By default, each of them."""
    models: SomeNames | None = None
    """The models that it runs on. By default, every trained model."""
    features: SomeNames | None = None
    """The feature sets that it runs on. By default, all of them."""

    @model_validator(mode="after")
    def _named(self) -> Self:
        self.__dict__["name"] = self.name or self.type
        return self

    def obstacle(self, model: Model) -> str | None:
        """Why this cannot apply to the model, if it cannot."""
        return None if model.trained else "it is a fixed model, which is not trained here"


class Unawareness(BaseMitigation):
    """Removes the attribute from the features and from `imputation.by`."""

    type: Literal["unawareness"]


class ResampleSize(BaseMitigation):
    """Copies rows until each group is as large as the largest."""

    type: Literal["resample_size"]


class ResampleProportion(BaseMitigation):
    """Adds cases until each group has the case odds of the highest."""

    type: Literal["resample_proportion"]
    method: Annotated[Literal["duplicate", "smote"], AnyCase] = "duplicate"
    """Copy cases, or interpolate between them."""

    def obstacle(self, model: Model) -> str | None:
        if self.method == "smote" and model.type == "lstm":
            return "SMOTE cannot interpolate visit histories"
        return super().obstacle(model)


class Reweighing(BaseMitigation):
    """Weights rows so that group and outcome are independent."""

    type: Literal["reweighing"]


class PrejudiceRemover(BaseMitigation):
    """Fits a logistic regression for each group, with a penalty on unequal mean predictions."""

    type: Literal["prejudice_remover"]
    eta: float = Field(25.0, ge=0, le=1e6)
    """The strength of the penalty."""

    def obstacle(self, model: Model) -> str | None:
        if model.type != "logistic_regression":
            return "Prejudice Remover is a form of logistic regression"
        return None


class Relabel(BaseMitigation):
    """Trains on another label. Results are still measured against the outcome."""

    type: Literal["relabel"]
    column: Name
    """The label to train on."""
    positive: Condition | None = None
    """Which of its values are cases."""

    @model_validator(mode="after")
    def _untargeted(self) -> Self:
        if self.targets:
            raise ValueError("`relabel` addresses no one attribute. Remove `targets`.")
        return self


class GroupThresholds(BaseMitigation):
    """Gives each group the cut-off that equalizes opportunity on validation rows."""

    type: Literal["group_thresholds"]


Mitigation = Annotated[
    Unawareness
    | ResampleSize
    | ResampleProportion
    | Reweighing
    | PrejudiceRemover
    | Relabel
    | GroupThresholds,
    Field(discriminator="type"),
    BeforeValidator(typed_entry),
]
