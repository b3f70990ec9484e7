"""On a real `local-cluster`, whose two executors are processes of their own."""

import json
import os
import re
import signal
import threading
from contextlib import closing

import duckdb
import pytest

from tests.faults.proxy import Proxy
from tests.harness.cli import ROOT
from tests.harness.loader import Loader, records
from tests.harness.spark import SparkError
from tests.spark.support import family, orders, working_tables

WRITE = """
lade.spark.register(spark)
writer = frame.write.format("lade").options(**options).mode(mode)
writer.save()
"""
TYPED = """
frame = spark.sql('''
    select id, cast(id as smallint) as small, id / 3 as third, cast(id / 8 as decimal(12, 3)) as eighth,
      id % 2 = 0 as even, if(id % 5 = 0, null, concat('é"', id)) as note, cast(concat('b', id) as binary) as bytes,
      date'2031-01-15' + cast(id as int) as day, timestamp_micros(id * 1000001) as at,
      timestamp_ntz'2031-01-15 08:30:00.123456' as wall, named_struct('city', concat('c', id)) as address,
      array_repeat(named_struct('sku', id), cast(id % 3 as int)) as items
    from range(0, 300, 1, 3)''')
"""
# The first attempt at the last partition dies with its executor, once it has staged most of its rows.
DYING = """
def die_once(batches):
    import os, signal, time, pyspark
    task = pyspark.TaskContext.get()
    yield from batches
    if task.partitionId() == 1 and task.attemptNumber() == 0:
        time.sleep(1.5)
        daemon = open(f"/proc/{os.getppid()}/stat").read()
        os.kill(int(daemon.rpartition(")")[2].split()[1]), signal.SIGKILL)
        os._exit(1)

frame = spark.range(0, 400_000, 1, 2).mapInArrow(die_once, "id long")
"""


def write(cluster, program, mode="append", **options):
    cluster(program + WRITE, mode=mode, options=options)


def some(*kinds):
    """The default run takes the first."""
    params = [pytest.param(kind, marks=[pytest.mark.thorough] * (i > 0)) for i, kind in enumerate(kinds)]
    return pytest.mark.parametrize("target", params, indirect=True)


@some("postgres", "duckdb", "mysql", "clickhouse", "delta", "iceberg", "snowflake", "databricks", "bigquery")
def test_a_frame_lands_as_its_arrow_table_would(cluster, target):
    write(cluster, TYPED, target=target.address, table="t", key="id", lineage=False)
    cluster(TYPED + "lade.load(frame.toArrow(), to, table='alone', key='id', lineage=False)", to=target.address)
    assert target.columns("t") == target.columns("alone")
    assert records(target) == records(target, "alone")
    assert (target.count("t"), target.count("t__items"), target.count("alone__items")) == (300, 300, 300)
    assert not working_tables(target)


def test_a_run_id_loads_once_and_an_overwrite_replaces(cluster, postgres):
    for _ in range(2):
        write(cluster, "frame = spark.range(10)", target=postgres.address, table="t", runId="first")
    assert postgres.count("t") == 10
    write(cluster, "frame = spark.range(10).where('id < 0')", "overwrite", target=postgres.address, table="t")
    assert postgres.count("t") == 0


@some("delta", "postgres", "duckdb", "iceberg")
def test_a_frame_lands_once_although_an_executor_dies(cluster, target):
    before = set(cluster.executors())
    write(cluster, DYING, target=target.address, table="t")
    assert len(before - set(cluster.executors())) == 1
    assert target.rows("select count(*), count(distinct id) from t") == [(400_000, 400_000)]


def test_a_folder_keeps_no_part_of_a_dead_executors(cluster, lade):
    write(cluster, DYING, target="out/", format="csv", partSize="100KB")
    assert duckdb.sql(f"select count(*), count(distinct id) from '{lade.folder}/out/*.csv'").fetchall() == [
        (400_000,) * 2
    ]


def test_a_pipeline_equals_one_machines_although_an_executor_dies_with_its_split_committed(cluster, lade, postgres):
    load = Loader(lade, postgres)
    for number in range(4):
        load.write(orders(range(50 * number, 50 * number + 50), **{f"extra{number}": number}), f"in/{number}.jsonl")
    load.run(load.pipeline({"path": "in/"}, {"table": "alone"}, name="alone"))
    killed = []
    both_staged = threading.Barrier(
        2, lambda: os.kill(killed.append(cluster.executors()[0]) or killed[0], signal.SIGKILL)
    )

    def hook(link, request):
        if request.is_commit and not killed:
            both_staged.wait(120)
        link.forward(request)

    with closing(Proxy(postgres.address)) as proxy:
        proxy.hook = hook
        pipeline = Loader(lade, type(postgres)(proxy.url)).pipeline({"path": "in/"})
        result = cluster("result = lade.spark.run(spark, pipeline, split_size='1KB')", pipeline=pipeline)
    assert killed and killed[0] not in cluster.executors()
    assert [table["rows"] for table in result["targets"][0]["tables"]] == [200, 199]
    assert family(postgres, "t") == family(postgres, "alone")
    assert not working_tables(postgres)


def test_an_executors_error_is_raised_as_lades(cluster, lade, postgres):
    load = Loader(lade, postgres)
    load.write("a,b\n1,2\n1,2,3\n")
    program = """
        try:
            lade.spark.run(spark, pipeline, strict=True)
        except lade.Error as error:
            result = [error.place, error.result.status]
    """
    assert cluster(program, pipeline=load.pipeline({"path": "in.csv"})) == ["in.csv, line 3", "failed"]
    assert not postgres.tables()


def test_an_interrupt_cancels_the_job_and_leaves_nothing(cluster, lade, postgres):
    """The signal is raised in the waiting thread, as Python would for the main one."""
    program = """
        import ctypes, os, threading, time

        def interrupt(thread):
            while not os.path.exists("held"):
                time.sleep(0.05)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))

        threading.Thread(target=interrupt, args=[threading.get_ident()]).start()
        try:
            lade.spark.run(spark, pipeline)
        except KeyboardInterrupt as stopped:
            result = stopped.__notes__
    """

    def hook(link, request):
        """An executor's commit gets no reply until its process has gone."""
        if not request.is_commit:
            return link.forward(request)
        lade.write("held", "")

    with closing(Proxy(postgres.address)) as proxy:
        proxy.hook = hook
        pipeline = Loader(lade, type(postgres)(proxy.url)).pipeline({"path": lade.write("in.csv", "id\n1\n")})
        [note] = cluster(program, pipeline=pipeline)
    assert "interrupted" in note
    assert not postgres.tables()


def test_a_job_that_fails_leaves_nothing(cluster, postgres):
    failing = "frame = spark.range(0, 100, 1, 4).selectExpr('if(id < 99, id, raise_error(\"broken\")) as id')"
    with pytest.raises(SparkError, match="broken"):
        write(cluster, failing, target=postgres.address, table="t")
    assert not postgres.tables()


def test_a_batch_of_a_stream_that_is_run_again_adds_nothing(cluster, lade, postgres):
    program = """
        lade.spark.register(spark)
        rows = spark.readStream.schema("id long").option("maxFilesPerTrigger", 1).json(f"{folder}/in")
        writer = rows.writeStream.format("lade").options(target=to, table="t", checkpointLocation=f"{folder}/{name}")
        query = writer.trigger(availableNow=True).start()
        query.awaitTermination()
        result = query.id
    """

    def stream(checkpoint):
        return cluster(program, folder=str(lade.folder), to=postgres.address, name=checkpoint)

    lade.write("in/0.json", [{"id": 1}, {"id": 2}])
    lade.write("in/1.json", [{"id": 3}])
    query = stream("first")
    # As if the driver had died between Lade's commit and Spark's note of it.
    for note in (lade.folder / "first/commits").glob("*1*"):
        note.unlink()
    stream("first")
    assert (lade.folder / "first/commits/1").exists()
    assert postgres.rows("select run_id from _ingest_loads order by 1") == [(f"{query}:0",), (f"{query}:1",)]
    assert postgres.rows("select count(*), count(distinct _ingest_load_id) from t") == [(3, 2)]
    assert not working_tables(postgres)


def test_no_secret_reaches_sparks_plans_or_logs(cluster, lade, postgres):
    secret = "hunter2-" + os.urandom(4).hex()
    url = postgres.address.replace("@", f":{secret}@")
    lade.env["LADE_CONNECTION_SHOP"] = url
    lade.write("in.csv", "id\n1\n")
    pipeline = {
        "name": "p",
        "source": {"kind": "file", "path": "in.csv"},
        "target": {"kind": "database", "connection": "shop", "table": "run_here"},
    }
    program = """
        lade.spark.register(spark, {"warehouse": url})
        spark.range(3).write.format("lade").options(target="@warehouse", table="written_here").mode("append").save()
        lade.spark.run(spark, pipeline)
    """
    cluster(program, url=url, pipeline=pipeline)
    assert (postgres.count("written_here"), postgres.count("run_here")) == (3, 1)
    logs = [cluster.home / "log", *cluster.home.glob("eventlog*/events*"), *cluster.home.glob("home/work/*/*/std*")]
    text = b"".join(log.read_bytes() for log in logs)
    assert b"physicalPlanDescription" in text and b"Running task" in text
    assert secret.encode() not in text


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        ("spark.range(1)", {"target": "postgres://me:given-openly@127.0.0.1/db"}, "it holds a secret"),
        ("spark.range(1)", {"target": "out/", "partitionsBy": "id"}, "did you mean partitionby"),
        ("spark.sql(\"select array(parse_json('1')) as v\")", {"target": "out/"}, "column v: .*VARIANT"),
    ],
    ids=["secret", "unknown", "variant"],
)
def test_a_wrong_write_is_refused_before_any_task(cluster, lade, frame, options, message):
    with pytest.raises(SparkError, match=message):
        write(cluster, f"frame = {frame}", **options)
    assert not (lade.folder / "out").exists()


def test_the_manuals_examples(cluster, lade, postgres):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/spark.md").read_text(), re.DOTALL)
    lade.write("orders/0.csv", "id,total\n1,2.5\n")
    source, target = {"kind": "file", "path": "orders/"}, {"kind": "file", "path": "copy/"}
    lade.write("pipeline.yaml", json.dumps({"name": "shop", "source": source, "target": target}))
    start = (
        "orders = spark.range(5)\nevents = spark.readStream.csv(f'{here}/orders', 'id long, n double', header=True)\n"
    )
    program = (
        start
        + "".join(examples).replace("s3://lake/", f"{lade.folder}/")
        + "query.processAllAvailable()\nquery.stop()\n"
    )
    cluster(program, url=postgres.address, here=str(lade.folder))
    assert (postgres.count("orders"), postgres.count("events")) == (5, 1)
    assert list(lade.folder.glob("copy/*.parquet"))
