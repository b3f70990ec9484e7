from collections.abc import Iterator
from functools import partial

from bench.contenders import load_once
from bench.context import Context
from bench.postgres import psql_copy
from bench.process import seconds_of
from bench.race import Contender, expect, race
from bench.results import Speed, at_most

SNAPSHOT = "before_merge"
CHANGED = "orders WHERE _ingest_source_file LIKE '%changes.csv'"


def merge(context: Context) -> Iterator[Speed]:
    """changes.csv merged into the loaded orders, against binary COPY, DELETE and INSERT"""
    postgres, inputs = context.postgres, context.inputs
    load_once(context, inputs.orders)
    postgres.snapshot(SNAPSHOT)

    def check() -> None:
        postgres.expect_rows(inputs.changes.rows)
        # The total alone would pass a contender that only added the new keys.
        expect("rows from changes.csv", postgres.count(CHANGED), inputs.changed_rows)

    command = context.lade.load(inputs.changes.path, postgres.url, "--table=orders", "--mode=merge", "--key=id")
    seconds_of(command)
    check()
    encoded = context.scratch / "changes.binary"
    postgres.export(f"SELECT * FROM {CHANGED} ORDER BY _ingest_row_number", encoded, "binary")
    statements = [
        "CREATE TEMPORARY TABLE changes (LIKE orders) ON COMMIT DROP;",
        psql_copy("changes FROM", encoded, "binary"),
        # Without statistics the planner would have to guess which side of the join is small.
        "ANALYZE changes (id);",
        "DELETE FROM orders USING changes WHERE orders.id = changes.id;",
        "INSERT INTO orders SELECT * FROM changes;",
    ]

    by_hand = Contender("binary COPY, DELETE, INSERT", partial(postgres.psql, statements))
    contenders = [Contender("Lade", partial(seconds_of, command)), by_hand]
    seconds, by_hand_seconds = race(contenders, context.repeat, partial(postgres.reset, SNAPSHOT), check)
    yield Speed("changes.csv merged into Postgres", seconds, by_hand.name, by_hand_seconds, at_most(1.15))
