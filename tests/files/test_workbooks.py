import math
import zipfile
from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.escape import unescape

from tests.files.support import numbered


def sheet_of(export):
    return openpyxl.load_workbook(export.root / "out.xlsx").active


def column_of(export):
    return [cell.value for cell in sheet_of(export)["A"][1:]]


def test_cells_are_typed_under_a_frozen_header_with_filters(export):
    row = {
        "flag": True,
        "count": 123456789012345,
        "real": 0.1 + 0.2,
        "price": Decimal("12.50"),
        "opened": None,
        "closed": date(2030, 9, 14),
        "clock": time(8, 30, 1),
        "local": datetime(2031, 1, 15, 8, 30, 0, 125000),
        "instant": datetime(2031, 1, 15, 8, 30, tzinfo=UTC),
        "code": "007",
        "a rather long heading for a column": "x" * 500,
    }
    assert export(pa.Table.from_pylist([row]), "out.xlsx").warnings == ""
    sheet = sheet_of(export)
    expected = row | {"price": 12.5, "closed": datetime(2030, 9, 14), "instant": datetime(2031, 1, 15, 8, 30)}
    assert dict(zip(*sheet.values, strict=True)) == expected
    assert (sheet.title, sheet.freeze_panes, sheet.auto_filter.ref) == ("Sheet1", "A2", "A1:K2")
    assert (sheet["D2"].number_format, "UTC" in sheet["I2"].number_format, sheet["A1"].font.b) == ("0.00", True, True)
    assert [sheet.column_dimensions[letter].width for letter in "BHK"] == [17, 25, 60]
    assert zipfile.ZipFile(export.root / "out.xlsx").testzip() is None


def test_the_sheet_follows_its_settings(export):
    settings = {"sheetName": "Q1 <Bob's> & Co", "freezeHeader": False, "autoFilter": False}
    source = export.source(numbered([1]))
    export.run(export.pipeline({"path": "out.xlsx", "xlsx": settings}, source=source))
    sheet = sheet_of(export)
    assert (sheet.title, sheet.freeze_panes, sheet.auto_filter.ref) == (settings["sheetName"], None, None)
    export.lade("load", source, "out.xlsx", "--no-header", "--sheet-name", "Bare")
    assert (sheet_of(export).title, list(sheet_of(export).values)) == ("Bare", [(1, "s1", "n1")])


def test_text_stays_text(export):
    texts = [
        "=1+1",
        "+4420",
        "-x",
        "@a",
        "'b",
        " pad ",
        "a\r\nb",
        '<&>"',
        "_x0041_",
        "\x00\x0b",
        "\uffff",
        "😀",
        "#N/A",
    ]
    export(pa.table({"=SUM(A2)": texts}), "out.xlsx")
    cells = sheet_of(export)["A"]
    assert [(unescape(cell.value), cell.data_type) for cell in cells] == [(text, "s") for text in ["=SUM(A2)", *texts]]
    assert all(cell.quotePrefix for cell in cells[1:6])
    export.lade("load", "out.xlsx", "again.parquet")
    assert pq.read_table(export.root / "again.parquet").column(0).to_pylist() == texts


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([10**15 - 1, 10**15 + 1, -(2**63)], [10**15 - 1, "1000000000000001", "-9223372036854775808"]),
        ([Decimal("0.1000000000000000"), Decimal("0.1234567890123456")], [0.1, "0.1234567890123456"]),
        ([1e308, 5e-324, math.nan, math.inf], [1e308, "5e-324", "NaN", "Infinity"]),
        ([date(1900, 3, 1), date(1900, 2, 28)], [datetime(1900, 3, 1), "1900-02-28"]),
        (
            [datetime(9999, 12, 31, 23, 59, 59, 999000), datetime(2031, 1, 1, 0, 0, 0, 1)],
            [datetime(9999, 12, 31, 23, 59, 59, 999000), "2031-01-01 00:00:00.000001"],
        ),
    ],
    ids=["integers", "decimals", "doubles", "dates", "timestamps"],
)
def test_what_excel_would_change_is_written_as_text(export, values, cells):
    report = export(pa.table({"v": values}), "out.xlsx")
    assert column_of(export) == cells
    assert f"column v: {len(values) - 1} value" in report.warnings


def test_truncating_makes_dates_of_finer_timestamps(export):
    export("at\n2031-01-01 00:00:00.001999\n", "out.xlsx", "--timestamp-precision", "truncate")
    assert column_of(export) == [datetime(2031, 1, 1, 0, 0, 0, 1000)]


def test_rows_of_many_blocks_keep_their_order_and_numbers(export):
    texts = [f"row {n:x<{10 + n % 1000}}" for n in range(20_000)]
    export("text\n" + "\n".join(texts), "out.xlsx")
    cells = [(cell.row, cell.value) for cell in sheet_of(export)["A"][1:]]
    assert cells == list(enumerate(texts, 2))


def test_too_long_a_cell_is_refused_with_its_length(export):
    export(pa.table({"v": ["x" * 32_767]}), "out.xlsx")
    error = export(pa.table({"v": ["a", "😀" * 16_384]}), "out.xlsx", exit=1).error
    assert "row 3" in error and "32,768 characters" in error
    assert column_of(export) == ["x" * 32_767]


def test_too_many_rows_are_refused_with_their_number(export):
    full = pa.table({"v": pa.nulls(1_048_576, pa.int16())})
    assert "1,048,576 rows and a header" in export(full, "out.xlsx", exit=1).error
    assert not (export.root / "out.xlsx").exists()
    export(full, "out.xlsx", "--no-header")
    assert openpyxl.load_workbook(export.root / "out.xlsx", read_only=True).active.max_row == 1_048_576
