"""Categories: when two spellings are one label, and columns of labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NA_WORDS = ("na", "nan", "null")
YES_NO = ({"1": 1.0, "0": 0.0}, {"true": 1.0, "false": 0.0}, {"yes": 1.0, "no": 0.0})
TRUTH = {word: value for pair in YES_NO for word, value in pair.items()}
# Without leading zeros: 010 is a code, not a number.
_PLAIN_NUMBER = r"^-?(0|[1-9]\d*)([.,]\d+)?$"


def _spellings(values: pa.Array) -> pa.Array:
    text = values.cast(pa.large_string())
    text = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, r"[\s\p{Z}\p{Cc}]+", " "))
    text = pc.replace_substring_regex(text, r'^"(.*)"$', r"\1")
    return pc.replace_substring_regex(
        text, r"^(-?(?:0|[1-9]\d*))[.,]0{1,2}$|^(-?\d+)\.0+$", r"\1\2"
    )


def _keys(spellings: pa.Array) -> pa.Array:
    keys = pc.utf8_lower(pc.utf8_normalize(spellings, "NFKD"))
    return pc.replace_substring_regex(keys, r"^(-?(?:0|[1-9]\d*)\.\d*[1-9])0+$", r"\1")


def label_keys(labels: Iterable[str]) -> list[str]:
    """What the spellings of a label share, whatever their case, spaces or trailing zeros."""
    return list(_keys(_spellings(pa.array(list(labels), pa.large_string()))).to_pylist())


def cell_keys(values: pa.Array) -> pa.Array:
    encoded = values.dictionary_encode()
    return _keys(_spellings(encoded.dictionary)).take(encoded.indices)


@dataclass(frozen=True)
class Labels:
    """A column of categories. A code indexes `names` and `keys`; -1 is missing."""

    codes: np.ndarray
    names: list[str]
    keys: list[str]
    # The other spellings that were read as each name.
    merged: dict[str, list[str]]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Labels":
        return Labels(self.codes[rows], self.names, self.keys, self.merged)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def present(self) -> dict[str, str]:
        """The name of each label that occurs, by its key, most frequent first."""
        order = np.argsort(-self.counts, kind="stable")
        return {self.keys[code]: self.names[code] for code in order if self.counts[code]}

    def translate(self, by_label: Sequence[object] | np.ndarray, missing: object) -> np.ndarray:
        """Each row's entry of `by_label`, which runs parallel to `names`."""
        return np.array([*by_label, missing])[self.codes]

    def truth(self) -> np.ndarray | None:
        """1, 0 or NaN for each row, if every label is a plain yes or no."""
        if not self.present().keys() <= TRUTH.keys():
            return None
        return self.translate([TRUTH.get(key, np.nan) for key in self.keys], np.nan)


def to_labels(values: pa.Array) -> Labels:
    """Each label takes its most frequent spelling, so row order changes nothing."""
    encoded = values.dictionary_encode()
    indices = np.asarray(encoded.indices.fill_null(-1))
    spellings = _spellings(encoded.dictionary)
    keys = _keys(spellings)
    is_na = np.asarray(pc.is_in(keys, pa.array(NA_WORDS, keys.type)))
    is_number = np.asarray(pc.match_substring_regex(keys, _PLAIN_NUMBER))
    found = pd.DataFrame({"key": keys.to_pandas(), "name": spellings.to_pandas()})
    found["rows"] = np.bincount(indices + 1, minlength=len(found) + 1)[1:]
    missing = (found["key"] == "").to_numpy()
    if is_number.any() and (is_number | is_na | missing).all():
        missing = missing | is_na
    spelled = found[~missing].groupby(["key", "name"], as_index=False)["rows"].sum()
    ranked = spelled.sort_values(["key", "rows", "name"], ascending=[True, False, True])
    repeated = ranked["key"].duplicated()
    chosen = ranked[~repeated].set_index("key")["name"]
    merged: dict[str, list[str]] = {}
    for key, name in ranked.loc[repeated, ["key", "name"]].to_numpy():
        merged.setdefault(chosen[key], []).append(name)
    lookup = np.append(chosen.index.get_indexer(found["key"]), -1).astype(np.int32)
    return Labels(lookup[indices], chosen.tolist(), chosen.index.tolist(), merged)


def join_labels(parts: Sequence[Labels]) -> Labels:
    """One column over several cohorts. A label keeps the first cohort's spelling."""
    if len(parts) == 1:
        return parts[0]
    names: dict[str, str] = {}
    for part in parts:
        for key, name in zip(part.keys, part.names, strict=True):
            names.setdefault(key, name)
    code_of = {key: code for code, key in enumerate(names)}
    codes = [part.translate([code_of[key] for key in part.keys], -1) for part in parts]
    return Labels(np.concatenate(codes), list(names.values()), list(names), parts[0].merged)
