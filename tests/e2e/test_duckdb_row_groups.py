"""Loads of several row groups, which DuckDB takes on several threads where there are several cores."""

import duckdb
import pytest

from tests.harness.loader import MERGE, Loader

GROUP = 122_880
VALUES = {
    "flag": "i % 3 = 0",
    "small": "(i % 30000)::smallint",
    "medium": "i::integer",
    "single": "(i / 7)::float",
    "twice": "i / 7",
    "d4": "(i % 9999 / 100)::decimal(4, 2)",
    "d9": "(i / 100)::decimal(9, 2)",
    "d18": "(i * -999)::decimal(18, 3)",
    "d38": "i::decimal(38, 5) * 100000000000000000000",
    "day": "date '2000-01-01' + (i % 9000)::integer",
    "clock": "time '00:00' + to_microseconds(i * 1001)",
    "moment": "timestamp '2020-01-01' + to_microseconds(i * 1001)",
    "span": "to_months((i % 12)::integer) + to_milliseconds(i)",
    "words": "repeat('é', i % 12) || i",
    "bytes": "encode(repeat('b', i % 20))",
    "key": "md5(i::text)::uuid",
    "document": "('[' || i || ']')::json",
}


@pytest.fixture
def load(lade, duckdb_file):
    return Loader(lade, duckdb_file)


def parquet(load, name, columns, rows):
    """Its own row groups have an odd size, so that vectors and DuckDB's groups both begin inside a block."""
    path = load.lade.folder / name
    with duckdb.connect() as connection:
        connection.execute(f"copy (select {columns} from range({rows}) t(i)) to '{path}' (row_group_size 10000)")
    return path


def misplaced(target):
    return target.value("select count(*) from (select id, row_number() over () - 1 as place from t) where id <> place")


@pytest.mark.parametrize("rows", [GROUP + 1, 2 * GROUP, 2 * GROUP + 1, 3 * GROUP + 777])
def test_every_type_arrives_whole_and_in_order(load, duckdb_file, rows):
    columns = [
        f"case when i % {n + 2} <> 1 then {value} end as {name}" for n, (name, value) in enumerate(VALUES.items())
    ]
    file = parquet(load, "in.parquet", ", ".join(["i as id", *columns]), rows)
    assert load.path(file).counts("rows") == (rows,)
    differs = " or ".join(f"t.{name} is distinct from f.{name}" for name in ["id", *VALUES])
    counts = duckdb_file.rows(f"select count(*), count(*) filter ({differs}) from t positional join '{file}' f")
    assert counts == [(rows, 0)]


def test_text_blocks_of_any_length_make_whole_groups(load, duckdb_file):
    rows = 4 * GROUP + 5
    load("id,note\n" + "".join(f"{n},{'x' * (n % 23)}\n" for n in range(rows)))
    assert misplaced(duckdb_file) == 0
    assert duckdb_file.value("select count(*) from t where coalesce(note, '') = repeat('x', id % 23)") == rows
    assert duckdb_file.value("select count(distinct row_group_id) from pragma_storage_info('t')") == 5


def test_large_rows_keep_their_place_among_small_ones(load, duckdb_file):
    sizes = [5000] * 300 + [1] * (2 * GROUP + 100) + [5000] * 3000 + [1] * (GROUP + 9000)
    load("id,note\n" + "".join(f"{n},{'x' * size}\n" for n, size in enumerate(sizes)))
    assert misplaced(duckdb_file) == 0
    assert [size for (size,) in duckdb_file.rows("select length(note) from t")] == sizes


def test_a_table_of_your_own_gets_its_casts_and_defaults(load, duckdb_file):
    duckdb_file.rows(
        "create sequence s; create table t "
        "(n bigint default nextval('s'), id uinteger primary key, mood enum('a', 'b'), items varchar[])"
    )
    rows = 2 * GROUP + 1
    load.path(parquet(load, "in.parquet", "i as id, ['a', 'b'][i % 2 + 1] as mood, [i::text, 'x'] as items", rows))
    assert misplaced(duckdb_file) == 0
    right = "mood = ['a', 'b'][id % 2 + 1] and items = [id::text, 'x']"
    assert duckdb_file.value(f"select count(distinct n) from t where {right}") == rows


def test_a_key_that_two_groups_share_loads_nothing(load, duckdb_file):
    duckdb_file.rows("create table t (id bigint primary key)")
    report = load.refused(f"id\n{'\n'.join(map(str, range(2 * GROUP - 1)))}\n0\n")
    assert "change the constraint" in report.error


def test_a_merge_takes_the_last_of_a_key_whatever_group_has_it(load, duckdb_file):
    load.path(parquet(load, "in.parquet", "i % 1000 as id, i as version", 247_000), *MERGE)
    assert duckdb_file.rows("select count(*), count(*) filter (version = 246000 + id) from t") == [(1000, 1000)]


def test_a_late_value_that_changes_the_plan_starts_over(load, duckdb_file):
    rows = 6 * GROUP
    load("id,n\n" + "".join(f"{n},{n}\n" for n in range(rows)) + f"{rows},word\n")
    assert misplaced(duckdb_file) == 0
    assert duckdb_file.rows("select count(*), max(n) from t") == [(rows + 1, "word")]
