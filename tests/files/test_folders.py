import json
import random
import re
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from tests.files.support import STATE, ids, listed, manifest, names, numbered, query
from tests.harness.cli import ROOT
from tests.harness.loader import REPLACE, finish

LARGE = numbered(range(150_000), " and some filler to make many blocks")


def test_appends_add_parts_that_readers_take_as_one_table(export):
    export(numbered([1, 2]))
    assert export(numbered([3]), "out/", "--key", "id").counts("mode", "rows", "files") == ("append", 1, 1)
    assert query(f"select id from '{export.out}/*.parquet'") == [(1,), (2,), (3,)]
    assert pyarrow.dataset.dataset(export.out).to_table().column_names == ["id", "shop", "note"]
    assert names(export.out) == listed(export.out)
    assert manifest(export.out)["version"] == 1


@pytest.mark.parametrize("name", ["csv", "json", "jsonl"])
def test_no_glob_for_the_rows_meets_the_state(export, name):
    report = export("id,v\n1,a\n2,b,c\n3,d\n", "out/", "--format", name)
    assert query(f"select id from '{export.out}/**/*.{name}'") == [(1,), (3,)]
    [quarantine] = report.counts("quarantineFile")
    assert report.status == "flagged" and json.loads((export.root / quarantine).read_text())["_ingest_row_number"] == 3


@pytest.mark.parametrize(("size", "most_bytes"), [("500KB", 1_500_000), ("6MB", 10_000_000)])
def test_zstd_parts_are_bounded_though_text_waits_for_its_threads(export, size, most_bytes):
    noise = random.Random(1)
    rows = [(n, "x" + noise.randbytes(500).hex()) for n in range(30_000)]
    text = "id,noise\n" + "".join(f"{n},{value}\n" for n, value in rows)
    export(text, "out/", "--format", "csv", "--compression", "zstd", "--part-size", size)
    assert all((export.out / part).stat().st_size < most_bytes for part in names(export.out))
    assert query(f"select id, noise from '{export.out}/*.csv.zst'") == rows


@pytest.mark.parametrize("name", ["parquet", "csv"])
def test_parts_are_bounded_and_in_order(export, name):
    export(LARGE, "out/", "--format", name, "--part-size", "500KB")
    assert len(names(export.out)) >= 3
    assert all((export.out / part).stat().st_size < 2_000_000 for part in names(export.out))
    assert query(f"select id from '{export.out}/*.{name}'") == [(n,) for n in range(150_000)]


def test_a_load_that_starts_over_leaves_only_its_last_attempt(export):
    export(LARGE + "0.5,s,late\n", "out/", "--part-size", "1KB")
    assert ids(export.out) == [0, 0.5, *range(1, 150_000)]
    assert names(export.out) == listed(export.out)


def test_a_failed_load_takes_its_parts_back(export):
    export(numbered([1]))
    before = sorted(export.out.rglob("*"))
    export(LARGE + "1,2,3,4\n", "out/", "--part-size", "1KB", "--strict", *REPLACE, exit=1)
    assert sorted(export.out.rglob("*")) == before


def test_replace_removes_only_the_files_of_its_own_table(export):
    export(numbered([1]) + "1,2,3,4\n")
    export(numbered([50]), "out/", "--table", "sibling")
    pq.write_table(pa.table({"id": [99]}), export.out / "part-mine.parquet")
    report = export(numbered([2]), "out/", *REPLACE)
    assert ids(export.out) == [2, 50, 99]
    assert "not those of table sibling" in report.warnings
    assert not list(export.out.rglob("*.jsonl"))


def test_replace_may_change_everything_and_an_append_nothing_of_the_layout(export):
    export(numbered([1]), "out/", "--partition-by", "shop")
    for flags in [(), ("--partition-by", "shop", "--format", "csv"), ("--partition-by", "shop", "--layout", "loads")]:
        assert "parquet, partitioned by shop" in export(numbered([2]), "out/", *flags, exit=2).error
    export("id,other\nx,1\n", "out/", "--format", "csv", *REPLACE)
    assert [(export.out / name).read_text() for name in names(export.out)] == ["id,other\nx,1\n"]
    assert {path.name for path in export.out.iterdir() if path.is_dir()} == {STATE}


def test_an_empty_source_empties_the_folder_but_keeps_its_columns(export):
    export('[{"id": 1}]')
    export("[]", "out/", *REPLACE)
    assert query(f"select count(id) from '{export.out}/*.parquet'") == [(0,)]


def test_an_append_keeps_the_order_and_types_of_the_columns(export):
    export("id,code,v\n1,007,x\n", "out/", "--format", "csv")
    report = export("new,code,id\na,8,2\nb,9,two\n", "out/", "--format", "csv")
    assert (export.out / names(export.out)[1]).read_text() == "id,code,v,new\n2,8,,a\n"
    assert report.counts("quarantined") == (1,) and "earlier files lack new" in report.warnings


def test_a_widened_column_is_exact_and_reported(export):
    export("qty\n4\n")
    assert "union_by_name" in export("qty\n6.75\n").warnings
    assert query(f"from read_parquet('{export.out}/*.parquet', union_by_name = true)") == [(4,), (Decimal("6.75"),)]


def test_schema_policies_hold_for_a_folder(export):
    export("id\n1\n")
    assert "is fixed" in export("id,v\n2,a\n", "out/", "--schema", "fixed", *REPLACE, exit=1).error
    export("id,v\n2,a\n", "out/", "--schema-changes", "approve", exit=3)
    assert ids(export.out) == [1]
    export.lade("approve", "--table", "t", "--on", "out/")
    export("id,v\n2,a\n", "out/", "--schema-changes", "approve")
    assert ids(export.out) == [1, 2]


def test_a_run_id_loads_once_even_after_many_later_loads(export):
    export(numbered([0]), "out/", "--run-id", "first")
    for n in range(1, 8):
        export(numbered([n]))
    assert export(numbered([0]), "out/", "--run-id", "first").status == "already_loaded"
    assert ids(export.out) == list(range(8))
    assert len(list(export.out.glob(f"{STATE}/*/*"))) == 5


def test_a_pipeline_keeps_its_position_in_the_folder(export):
    pipeline = export.pipeline({"path": "out/"})
    export.lade.write("in/1.csv", numbered([1]))
    export.run(pipeline)
    export.lade.write("in/2.csv", numbered([2]))
    assert [export.run(pipeline).counts("rows") for _ in range(2)] == [(1,), (0,)]
    assert ids(export.out) == [1, 2]
    export.run(pipeline, "--full-refresh")
    assert (ids(export.out), len(names(export.out))) == ([1, 2], 1)


def test_several_tables_get_a_folder_each_and_commit_together(export):
    sources = [{"name": "a", "path": export.lade.write("a.csv", numbered([1]))}, {"name": "b", "path": "b.csv"}]
    pipeline = export.pipeline({"path": "out/"}, source=sources)
    export.lade.write("b.csv", numbered([2]) + "1,2,3,4\n")
    export.run(pipeline, "--strict", exit=1)
    assert names(export.out) == []
    export.run(pipeline, "--only", "a")
    export.run(pipeline)
    assert (ids(export.out / "a"), ids(export.out / "b")) == ([1], [2])


def test_a_table_name_cannot_leave_the_folder(export):
    export([{"id": 1, "../items": [{"id": 5}]}], "out/", "--table", '"../../x"', "--nested", "flatten")
    assert ids(export.out) == [1, 5]
    assert sorted(path.name for path in export.root.iterdir()) == ["out", "t.jsonl"]


def test_flattening_gives_child_tables_that_a_replace_empties(export):
    export([{"id": 1, "items": ["p", "q"]}], "out/", "--nested", "flatten", "--lineage")
    join = (
        f"'{export.out}/t/*.parquet' t join '{export.out}/t__items/*.parquet' i on i._ingest_parent_id = t._ingest_id"
    )
    assert query(f"select id, value, t._ingest_row_number from {join} order by 2") == [(1, "p", 1), (1, "q", 1)]
    export([{"id": 2}], "out/", "--nested", "flatten", *REPLACE)
    assert [name.split("/")[0] for name in names(export.out)] == ["t"]


def test_the_loads_layout_points_at_the_current_folders(export):
    def current():
        pointer = json.loads((export.out / "_current").read_text())
        assert {*pointer["folders"], f"{STATE}/"} == {f"{path.name}/" for path in export.out.iterdir() if path.is_dir()}
        return [ids(export.out / folder) for folder in pointer["folders"]]

    layout = ("--layout", "loads", "--partition-by", "shop")
    export(numbered([1, 2]), "out/", *layout)
    export(numbered([3]), "out/", *layout)
    assert current() == [[1, 2], [3]]
    export(numbered([4]), "out/", *layout, *REPLACE)
    assert current() == [[4]]
    assert "belongs to another" in export(numbered([5]), "out/", "--table", "other", *layout, exit=1).error
    export(numbered([6]), "out/", *REPLACE)
    assert names(export.out) == listed(export.out)


def test_appends_side_by_side_all_land(export):
    sources = [export.lade.write(f"{n}.csv", numbered(range(n * 5000, (n + 1) * 5000))) for n in range(8)]
    processes = [export.lade.start("load", source, "out/", "--table", "t") for source in sources]
    assert [outcome for outcome in map(finish, processes) if outcome[0] != 0] == []
    assert ids(export.out) == list(range(40_000))


@pytest.mark.parametrize("how", ["one run id", "one pipeline", "replace"])
def test_runs_side_by_side_load_each_row_once(export, how):
    source = export.lade.write("in/t.csv", numbered(range(20_000)))
    command = {
        "one run id": ["load", source, "out/", "--run-id", "r"],
        "one pipeline": ["run", export.pipeline({"path": "out/"})],
        "replace": ["load", source, "out/", *REPLACE],
    }[how]
    processes = [export.lade.start(*command) for _ in range(4)]
    assert [outcome for outcome in map(finish, processes) if outcome[0] != 0] == []
    assert ids(export.out) == list(range(20_000))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:40], "cannot be read"),
        (lambda text: text.replace('"version":1', '"version":2'), "has version 2"),
        (lambda text: text.replace('"key":"', '"key":"../'), "outside the folder"),
    ],
    ids=["cut off", "newer", "a key that leads out"],
)
def test_an_unreadable_manifest_fails_the_load(export, damage, words):
    export(numbered([1]))
    [file] = export.out.glob(f"{STATE}/*/manifest-*")
    file.write_text(damage(file.read_text()))
    error = export(numbered([2]), "out/", *REPLACE, exit=1).error
    assert words in error and file.name in error
    assert ids(export.out) == [1]


def test_a_plan_shows_the_files_and_writes_nothing(export):
    export.lade.write("in/1.csv", numbered([1, 2]))
    pipeline = export.pipeline([{"path": "out/", "partitionBy": "shop", "mode": "replace"}, {"path": "one.xlsx"}])
    folder, workbook = (target["tables"][0] for target in export.lade.json("plan", pipeline)["targets"])
    assert (folder["rows"], folder["steps"]) == (2, ["write out/shop=*/part-*.parquet"])
    assert [column["targetType"] for column in folder["columns"]] == ["INT64", "STRING", "STRING"]
    assert (workbook["mode"], workbook["steps"]) == ("replace", ["write xlsx to one.xlsx"])
    assert sorted(path.name for path in export.root.iterdir()) == ["in", pipeline]
    export.run(pipeline)
    assert "then delete the 2 files of earlier loads" in export.lade("plan", pipeline).stdout


def test_the_manual_opens_with_commands_that_work(export):
    export.lade.write("orders.csv", (ROOT / "examples/orders.csv").read_text())
    [block, *_] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/file-targets.md").read_text(), re.DOTALL)
    for line in block.splitlines():
        done = export.lade(*line.partition("#")[0].split()[1:])
        assert "20 rows" in done.stdout + done.stderr


def test_status_and_the_quarantine_are_read_from_the_manifests(export, lade):
    pipeline = export.pipeline({"path": "out/"}, tables=[{"match": "t", "columns": {"id": "bigint"}}])
    lade.write("in/1.jsonl", '{"id":1}\n{"id":"x","price":1.10}\n')
    lade("run", pipeline, "--run-id", "first")
    lade.write("in/2.jsonl", '{"id":2}\n{"id":3}\n')
    lade("run", pipeline, "--run-id", "second")
    for where in (["--on", "out/"], [pipeline]):
        status = lade.json("status", *where)
        assert [(load["runId"], load["rows"]) for load in status["loads"]] == [("second", 2), ("first", 1)]
        assert [position["files"] for position in status["positions"]] == [2]
        assert status["quarantine"] == [{"table": "t", "waiting": 1, "superseded": 0}]
    listing = lade("quarantine", "list", "t", "--on", "out", "--json").stdout
    [record] = json.loads(listing)["records"]
    assert (record["file"], record["rowNumber"]) == ("in/1.jsonl", 2) and '"price":1.10' in listing
    assert datetime.fromisoformat(record["quarantinedAt"]).tzinfo
    assert "does not exist" in lade("quarantine", "list", "other", "--on", "out/", exit=2).stderr


def test_a_repeat_removes_the_parts_of_a_try_that_died_beside_the_one_that_finished(export, lade):
    export("id\n1\n", "out/", "--run-id", "day")
    [part] = export.out.glob("*.parquet")
    for load, run in [("0" * 26, "day"), ("1" * 26, "still running elsewhere")]:
        lade.write(f"out/_ingest_state/table=t/writing-{load}", json.dumps({"version": 1, "runId": run}))
        lade.write(f"out/part-{load}-000000.parquet", part.read_bytes())
    assert export("id\n1\n", "out/", "--run-id", "day").status == "already_loaded"
    assert {file.name for file in export.out.glob("*.parquet")} == {part.name, f"part-{'1' * 26}-000000.parquet"}
