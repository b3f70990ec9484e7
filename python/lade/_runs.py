"""Takes a run to its end, and turns its outcome into a result or an exception."""

import logging
from collections.abc import Callable

from lade import _engine
from lade._errors import ApprovalNeeded, make, parse_error
from lade._results import Result, parse_result
from lade._turns import in_turn

log = logging.getLogger("lade")


def _describe(outcome: tuple[str, str | None]) -> str:
    result = parse_result(outcome[0])
    return f"Lade's run {result.run_id}: {result.error['cause'] if result.error else result.status}"


def finish(started: _engine.Run, wake: Callable[[], object] = lambda: None) -> Result:
    text, failure = in_turn(started.finish, _describe, wake)
    result = parse_result(text)
    for warning in result.warnings:
        log.warning("%s", warning)
    if failure:
        raise parse_error(failure, result)
    if result.status == "awaiting_approval":
        changes = "; ".join(change for target in result.targets for change in target.pending_changes)
        raise make(ApprovalNeeded, None, f"this waits for approval: {changes}", "accept it with `lade approve`", result)
    for table in result.tables:
        if table.quarantined and result.run_id:
            log.warning("%s: records in quarantine: %d", table.name, table.quarantined)
    return result
