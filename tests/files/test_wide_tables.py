"""Parquet of many columns is written column by column, from rows that wait in memory or on disk."""

import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.files.support import names


def numbers(columns, rows):
    counted = pa.array(range(columns + rows))
    return {f"c{n}": counted.slice(n, rows) for n in range(columns)}


@pytest.mark.parametrize("format", ["parquet", "delta"])
def test_a_wide_table_is_written_column_by_column_in_several_groups(export, format):
    rows = pa.table(numbers(150, 6000) | {"note": [f"n{n}" if n % 3 else None for n in range(6000)]})
    export(rows, "out/", "--format", format, "--part-size", "5MB", "--no-lineage", "--compression", "none")
    parts = sorted(export.out.glob("*.parquet"))
    assert sum(pq.read_metadata(part).num_row_groups for part in parts) > 1
    assert pa.concat_tables(map(pq.read_table, parts)).sort_by("c0").equals(rows)


def test_a_group_that_outgrows_memory_keeps_every_value_in_order(export):
    ids = range(15_000)
    others = {
        "note": [f"n{n}" if n % 3 else None for n in ids],
        "flag": [n % 2 == 0 if n % 5 else None for n in ids],
        "price": pa.array([Decimal(n) / 100 for n in ids], pa.decimal128(9, 2)),
        "token": pa.array([uuid.UUID(int=n).bytes for n in ids], pa.uuid()),
        "place": [{"lat": n / 8, "tags": ["a"] * (n % 3)} if n % 7 else None for n in ids],
    }
    rows = pa.table(numbers(700, len(ids)) | others)
    export(rows, "wide.parquet", "--no-lineage")
    written = pq.ParquetFile(export.root / "wide.parquet")
    assert rows.nbytes > 64 << 20
    assert written.num_row_groups == 1
    assert written.read().equals(rows)


def test_one_very_large_column_ends_the_group_of_a_wide_table(export):
    rows = pa.table(numbers(700, 2000) | {"body": [f"{n:05}" * 5000 for n in range(2000)]})
    export(rows, "wide.parquet", "--no-lineage")
    written = pq.ParquetFile(export.root / "wide.parquet")
    assert written.num_row_groups > 1
    assert written.read().equals(rows)


def test_a_wide_table_that_cannot_wait_on_disk_writes_nothing(export):
    missing = export.root / "missing"
    report = export(pa.table(numbers(700, 5000)), "out/", env={"TMPDIR": str(missing)}, exit=1)
    assert str(missing) in report.error
    assert "TMPDIR" in report.error
    assert names(export.out) == []
