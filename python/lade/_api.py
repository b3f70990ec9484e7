import os
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any, Literal, Unpack

from lade import _engine
from lade._data import ArrowStream, hand_over, simplify
from lade._errors import engine_errors
from lade._results import Result
from lade._rows import Rows, parse_rows
from lade._runs import finish
from lade._settings import Duration, LoadOptions, Names, Setting, call, load_sections
from lade._turns import in_turn

Address = str | os.PathLike[str]
Pipeline = Address | Mapping[str, Any]
CursorValue = str | int | Decimal | date


def load(
    data: Address | ArrowStream | Iterable[Any],
    target: Address | None = None,
    *,
    table: str | None = None,
    mode: Literal["append", "replace", "merge"] | None = None,
    key: Names | None = None,
    run_id: str | None = None,
    strict: bool = False,
    env: str | None = None,
    lock_timeout: Duration | None = None,
    control_schema: str | None = None,
    **options: Unpack[LoadOptions],
) -> Result:
    """Loads a path, a frame, an Arrow stream or an iterable of dicts into one table, whole or not at all.

    `target` is as on the command line: a database URL, `@id`, a file or a folder; by default the dataset store. A
    `run_id` that the target has already committed does nothing. The options are the flags of `lade load`.
    """
    is_given = not isinstance(data, str | os.PathLike)
    sections = load_sections("-" if is_given else data, {"table": table, "mode": mode, "key": key}, options)
    settings = call(
        target=target,
        run_id=run_id,
        strict=strict,
        env=env,
        lock_timeout=lock_timeout,
        control_schema=control_schema,
        is_given=is_given,
        **sections,
    )
    with engine_errors():
        started = _engine.Run(settings, simplify)
        if is_given:
            hand_over(data, started)
    return finish(started)


def run(
    pipeline: Pipeline,
    *,
    run_id: str | None = None,
    only: Names | None = None,
    full_refresh: bool = False,
    since: CursorValue | None = None,
    until: CursorValue | None = None,
    follow: bool = False,
    strict: bool = False,
    env: str | None = None,
    lock_timeout: Duration | None = None,
) -> Result:
    """Runs a pipeline file, or a dict with the same keys, taking what is new since its last run."""
    return _run(
        call(
            pipeline=pipeline,
            run_id=run_id,
            only=only,
            full_refresh=full_refresh,
            since=since,
            until=until,
            follow=follow,
            strict=strict,
            env=env,
            lock_timeout=lock_timeout,
        )
    )


def plan(
    pipeline: Pipeline, *, only: Names | None = None, full_refresh: bool = False, env: str | None = None
) -> Result:
    """Tells what `run` would do, and raises what it would raise before writing. Writes nothing."""
    return _run(call(pipeline=pipeline, only=only, full_refresh=full_refresh, env=env, plan=True))


def sql(query: str, on: Address | None = None, *, env: str | None = None, lock_timeout: Duration | None = None) -> Rows:
    """Runs SQL in the target's own dialect; by default on the dataset store. All of the result is held in memory."""
    settings = call(query=query, on=on, env=env, lock_timeout=lock_timeout)
    with engine_errors():
        return parse_rows(*in_turn(lambda: _engine.query(settings), lambda _: "The query had already ended."))


def _run(settings: Setting) -> Result:
    with engine_errors():
        return finish(_engine.Run(settings, simplify))
