import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench.contenders import race_into_postgres
from bench.context import Context
from bench.jobs.parquet import expect_rows
from bench.process import ROOT, BenchError, seconds_of
from bench.race import Contender, race
from bench.results import Speed, under

ENVIRONMENT = ROOT / ".pixi/envs/spark"

type Driver = Callable[[str, str | Path], float]


@contextmanager
def spark_driver(scratch: Path) -> Iterator[Driver]:
    env = {
        "PATH": f"{ENVIRONMENT}/bin:{os.defpath}",
        "HOME": str(scratch),
        "JAVA_HOME": f"{ENVIRONMENT}/lib/jvm",
        "PYTHONPATH": str(ROOT / "build/python"),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    jar = next((ROOT / ".pixi/spark-jars").glob("postgresql-*.jar"))
    command = [ENVIRONMENT / "bin/python", ROOT / "bench/programs/spark_driver.py", jar, scratch]
    with subprocess.Popen(command, env=env, cwd=scratch, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(name: str, argument: str | Path) -> float:
            assert process.stdin and process.stdout
            process.stdin.write(f"{name} {argument}\n".encode())
            process.stdin.flush()
            if not (reply := process.stdout.readline()):
                raise BenchError("Spark's driver has ended")
            return float(reply)

        yield ask


def pipeline_into(context: Context, name: str, target: dict[str, str]) -> Path:
    source = {"kind": "file", "path": str(context.inputs.orders.path)}
    file = context.scratch / f"{name}.json"
    file.write_text(json.dumps({"name": name, "source": source, "target": target}))
    return file


def spark(context: Context) -> Iterator[Speed]:
    """a Spark frame into Postgres, against Spark's JDBC writer; pipelines through Spark, against Lade alone"""
    orders, url, folder = context.inputs.orders, context.postgres.url, context.scratch / "spread"
    file = context.scratch / "frame.parquet"
    seconds_of(context.lade.load(orders.path, file))
    with spark_driver(context.scratch) as driver:
        driver("cache", file)
        writers = [Contender(name, partial(driver, name, url)) for name in ("lade", "jdbc")]
        seconds, jdbc_seconds = race_into_postgres(context, orders, writers, context.repeat)
        yield Speed("A Spark frame into Postgres", seconds, "Spark's JDBC writer", jdbc_seconds, under(1))

        def both_ways(pipeline: Path) -> list[Contender]:
            alone = partial(seconds_of, context.lade.run(pipeline))
            return [Contender("through Spark", partial(driver, "run", pipeline)), Contender("Lade alone", alone)]

        pipeline = pipeline_into(context, "postgres", {"kind": "database", "connection": url})
        seconds, alone_seconds = race_into_postgres(context, orders, both_ways(pipeline), context.repeat)
        job = "orders.csv through Spark into Postgres"
        yield Speed(job, seconds, "Lade alone", alone_seconds, None)
        # The part of that which more executors would not shorten.
        moving = ["CREATE TABLE moved (LIKE orders);", "INSERT INTO moved SELECT * FROM orders;"]
        context.postgres.snapshot("staged")
        move = Contender("its INSERT ... SELECT", partial(context.postgres.psql, moving))
        reset = partial(context.postgres.reset, "staged")
        [move_seconds] = race([move], 2, reset, partial(context.postgres.expect_rows, {"moved": orders.rows["orders"]}))
        yield Speed(job, seconds, move.name, move_seconds, None)

        pipeline = pipeline_into(context, "parquet", {"kind": "file", "path": f"{folder}/"})
        empty = partial(shutil.rmtree, folder, ignore_errors=True)
        check = partial(expect_rows, folder / "*.parquet", orders)
        seconds, alone_seconds = race(both_ways(pipeline), context.repeat, empty, check)
        yield Speed("orders.csv through Spark into Parquet", seconds, "Lade alone", alone_seconds, None)
