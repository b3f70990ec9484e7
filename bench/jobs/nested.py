from collections.abc import Iterator

from bench.contenders import dlt_seconds, lade_load, load_once, psql_replay, race_into_postgres
from bench.context import Context
from bench.results import Speed, at_most, times_faster

JOB = "nested.jsonl into Postgres"


def nested(context: Context) -> Iterator[Speed]:
    """nested.jsonl into four Postgres tables, against binary COPY of the same tables, and dlt"""
    source = context.inputs.nested
    load_once(context, source)
    binary = psql_replay(context, source, "binary COPY", "binary")
    seconds, binary_seconds = race_into_postgres(context, source, [lade_load(context, source), binary], context.repeat)
    yield Speed(JOB, seconds, binary.name, binary_seconds, at_most(1.6))
    if context.with_peers:
        yield Speed(JOB, seconds, "dlt", dlt_seconds(context, source), times_faster(20))
