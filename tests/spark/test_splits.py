"""How sources are divided, and what becomes of the files of attempts that lose."""

import gzip
import json

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.harness.cli import BINARY
from tests.harness.loader import Loader, quarantined
from tests.spark.support import STAGING_ROUND, orders, spread, working_tables

ROWS = 60_000
TEXT = "id,note,price\n" + "".join(f'{n},"line\n{n}, ""é""",{n}\n' for n in range(ROWS)) + "0,last,0.5\n1,2,3,4\n"
LINES = "".join(json.dumps({"id": n, "note": f"note {n}", "price": n}) + "\n" for n in range(ROWS)) + "{broken}\n"


@pytest.fixture
def load(lade, postgres):
    return Loader(lade, postgres)


def run_both(load, source, split_size="600KB", **settings):
    load.run(load.pipeline(source, {"table": "alone"}, name="alone", **settings))
    report = spread(load.lade, load.pipeline(source, **settings), cluster={"split_size": split_size})
    assert not report.error
    assert list(load.target.columns("t").items()) == list(load.target.columns("alone").items())
    names = [name for name in load.target.columns("t") if name not in ("_ingest_load_id", "_ingest_ingested_at")]
    select = "select " + ", ".join(f'"{name}"' for name in names) + " from "
    assert (
        load.target.rows(f"({select} t except all {select} alone) union all ({select} alone except all {select} t)")
        == []
    )
    return report


@pytest.mark.parametrize(
    ("name", "content", "is_cut"),
    [
        ("in.csv", TEXT.encode(), True),
        ("in.csv", ("\ufeffA title\r\n\r\n" + TEXT.replace("\n", "\r\n")).encode(), True),
        ("in.jsonl", LINES.encode(), True),
        ("in.csv", TEXT.replace("é", "e").replace("last", "é").encode("cp1252"), False),
        ("in.csv", TEXT.encode("utf-16"), False),
        ("in.csv.gz", gzip.compress(TEXT.encode(), 0), False),
    ],
    ids=["csv", "as-saved", "lines", "late-windows-1252", "utf-16", "gzip"],
)
def test_a_large_file_is_cut_between_records_and_keeps_its_line_numbers(load, name, content, is_cut):
    load.lade.write(name, content)
    report = run_both(load, {"path": name})
    assert (report.printed["splits"][-1] > 1) == is_cut
    assert quarantined(load.target) == quarantined(load.target, "alone") != []


def test_parquet_is_cut_between_row_groups_and_a_later_file_may_widen_a_column(load):
    (load.lade.folder / "in").mkdir()
    pq.write_table(pa.table({"id": pa.array(range(9000), pa.int32())}), load.lade.folder / "in/0.parquet", 1000)
    pq.write_table(pa.table({"id": [2**40], "new": ["x"]}), load.lade.folder / "in/1.parquet")
    assert run_both(load, {"path": "in/"}, "15KB").printed["splits"][-1] > 3
    assert not working_tables(load.target)


def test_headers_folders_and_rules_mean_the_same_in_every_split(load):
    load.write("ID,cents,card\n1,150,x\n2,5,y\n", "in/shop=a/0.csv")
    load.write("id,Cents,card\n3,250,z\n", "in/shop=b/1.csv")
    calculated = [{"name": "price", "expression": "cents / 100", "type": "DECIMAL(9,2)"}]
    rule = {"match": "*", "where": "cents > 10", "exclude": ["card"], "calculated": calculated}
    report = run_both(load, {"path": "in/"}, "1KB", tables=[rule])
    assert load.target.data_columns("t") == ["ID", "cents", "shop", "price"]
    assert report.counts("rows", "filtered") == (2, 1)


def test_a_file_that_grew_gives_only_its_new_records(load):
    header, rows = "id,note\n", [f"{n},note {n} of those that come later\n" for n in range(ROWS)]
    load.write(header + "".join(rows[:10]))
    pipeline = load.pipeline({"path": "in.csv"})
    spread(load.lade, pipeline)
    load.write(header + "".join(rows))
    assert spread(load.lade, pipeline, cluster={"split_size": "600KB"}).printed["splits"][-1] > 1
    assert load.target.rows("select count(*), count(distinct id), max(_ingest_row_number - id) from t") == [
        (ROWS, ROWS, 2)
    ]


def test_a_transform_runs_on_the_driver_and_says_so(load):
    for number in (0, 1):
        load.write("n\n1\n2\n", f"in/{number}.csv")
    rule = {"match": "*", "transform": "select sum(n) as total from input"}
    assert "the driver loads it alone" in spread(load.lade, load.pipeline({"path": "in/"}, tables=[rule])).warnings
    assert load.target.rows("select total from t") == [(6,)]


def test_strict_names_the_record_and_loads_nothing(load):
    load.write("a,b\n1,2\n", "in/0.csv")
    load.write("a,b\n1,2\n1,2,3\n", "in/1.csv")
    assert "in/1.csv, line 3" in spread(load.lade, load.pipeline({"path": "in/"}), strict=True).error
    assert not load.target.tables()


def test_a_table_that_changes_meanwhile_has_its_rows_staged_again(load):
    load("id\n1\n")
    load.write("id\n2\n", "in/0.csv")
    load.write("id\n3\n", "in/1.csv")
    wider = [BINARY, *load.command(load.write("id\n0.5\n"))]
    report = spread(load.lade, load.pipeline({"path": "in/"}), staging_round=STAGING_ROUND, meanwhile=wider)
    assert len(report.printed["splits"]) == 2 * STAGING_ROUND
    assert load.target.value("select sum(id) from t") == 6.5


def test_a_users_table_keeps_its_own_types_and_its_identity_moves_on(load):
    load.target.rows("create type mood as enum ('up', 'down')")
    load.target.rows("create table t (id int generated always as identity, mood mood, host inet, n int default 7)")
    load.write("id,mood,host\n5,up,10.0.0.1\n", "in/0.csv")
    load.write("id,mood,host\n9,down,10.0.0.2\n", "in/1.csv")
    assert not spread(load.lade, load.pipeline({"path": "in/"})).error
    found = load.target.rows("insert into t (n) values (0); select id, mood::text, host(host), n from t order by id")
    assert found == [(5, "up", "10.0.0.1", 7), (9, "down", "10.0.0.2", 7), (10, None, None, 0)]


def from_postgres(lade, postgres, **rule):
    source = {"kind": "database", "connection": postgres.address, "splitRows": 100}
    target = {"kind": "database", "connection": postgres.address, "schemaName": "copy"}
    pipeline = {"name": "copy", "source": source, "tables": [{"match": "public.t", **rule}], "target": target}
    postgres.rows("create table t as select n as id, n / 400 as day from generate_series(1, 1000) n")
    postgres.rows("alter table t add primary key (id); analyze t")
    return lade.write("copy.json", json.dumps(pipeline))


def test_key_ranges_are_read_in_the_drivers_snapshot(lade, postgres):
    pipeline = from_postgres(lade, postgres)
    change = [BINARY, "sql", "--on", postgres.address, "delete from t where id % 2 = 0"]
    assert spread(lade, pipeline, staging_round=1, meanwhile=change).printed["splits"] == [1, 10]
    assert (postgres.count("t"), postgres.count("copy.t")) == (500, 1000)


def test_rows_tied_at_the_cursor_are_remembered_from_every_split(lade, postgres):
    pipeline = from_postgres(lade, postgres, cursor="day", mode="append")
    spread(lade, pipeline)
    postgres.rows("insert into t values (1001, 2), (1002, 3)")
    assert spread(lade, pipeline).counts("rows", table="copy.t") == (2,)
    lade("run", pipeline)
    assert postgres.rows("select count(*), count(distinct id) from copy.t") == [(1002, 1002)]


def test_delete_missing_goes_with_the_staged_rows(lade, postgres):
    pipeline = from_postgres(lade, postgres, deleteMissing=True)
    spread(lade, pipeline)
    postgres.rows("delete from t where id > 990; update t set day = 9 where id = 1")
    assert spread(lade, pipeline).counts("deleted", table="copy.t") == (10,)
    lade("verify", pipeline)


def into_files(lade, **target):
    for number in range(3):
        lade.write(f"in/{number}.jsonl", orders(range(20 * number, 20 * number + 20), shop=f"s{number % 2}"))
    pipeline = {"name": "out", "source": {"kind": "file", "path": "in/"}, "target": {"kind": "file", **target}}
    return lade.write("out.json", json.dumps(pipeline))


def globbed(lade, pattern="out/**/*.parquet"):
    return [qty for (qty,) in duckdb.sql(f"select qty from '{lade.folder}/{pattern}'").fetchall()]


@pytest.mark.parametrize("layout", [{}, {"partitionBy": ["shop"]}, {"layout": "loads"}], ids=str)
def test_a_folder_holds_the_files_of_one_attempt_at_each_split(lade, layout):
    pipeline = into_files(lade, path="out/", **layout)
    assert spread(lade, pipeline, staging_round=STAGING_ROUND, fails=True).status == "failed"
    assert not list(lade.folder.glob("out/**/*.parquet"))
    assert spread(lade, pipeline, late=True).status == "loaded"
    assert sorted(globbed(lade)) == list(range(60))
    lade("run", pipeline)
    assert sorted(globbed(lade)) == list(range(60))


def test_a_value_that_no_partition_can_hold_is_quarantined_by_executors_too(lade):
    pipeline = into_files(lade, path="out/", partitionBy=["shop"])
    lade.write("in/3.jsonl", orders([99], shop=""))
    assert spread(lade, pipeline).counts("rows", "quarantined", table="in") == (60, 1)


def test_one_file_gets_the_rows_in_source_order_by_way_of_the_staging_folder(lade):
    assert not spread(lade, into_files(lade, path="out.parquet"), cluster={"staging": "waiting"}).error
    assert globbed(lade, "out.parquet") == list(range(60))
    assert list((lade.folder / "waiting").iterdir()) == []
