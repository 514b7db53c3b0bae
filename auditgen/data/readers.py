"""Opens a file of any supported format, or a DataFrame, as a `Table`."""

import hashlib
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from auditgen.data.delimited import HEAD_ROWS, open_delimited, too_large, unpacked_limit
from auditgen.data.table import Sheet, Table, check_size, find_header
from auditgen.errors import InputError
from auditgen.spec.data import File
from auditgen.text import name_key, quoted, suggest

Source = Path | pd.DataFrame
_STATISTICS_READERS = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def source_name(source: Source) -> str:
    return source.name if isinstance(source, Path) else "the DataFrame"


def content_hash(source: Source) -> str:
    if isinstance(source, Path):
        with source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    plain = source.astype({name: str for name, kind in source.dtypes.items() if kind == "object"})
    rows = pd.util.hash_pandas_object(plain, index=False).to_numpy()
    return hashlib.sha256(repr(list(source.columns)).encode() + rows.tobytes()).hexdigest()


def read_table(
    source: Source,
    options: File,
    names: list[str],
    also: Callable[[str], bool] = lambda header: False,
) -> Table:
    """Read the columns in `names`, and those that `also` accepts, without empty rows."""
    wanted = {name_key(name) for name in names}
    renamed = {name_key(old): new for old, new in options.rename.items()}
    try:
        sheet = _open(source, options, wanted | renamed.keys())
        for old in options.rename:
            if name_key(old) not in map(name_key, sheet.headers):
                raise InputError(f"`rename` finds no column {old!r}. {suggest(old, sheet.headers)}")
        headers = [renamed.get(name_key(header), header) for header in sheet.headers]
        keys = pd.Index([name_key(header) for header in headers])
        positions = [
            int(position)
            for position in np.flatnonzero(~keys.duplicated(keep=False))
            if keys[position] in wanted or (keys[position] and also(headers[position]))
        ]
        table = Table(source_name(source), options, headers, {}, np.arange(0), sheet.continental)
        if not positions:
            return table
        arrays, row_numbers = sheet.read(positions)
        columns = {keys[position]: _tidy(arrays.pop(0)) for position in positions}
        empty = _all_null(list(columns.values()))
        if empty.any() and len(positions) < len(headers):
            # Blank in the columns in use is not yet an empty row: it may be a person with gaps.
            whole, _ = sheet.read(list(range(len(headers))))
            empty[empty] = _all_null([_tidy(array.filter(pa.array(empty))) for array in whole])
        if empty.all():
            raise InputError("it has no rows of data.")
        return replace(table, columns=columns, row_numbers=row_numbers).take(~empty)
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"cannot read {source} ({reason}). Check the path and the file.") from None
    except (InputError, pa.ArrowException) as error:
        raise InputError(f"{source_name(source)}: {error}") from None


def _all_null(arrays: list[pa.Array]) -> np.ndarray:
    if any(array.null_count == 0 for array in arrays):
        return np.zeros(len(arrays[0]), bool)
    return np.logical_and.reduce([np.asarray(array.is_null()) for array in arrays])


def _tidy(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Numbers stay numbers; all else becomes trimmed text. Blanks and NaN become nulls."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_nested(array.type):
        array = pa.array([None if cell is None else str(cell) for cell in array.to_pylist()])
    if pa.types.is_integer(array.type):
        return array
    if pa.types.is_float64(array.type):
        blank = pc.is_nan(array)
    else:
        # Through text, a float32 0.1 stays 0.1, and so on the right side of a threshold.
        single = pa.types.is_floating(array.type)
        array = pc.utf8_trim_whitespace(array.cast(pa.large_string()))
        if single:
            return _tidy(array.cast(pa.float64()))
        blank = pc.equal(pc.binary_length(array), 0)
    return pc.if_else(blank, None, array) if pc.any(blank).as_py() else array


def _open(source: Source, options: File, wanted: set[str]) -> Sheet:
    if isinstance(source, pd.DataFrame):
        return _open_frame(source)
    source.open("rb").close()
    suffix = source.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _open_parquet(source)
    if suffix in _WORKBOOKS:
        return _open_workbook(source, options, wanted)
    if suffix in _STATISTICS_READERS:
        return _open_statistics_file(source, options)
    return open_delimited(source, options, wanted)


def _open_frame(frame: pd.DataFrame) -> Sheet:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()

    def column(position: int) -> pa.Array:
        series = frame.iloc[:, position]
        mixed = series.dtype == "object" or isinstance(series.dtype, pd.CategoricalDtype)
        return pa.array(series.astype("string") if mixed else series, from_pandas=True)

    def read(positions: list[int]) -> tuple[list[pa.Array], np.ndarray]:
        return [column(position) for position in positions], np.arange(1, len(frame) + 1)

    return Sheet([str(name).strip() for name in frame.columns], read)


def _open_parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    names = file.schema_arrow.names

    def read(positions: list[int]) -> tuple[list[pa.Array], np.ndarray]:
        check_size(file.metadata.num_rows, max(len(positions), 10))
        table = file.read([names[position] for position in positions])
        return table.columns, np.arange(1, len(table) + 1)

    return Sheet([name.strip() for name in names], read)


def _open_workbook(path: Path, options: File, wanted: set[str]) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            limit = unpacked_limit(path.stat().st_size)
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > limit:
                    raise too_large(limit)
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if options.sheet:
                names = [name for name in names if name_key(name) == name_key(options.sheet)]
                if not names:
                    hint = suggest(options.sheet, book.sheet_names)
                    raise InputError(f"it has no sheet {options.sheet!r}. {hint}")
            filled = [sheet for name in names if (sheet := book.get_sheet_by_name(name)).height]
            if len(filled) > 1:
                listed = quoted(sheet.name for sheet in filled)
                raise InputError(f"the sheets {listed} all hold data. Choose one with `sheet`.")
            rows = filled[0].to_python(skip_empty_area=False) if filled else []
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"this is not a readable workbook ({error}). Save it again.") from None
    head = [list(map(_cell_text, row)) for row in rows[: (options.skip_rows or 0) + HEAD_ROWS]]
    headers, above = find_header(head, options, wanted)
    if rows and len(headers) != len(rows[0]):
        raise InputError(f"`columns` has {len(headers)} names for {len(rows[0])} columns.")

    def read(positions: list[int]) -> tuple[list[pa.Array], np.ndarray]:
        body = rows[above:]
        arrays = [pa.array([_cell_text(row[at]) for row in body], pa.string()) for at in positions]
        return arrays, np.arange(above + 1, above + len(body) + 1)

    return Sheet(headers, read)


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _open_statistics_file(path: Path, options: File) -> Sheet:
    import pyreadstat

    reader = getattr(pyreadstat, _STATISTICS_READERS[path.suffix.lower()])
    keywords = {"encoding": options.encoding} if options.encoding else {}
    try:
        frame, metadata = reader(str(path), **keywords)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"it cannot be read ({error}). Export it again, or set `encoding`."
        ) from None
    return _open_frame(pyreadstat.set_value_labels(frame, metadata, formats_as_category=False))
