import os
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.context import Context
from bench.jobs.parquet import expect_rows
from bench.process import seconds_of
from bench.race import Contender, expect, race
from bench.results import Speed
from bench.workloads import SMALLEST_SCALE, Input, workloads_at

FORMATS = ("csv", "csv.gz", "csv.zst", "jsonl", "parquet", "xlsx")
LARGEST_SCALE = 0.5  # A sheet holds about a million rows.


def expect_orders(file: Path, orders: Input) -> None:
    if file.suffix != ".xlsx":
        expect_rows(file, orders)
        return
    with zipfile.ZipFile(file) as book:
        expect("rows", book.read("xl/worksheets/sheet1.xml").count(b"</row>") - 1, orders.rows["orders"])


def against_one_core(context: Context, orders: Input, source: Path, target: Path, job: str) -> Speed:
    command = context.lade.load(source, target)
    allowed = os.sched_getaffinity(0)
    every = Contender(f"Lade on {len(allowed)} cores", partial(seconds_of, command))
    one = Contender("Lade on one core", partial(seconds_of, ["taskset", "--cpu-list", str(min(allowed)), *command]))

    def reset() -> None:
        target.unlink(missing_ok=True)
        os.sync()

    seconds, alone = race([every, one], context.repeat, reset, partial(expect_orders, target, orders))
    return Speed(job, seconds, one.name, alone, None)


def cores(context: Context) -> Iterator[Speed]:
    """half of orders.csv into each format, and from it into Parquet, against the same on one core"""
    orders = workloads_at(max(min(context.scale / 2, LARGEST_SCALE), SMALLEST_SCALE)).orders
    for ending in FORMATS:
        file = context.scratch / f"orders.{ending}"
        yield against_one_core(context, orders, orders.path, file, f"writing .{ending}")
        yield against_one_core(context, orders, file, context.scratch / "read.parquet", f"reading .{ending}")
