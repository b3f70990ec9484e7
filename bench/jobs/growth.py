import json
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from bench.contenders import load_once, psql_replay, race_into_postgres
from bench.context import Context
from bench.jobs.small import first_orders
from bench.postgres import query
from bench.process import Command, figures_from, seconds_of
from bench.race import expect
from bench.results import Cost, Growth
from bench.workloads import Input

# Gets ready for a load of this many times the input. Gives the command, and what checks its result.
type Trial = Callable[[int], tuple[Command, Callable[[], None]]]


def measure(job: str, trial: Trial, repeat: int) -> Growth:
    costs: dict[int, list[Cost]] = {1: [], 10: []}
    for _ in range(repeat):
        for times, found in costs.items():
            command, check = trial(times)
            seconds, mebibytes = figures_from("peak_memory", *command)
            found.append(Cost(seconds, mebibytes))
            check()
            print(f"  {job}, times {times}: {seconds:.2f} s, {mebibytes:.0f} MiB", file=sys.stderr)
    before, tenfold = (Cost(min(c.seconds for c in found), max(c.mebibytes for c in found)) for found in costs.values())
    return Growth(job, before, tenfold)


def repeated(context: Context, source: Input, times: int) -> Input:
    path = context.scratch / f"times-{times}" / source.path.name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as out:
            for copy in range(times):
                with source.path.open("rb") as file:
                    if copy and path.suffix == ".csv":
                        file.readline()
                    shutil.copyfileobj(file, out)
    return Input(path, {table: rows * times for table, rows in source.rows.items()})


def into_postgres(context: Context, source: Input, times: int) -> tuple[Command, Callable[[], None]]:
    source = repeated(context, source, times)
    context.postgres.reset()
    return context.lade.load(source.path, context.postgres.url), partial(context.postgres.expect_rows, source.rows)


def rows_into_postgres(context: Context, source: Input, repeat: int) -> Growth:
    """Beside Lade, the server alone: only the larger load outgrows its log, and so waits for checkpoints."""
    found = measure(f"the rows of {source.path.name}, into Postgres", partial(into_postgres, context, source), repeat)
    load_once(context, source)
    copies = {times: psql_replay(context, source, f"binary COPY, times {times}", "binary", times) for times in (1, 10)}
    [before], [tenfold] = (
        race_into_postgres(context, repeated(context, source, times), [copy], repeat) for times, copy in copies.items()
    )
    return replace(found, server_ratio=tenfold / before)


def into_parquet(context: Context, source: Path, rows: int) -> tuple[Command, Callable[[], None]]:
    file = context.scratch / "grown.parquet"
    file.unlink(missing_ok=True)
    # The server would still be vacuuming the last job's rows, and the disk writing the input.
    context.postgres.reset()
    return context.lade.load(source, file), lambda: expect("rows", pq.read_metadata(file).num_rows, rows)


def orders_into_parquet(context: Context, times: int) -> tuple[Command, Callable[[], None]]:
    source = repeated(context, context.inputs.orders, times)
    return into_parquet(context, source.path, source.rows["orders"])


def wide(context: Context, times: int) -> tuple[Command, Callable[[], None]]:
    columns, rows, path = 200 * times, 50_000, context.scratch / f"wide-{times}.csv"
    if not path.exists():
        lines = [
            ",".join(str((row * 7919 + c * 104_729) % 100_000) for c in range(columns)) + "\n" for row in range(1000)
        ]
        with path.open("w") as out:
            out.write(",".join(f"c{c}" for c in range(columns)) + "\n")
            out.writelines(lines * (rows // len(lines)))
    return into_parquet(context, path, rows)


def pipeline_of(context: Context, folder: Path) -> Command:
    target = {"kind": "database", "connection": context.postgres.url, "table": "orders"}
    file = context.scratch / "growth.json"
    file.write_text(json.dumps({"name": "growth", "source": {"kind": "file", "path": f"{folder}/"}, "target": target}))
    return context.lade.run(file)


def small_files(context: Context, times: int) -> tuple[Command, Callable[[], None]]:
    files, folder = 1000 * times, context.scratch / f"files-{times}"
    if not folder.exists():
        folder.mkdir()
        text = first_orders(context, 20).path.read_bytes()
        for number in range(files):
            (folder / f"{number:05}.csv").write_bytes(text)
    context.postgres.reset()
    return pipeline_of(context, folder), partial(context.postgres.expect_rows, {"orders": 20 * files})


def after_earlier_loads(context: Context, times: int) -> tuple[Command, Callable[[], None]]:
    """Each of those has left a receipt and a remembered file, which are copied from a real one's."""
    folder, postgres, text = context.scratch / "daily", context.postgres, first_orders(context, 100).path.read_bytes()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    postgres.reset()
    command = pipeline_of(context, folder)
    (folder / "first.csv").write_bytes(text)
    seconds_of(command)
    for table, renamed, rows in [
        ("_ingest_loads", {"load_id", "run_id"}, "true"),
        ("_ingest_state", {"entry_key"}, "entry_key LIKE 'file:%'"),
    ]:
        values = ", ".join(f"{name} || n" if name in renamed else name for name in postgres.columns(table))
        copies = f"{table}, generate_series(2, {1000 * times}) n WHERE {rows}"
        query(postgres.url, f"INSERT INTO {table} SELECT {values} FROM {copies}; ANALYZE {table}")
    (folder / "next.csv").write_bytes(text)
    return command, partial(postgres.expect_rows, {"orders": 200})


def growth(context: Context) -> Iterator[Growth]:
    """time and peak memory with ten times the rows, columns, files and earlier loads"""
    inputs, repeat = context.inputs, min(context.repeat, 2)
    if context.with_large:
        yield rows_into_postgres(context, inputs.orders, repeat)
        yield rows_into_postgres(context, inputs.nested, repeat)
        yield measure("the rows of orders.csv, into Parquet", partial(orders_into_parquet, context), repeat)
    yield measure("200 columns, into Parquet", partial(wide, context), repeat)
    yield measure("1,000 small files, into Postgres", partial(small_files, context), context.repeat)
    yield measure("1,000 earlier loads, in Postgres", partial(after_earlier_loads, context), context.repeat)
