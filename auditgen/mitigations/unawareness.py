"""Fairness through unawareness: the model does not see the attribute."""

from auditgen.mitigations.base import Method
from auditgen.text import name_key


class Unawareness(Method):
    def columns(self, names: list[str]) -> list[str]:
        return [name for name in names if name_key(name) != name_key(self.arm.target)]
