"""Spreads the splits of a pipeline's source over executors."""

import json
import re
from functools import partial
from uuid import uuid4

from pyspark.sql import SparkSession

from lade import _engine
from lade._api import Address, CursorValue, Pipeline
from lade._data import simplify
from lade._errors import Error, UsageError, engine_errors, make, parse_error
from lade._results import Result
from lade._settings import Duration, Names, call
from lade.spark._cluster import spread, work

# Spark brings back only the text of a task's exception.
MARK = "lade-error: "


def run(
    spark: SparkSession,
    pipeline: Pipeline,
    *,
    run_id: str | None = None,
    only: Names | None = None,
    full_refresh: bool = False,
    since: CursorValue | None = None,
    until: CursorValue | None = None,
    strict: bool = False,
    env: str | None = None,
    lock_timeout: Duration | None = None,
    split_size: int | str | None = None,
    staging: Address | None = None,
) -> Result:
    """As `lade.run`, with the same result, but executors read, fit and stage the rows.

    `split_size` is how much of a source's files one task takes. `staging` is a folder that every machine can reach,
    for targets that only the driver can write to.
    """
    if not isinstance(spark, SparkSession) or not hasattr(spark, "sparkContext"):
        raise make(
            UsageError, "spark", "it is no session with a SparkContext", 'with Spark Connect, use format("lade")'
        )
    context = spark.sparkContext
    cluster = {"slots": context.defaultParallelism, "split_size": split_size, "staging": staging}
    settings = call(
        pipeline=pipeline,
        run_id=run_id,
        only=only,
        full_refresh=full_refresh,
        since=since,
        until=until,
        strict=strict,
        env=env,
        lock_timeout=lock_timeout,
        cluster=cluster,
    )
    tag = f"lade-{uuid4()}"

    # On the engine's thread, whose jobs inherit nothing from the caller's.
    pool = context.getLocalProperty("spark.scheduler.pool")

    def run_round(orders: bytes, splits: list[bytes]) -> list[bytes]:
        context.addJobTag(tag)
        context.setJobDescription("Lade")
        if pool:
            context.setLocalProperty("spark.scheduler.pool", pool)
        try:
            return list(context.parallelize(splits, len(splits)).map(partial(_work, orders)).collect())
        except Exception as failure:
            found = re.search(re.escape(MARK) + "(.*)", str(failure))
            if found:
                raise parse_error(found[1]) from None
            raise

    with engine_errors():
        return spread(_engine.Run(settings, simplify), run_round, lambda: context.cancelJobsWithTag(tag))


def _work(orders: bytes, split: bytes) -> bytes:
    try:
        return work(orders, split)
    except Error as error:
        parts = {"place": error.place, "cause": error.cause, "fix": error.fix}
        error.add_note(MARK + json.dumps(parts | {"isUsage": isinstance(error, UsageError)}))
        raise
