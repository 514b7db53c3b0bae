"""Applies a spec's `missing` and `recode` keys to a table."""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from auditgen.data.labels import cell_keys, label_keys
from auditgen.data.table import Table
from auditgen.errors import InputError
from auditgen.spec.data import File
from auditgen.text import name_key, suggest


def clean(table: Table, inherited: File | None = None) -> Table:
    """The table with its own `missing` and `recode` applied, then the `missing` it inherits."""
    options = table.options
    named = [*options.recode, *(options.missing if isinstance(options.missing, dict) else ())]
    for name in named:
        if name_key(name) not in map(name_key, table.headers):
            raise InputError(
                f"`missing` or `recode` names {name!r}, which {table.source} does not have. "
                + suggest(name, table.headers)
            )
    recodes = {name_key(name): mapping for name, mapping in options.recode.items()}
    columns = {}
    for key, values in table.columns.items():
        values = _replace(values, {**recodes.get(key, {}), **_missing_codes(options, key)})
        columns[key] = _replace(values, _missing_codes(inherited, key)) if inherited else values
    return replace(table, columns=columns)


def _missing_codes(options: File, key: str) -> dict[str, None]:
    if isinstance(options.missing, list):
        return dict.fromkeys(options.missing)
    by_column = {name_key(name): codes for name, codes in options.missing.items()}
    return dict.fromkeys(by_column.get(key, ()))


def _replace(values: pa.Array, mapping: Mapping[str, str | None]) -> pa.Array:
    if not mapping:
        return values
    by_key = dict(zip(label_keys(mapping), mapping.values(), strict=True))
    matches = pc.index_in(cell_keys(values), pa.array(list(by_key), pa.large_string()))
    if not any(by_key.values()):
        return pc.if_else(matches.is_valid(), None, values)
    replacements = pa.array(list(by_key.values()), pa.large_string()).take(matches)
    return pc.if_else(matches.is_valid(), replacements, values.cast(pa.large_string()))
