"""Loads a spec, and words each of its faults with the line and the fix."""

import hashlib
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from auditgen.errors import InputError, Problems
from auditgen.spec.audit import Keys, Origin, Spec
from auditgen.spec.base import FILL_IN
from auditgen.spec.checks import cross_check
from auditgen.spec.yaml_text import MAX_BYTES, MAX_DEPTH, parse_yaml
from auditgen.text import listing, shorten, suggest

SpecSource = str | PathLike[str] | Mapping[str, Any]
# Sections whose faults need not stop the data from being checked.
_DISPENSABLE = {"title", "about", "evaluation", "policy", "primary", "report", "mitigations"}
_SHAPES = {
    "list_type": "a list, such as [a, b], or lines that start with -",
    "tuple_type": "a list, such as [0.6, 0.2, 0.2]",
    "model_type": "keys with values, such as {key: value}",
    "model_attributes_type": "keys with values, such as {key: value}",
    "dict_type": "keys with values, such as {key: value}",
    "string_type": "one value, in quotes if it holds : [ or {",
    "float_parsing": "a plain number with a decimal point, such as 0.1",
}


def load_spec(source: SpecSource) -> Spec:
    """Read a spec from a YAML file or a dict. Raises `InputError` with all its faults."""
    problems = Problems()
    spec = read_spec(source, problems)
    problems.raise_any()
    return spec


def read_spec(source: SpecSource, problems: Problems) -> Spec:
    """As much of a spec as is sound, with its faults added to `problems`."""
    document, origin = _read(source, problems)
    if not isinstance(document, dict):
        raise InputError(
            f"{origin.name}: a spec is a set of keys such as `data`, `groups` and `models`. "
            "Run `auditgen init DATA` to start one."
        )
    unfilled = list(_unfilled(document, ()))
    for keys in unfilled:
        problems.add(origin.place(*keys), f"Replace {FILL_IN} with your choice.")
    try:
        spec = Spec.model_validate(document)
    except ValidationError as error:
        spec = _salvage(document, error, unfilled, origin, problems)
    spec._origin = origin
    if unfilled:
        problems.raise_any()
    problems.found += cross_check(spec)
    return spec


def _read(source: SpecSource, problems: Problems) -> tuple[Any, Origin]:
    if isinstance(source, Mapping):
        return _copied(source), Origin()
    path = Path(source)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"{path}: cannot read the spec ({error.strerror}). Check the path."
        ) from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: past a spec's limit of {MAX_BYTES:,} bytes. Is this the data?")
    origin = Origin(path.name, path.absolute().parent, hashlib.sha256(content).hexdigest())
    return parse_yaml(content, origin, problems), origin


def _copied(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise InputError(f"The spec is nested past the limit of {MAX_DEPTH} levels. Flatten it.")
    if isinstance(value, Mapping):
        return {key: _copied(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_copied(item, depth + 1) for item in value]
    return value


def _unfilled(value: Any, keys: Keys) -> Iterator[Keys]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unfilled(item, (*keys, key))
    elif isinstance(value, str) and value == FILL_IN:
        yield keys


def _salvage(
    document: dict[str, Any],
    error: ValidationError,
    unfilled: list[Keys],
    origin: Origin,
    problems: Problems,
) -> Spec:
    """Record the faults, and return the spec without them if it still means the same."""
    located = [(fault, *_locate(document, fault)) for fault in error.errors()]
    for fault, keys, _ in located:
        if keys not in unfilled:
            problems.add(origin.place(*keys), _explain(fault))
    for fault, keys, holder in located:
        if fault["type"] == "extra_forbidden":
            holder.pop(keys[-1], None)
        elif len(keys) > 1 and keys[0] == "evaluation":
            # Its `threshold` stays, or each fixed model would seem to lack one.
            document.get("evaluation", {}).pop(keys[1], None)
        elif keys and keys[0] in _DISPENSABLE:
            document.pop(str(keys[0]), None)
            if keys[0] == "mitigations":
                document.pop("primary", None)
    try:
        return Spec.model_validate(document)
    except ValidationError:
        raise InputError(*problems.found) from None


def _locate(document: Any, fault: ErrorDetails) -> tuple[Keys, Any]:
    """The fault's keys without pydantic's union tags, and the container of the last one."""
    keys: list[str | int] = []
    value = holder = document
    for step in fault["loc"]:
        in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
        if in_list or (isinstance(value, dict) and step in value):
            keys.append(step)
            holder, value = value, value[step]
    return tuple(keys), holder


def _explain(fault: ErrorDetails) -> str:
    kind, context = fault["type"], fault.get("ctx", {})
    found = "nothing" if fault["input"] is None else shorten(repr(fault["input"]), 60)
    key = str(fault["loc"][-1]) if fault["loc"] else ""
    if kind == "extra_forbidden":
        known = _section_at(fault["loc"][:-1]).model_fields
        fix = "Put a space after the colon." if ":" in key else suggest(key, known)
        if "params" in fault["loc"]:
            fix = f"This model type honors only {listing(known)}."
        return f"Unknown key {key!r}. {fix}"
    if kind == "missing" and isinstance(fault["loc"][-1], str):
        meaning = _section_at(fault["loc"][:-1]).model_fields[key].description
        return f"The key `{key}` is missing. Add it. {meaning or ''}".strip()
    if kind == "union_tag_invalid":
        types = [tag.strip(" '") for tag in context["expected_tags"].split(",")]
        return f"Unknown type {context['tag']!r}. {suggest(context['tag'], types)}"
    if kind == "union_tag_not_found":
        return "The key `type` is missing. Add it."
    if kind == "value_error":
        return str(context["error"])
    if kind in _SHAPES:
        return f"Found {found}. Give {_SHAPES[kind]}."
    return f"Found {found}. {fault['msg'].replace('Input should', 'It should')}."


def _section_at(location: Keys) -> type[BaseModel]:
    sections: list[type[BaseModel]] = [Spec]
    for step in location:
        tagged = [
            section
            for section in sections
            if (tag := section.model_fields.get("type")) and step in get_args(tag.annotation)
        ]
        if tagged:
            sections = tagged
        elif isinstance(step, str) and step in sections[0].model_fields:
            sections = sections_in(sections[0].model_fields[step].annotation) or sections
    return sections[0]


def sections_in(annotation: Any) -> list[type[BaseModel]]:
    """The sections that a field's type can hold."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [section for part in get_args(annotation) for section in sections_in(part)]
