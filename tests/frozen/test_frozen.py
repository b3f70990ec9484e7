"""Each test opens one stored format's sample, and carries on from it."""

import json
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from tests.faults.rigs import is_torn
from tests.faults.scenarios import Scenario
from tests.faults.test_duckdb_checkpoint import tear
from tests.files.support import Export, ids, numbered
from tests.harness.lade_server import Server
from tests.harness.loader import Loader, Report
from tests.harness.targets import DuckDbTarget
from tests.services.sheets_server import Tab
from tests.services.support import query_of, reply

FIRST = [{"id": 1, "qty": 5, "items": ["a", "b"]}]
SECOND = [{"id": 2, "qty": 6, "items": ["c"]}, {"id": 3, "qty": "many"}]
THIRD = [{"id": 4, "qty": 7, "items": ["d"]}]


def test_control_tables_with_files_quarantine_and_an_approval(thaw, lade):
    load = Loader(lade, DuckDbTarget("lade.duckdb"))
    stored = DuckDbTarget(lade.folder / "lade.duckdb")

    def run(*flags, **options):
        return load.run(load.pipeline({"path": "in/"}, schemaChanges="approve"), *flags, **options)

    def make():
        for number, records in enumerate([FIRST, SECOND]):
            load.write(records, f"in/{number}.jsonl")
            run("--run-id", number)
        load.write([{"id": 4, "new": 1}], "in/2.jsonl")
        run(exit=3)
        return ["in", "lade.duckdb"]

    thaw("control-tables-1", make)
    assert run("--run-id", 1).status == "already_loaded"
    assert "new" in lade("approve", "shop.json").stdout
    assert run().counts("rows") == (1,)
    stored.rows("alter table t alter column qty type text")
    lade("quarantine", "replay", "t")
    assert stored.rows("select id, qty from t order by 1") == [(1, "5"), (2, "6"), (3, "many"), (4, None)]
    assert stored.value("select max(version) from _ingest_schema_versions") >= 2


def test_a_database_cursor_with_tied_and_unset_rows(thaw, pipeline, postgres):
    postgres.rows("create table t as select * from (values (1, 1), (2, 2), (3, 2), (4, null)) v (id, day)")
    pipeline.lade.env["LADE_CONNECTION_SHOP"] = postgres.address
    pipeline.define({"kind": "database", "connection": "shop"}, tables=[{"match": "t", "cursor": "day"}])
    thaw("cursor-1", lambda: pipeline.run() and ["lade.duckdb"])
    postgres.rows("insert into t values (5, 2), (6, null)")
    assert pipeline.counts() == {"t": 2}
    assert pipeline.column("select id from t order by 1") == [1, 2, 3, 4, 5, 6]


def test_a_log_position(thaw, pipeline, source):
    """The slot is gone, which only a position that has been understood can show."""
    source.rows("create table t (id int primary key); insert into t values (1)")
    pipeline.lade.env["LADE_CONNECTION_SHOP"] = source.address
    pipeline.define({"kind": "cdc", "connection": "shop"})
    thaw("log-position-1", lambda: pipeline.run() and pipeline.lade("drop-slot", "p.json") and ["lade.duckdb"])
    assert "slot" in pipeline.fails()
    assert pipeline.counts("--full-refresh") == {"t": 1}
    pipeline.lade("drop-slot", "p.json")


def test_an_apis_cursor(thaw, pipeline, serve):
    rows = [{"id": 1, "at": "2031-01-01T10:00:00Z"}, {"id": 2, "at": "2031-01-02T10:00:00Z"}]
    api = serve(lambda request: reply([row for row in rows if row["at"] >= query_of(request).get("since", "")]))
    pipeline.connect("api", kind="rest", baseUrl=api.url)
    resource = {"name": "items", "path": "items", "params": {"since": "{cursor}"}, "cursor": "at"}
    pipeline.define({"kind": "rest", "connection": "api", "resources": [resource]})
    thaw("rest-cursor-1", lambda: pipeline.run() and ["lade.duckdb"])
    rows.append({"id": 3, "at": "2031-01-02T10:00:00Z"})
    assert pipeline.counts() == {"items": 1}
    assert query_of(api.requests[-1]) == {"since": "2031-01-02T10:00:00Z"}


TAP = """
import json, sys
at = json.load(open(sys.argv[sys.argv.index("--state") + 1]))["at"] if "--state" in sys.argv else 0
schema = {"properties": {"id": {"type": "integer"}}}
if "--discover" in sys.argv:
    sys.exit(print(json.dumps({"streams": [{"stream": "t", "tap_stream_id": "t", "schema": schema, "metadata": []}]})))
print(json.dumps({"type": "SCHEMA", "stream": "t", "key_properties": [], "schema": schema}))
print(json.dumps({"type": "RECORD", "stream": "t", "record": {"id": at + 1}}))
print(json.dumps({"type": "STATE", "value": {"at": at + 1}}))
"""


def test_a_taps_state(thaw, pipeline):
    pipeline.define({"kind": "singer", "command": [sys.executable, "-S", pipeline.lade.write("tap.py", TAP)]})
    thaw("singer-state-1", lambda: pipeline.run() and ["lade.duckdb"])
    pipeline.run()
    assert pipeline.column("select id from t order by 1") == [1, 2]


def test_dead_letters(thaw, pipeline, serve):
    receiver = serve(lambda _: (400, "no"))
    pipeline.connect("hook", kind="webhook", url=receiver.url)
    pipeline.lade.write("rows/1.jsonl", FIRST)
    # Those in the default place would expire.
    pipeline.define(
        {"path": "rows"}, {"kind": "api", "connection": "hook", "deadletter": {"kind": "file", "path": "dead/"}}
    )
    thaw("dead-letters-1", lambda: pipeline.run() and ["lade.duckdb", "dead"])
    receiver.answer = lambda _: (200, "")
    pipeline.run()
    for _ in range(2):
        pipeline.lade("deadletter", "replay", "p.json")
    assert [json.loads(request.body) for request in receiver.requests] == [FIRST]


def test_a_folders_manifest_pointer_and_announcement(thaw, lade):
    pipeline = Export(lade).pipeline({"path": "out/", "layout": "loads"})

    def make():
        lade.write("in/0.csv", numbered([1, 2]) + "3,too,many,fields\n")
        lade("run", pipeline, "--run-id", "first")
        # What a load that died leaves: an announcement, and a part.
        [part] = lade.folder.glob("out/**/*.parquet")
        dead = "0" * 26
        lade.write(f"out/_ingest_state/pipeline=shop/writing-{dead}", '{"runId":"dead","version":1}\n')
        lade.write(f"out/load-{dead}/part-{dead}-000000.parquet", part.read_bytes())
        return ["in", "out"]

    thaw("manifest-1", make)
    assert lade.json("run", pipeline, "--run-id", "first")["status"] == "already_loaded"
    lade.write("in/1.csv", numbered([4]))
    lade("run", pipeline)
    assert ids(lade.folder / "out") == [1, 2, 4]
    assert len(json.loads((lade.folder / "out/_current").read_text())["folders"]) == 2


@pytest.mark.parametrize("lake", ["delta", "iceberg"])
def test_a_lake_tables_note_and_an_unfinished_intent(thaw, lade, s3_store, serve, lake):
    """In a bucket, since an Iceberg table holds its own address."""
    store = replace(s3_store, root=f"{s3_store.settings['bucket']}/frozen-{lake}")
    front = serve(lambda request: request.forward(store.settings["endpoint"]))
    lade.env["LADE_CONNECTION_STORE"] = json.dumps(
        store.connection(prefix=f"frozen-{lake}", endpoint=front.url, retries=0)
    )
    target = {"kind": "database", "connection": f"{lake}://@store/", "table": "t"}
    lade.write("shop.json", json.dumps({"name": "shop", "source": {"kind": "file", "path": "in/"}, "target": target}))

    def make():
        lade.write("in/0.jsonl", FIRST)
        lade("run", "shop.json")
        lade.write("in/1.jsonl", SECOND)
        forward = front.answer

        def refuses_children(request):
            is_childs_commit = (
                request.method == "PUT" and "/t__items/" in request.path and request.path.endswith(".json")
            )
            return (403, "") if is_childs_commit else forward(request)

        front.answer = refuses_children
        lade.start("run", "shop.json").communicate()
        store.download("", lade.folder / "bucket")
        return ["in", "bucket"]

    def count(table):
        return lade.json("sql", f"select count(*) as n from {table}", "--on", f"{lake}://@store/")[0]["n"]

    thaw(f"{lake}-1", make)
    for file in filter(lambda path: path.is_file(), (lade.folder / "bucket").rglob("*")):
        store.put(str(file.relative_to(lade.folder / "bucket")), file.read_bytes())
    assert (count("t"), count("t__items")) == (2, 2)
    lade.write("in/2.jsonl", THIRD)
    assert Report(lade.json("run", "shop.json")).counts("rows") == (1,)
    assert [count(table) for table in ("t", "t__items", "t__quarantine")] == [3, 4, 1]


def test_clickhouses_control_tables_and_an_unfinished_commit(thaw, lade, clickhouse_target, clickhouse_rig):
    target, database = clickhouse_target, clickhouse_target.default_schema
    pipeline = clickhouse_rig.load.pipeline({"path": "in/"})

    def make():
        lade.write("in/0.jsonl", FIRST)
        lade("run", pipeline)
        lade.write("in/1.jsonl", SECOND)
        clickhouse_rig.save()
        steps = clickhouse_rig.attempt(["run", pipeline]).steps
        clickhouse_rig.restore()
        clickhouse_rig.attempt(["run", pipeline], clickhouse_rig.faults_around_commit("kill", steps)[1])
        statements = []
        for table in sorted(target.tables()):
            statements += target.native(f"show create table {table}")[0]
            rows = [row for (row,) in target.native(f"select formatRowNoNewline('JSONEachRow', *) from {table}")]
            statements += [f"insert into {table} format JSONEachRow {' '.join(rows)}"] if rows else []
        return ["in", lade.write("dump.json", json.dumps(statements).replace(database, "DATABASE_NAME"))]

    thaw("clickhouse-1", make)
    target.native(*json.loads((lade.folder / "dump.json").read_text().replace("DATABASE_NAME", database)))
    assert target.count("t") == 1 and any(name.startswith("_stg_commit_") for name in target.tables())
    lade.write("in/2.jsonl", THIRD)
    lade("run", pipeline)
    assert [target.count(table) for table in ("t", "t__items", "t__quarantine")] == [3, 4, 1]


@pytest.mark.parametrize("site", ["databricks"], indirect=True)
def test_an_ingest_that_is_yet_to_be_done(thaw, lade, site):
    catalog = site.target.connection["catalog"]

    def make():
        site.run("custom", statement="select nonsense", exit=1)
        return [
            lade.write(f"volume/{key}", data.replace(catalog.encode(), b"CATALOG_NAME"))
            for key, data in site.all_files().items()
        ]

    thaw("ingest-1", make)
    for file in filter(lambda path: path.is_file(), (lade.folder / "volume").rglob("*")):
        landed = site.volume / file.relative_to(lade.folder / "volume")
        landed.parent.mkdir(parents=True, exist_ok=True)
        landed.write_bytes(file.read_bytes().replace(b"CATALOG_NAME", catalog.encode()))
    site.target.rows("create table readings (id bigint, seen timestamptz, value double precision)")
    assert "they are ingested now" in site.run("copyInto").warnings
    assert site.landed_ids() == site.ids() == [1, 2]


def test_a_sheets_change_whose_reply_never_came(thaw, lade, pipeline, sheets):
    lade.write("rows/1.csv", "id\n1\n")
    pipeline.define({"path": "rows"}, {"kind": "sheets", "connection": "book", "mode": "append"})

    def make():
        def dies_after_the_change(request):
            answer = sheets.answer(request)
            if b"_done" in request.body:
                process.kill()
            return answer

        sheets.server.answer = dies_after_the_change
        process = lade.start("run", "p.json")
        process.communicate()
        tabs = [[key, tab.title, tab.hidden, tab.grid()] for key, tab in sheets.tabs.items()]
        return ["lade.duckdb", lade.write("tabs.json", json.dumps(tabs))]

    thaw("sheet-intent-1", make)
    for key, title, hidden, grid in json.loads((lade.folder / "tabs.json").read_text()):
        sheets.tabs[key] = Tab(title, hidden=hidden)
        sheets.tabs[key].put(grid)
    assert len(sheets.titles()) == 2
    pipeline.run()
    assert (sheets["Sheet1"].grid(), sheets.titles()) == ([["id"], [1]], ["Sheet1"])


def test_the_undo_file_of_a_torn_checkpoint(thaw, lade, duckdb_file, duckdb_rig):
    def make():
        file = tear(duckdb_rig, Scenario(duckdb_rig.load, 1), "kill")
        return [path.name for path in file.parent.glob(f"{file.name}*")]

    thaw("undo-1", make)
    assert is_torn(duckdb_file)
    lade("status", "--on", duckdb_file.address)
    assert duckdb_file.count("t") == 77


@pytest.mark.parametrize("passphrase", [None, "a passphrase"], ids=["key-file", "passphrase"])
def test_the_connection_store(thaw, lade, passphrase):
    lade.env |= {"LADE_KEY": passphrase} if passphrase else {}
    url = "postgres://me:not-a-real-one@127.0.0.1:1/shop"
    name = "passphrase" if passphrase else "key-file"
    thaw(f"connections-{name}-1", lambda: lade("connection", "add", "shop", url) and [".home"])
    assert "shop  postgres" in lade("connection", "list").stdout
    assert "127.0.0.1" in lade("sql", "select 1", "--on", "@shop", exit=1).stderr


def test_the_servers_history(thaw, lade):
    def make():
        with closing(Server(lade)) as server:
            server.write("in.csv", "id\n1\n")
            server.write("shop.yaml", {"source": {"kind": "file", "path": "in.csv"}, "datasetName": "t"})
            server.run("shop")
        return ["pipelines/shop.yaml", "pipelines/.lade/history.sqlite"]

    thaw("history-1", make)
    with closing(Server(lade, "--keep", "36500d")) as server:
        [run] = server.runs("shop")
        assert run["status"] == "loaded" and server.log_of(run)
