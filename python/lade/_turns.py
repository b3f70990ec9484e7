"""Runs the engine on a thread of its own, so that the caller's stays free to take signals."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from lade import _engine

T = TypeVar("T")

# Python handles a signal only once the main thread wakes, and the kernel may have given it to another.
WAKE_SECONDS = 0.1

# An interrupt stops all of the engine's work in the process, so calls take turns.
_turn = threading.Lock()


def _renew_turn() -> None:
    global _turn
    _turn = threading.Lock()


os.register_at_fork(after_in_child=_renew_turn)


def in_turn(work: Callable[[], T], describe: Callable[[T], str], wake: Callable[[], object] = lambda: None) -> T:
    """Whatever a signal handler raises interrupts the work, and is raised once that has ended, with a note of how.

    `wake` ends whatever the work may be waiting for outside the engine.
    """
    outcome: Future[T] = Future()

    def serve() -> None:
        with _turn:
            _engine.forget_interrupt()
            if not outcome.set_running_or_notify_cancel():
                return
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    try:
        threading.Thread(target=serve, name="lade").start()
        while not outcome.done():
            wait([outcome], WAKE_SECONDS)
    except BaseException as signal:
        if not outcome.cancel():
            if not outcome.done():
                _engine.interrupt()
                wake()
            if outcome.exception() is None:
                signal.add_note(describe(outcome.result()))
        raise
    return outcome.result()
