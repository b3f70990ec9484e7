"""Runs the programs that are measured."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

type Command = list[str | Path]


class BenchError(Exception):
    """A contender failed, or left the wrong thing in its target."""


def output_of(command: Command, stdin: str = "") -> str:
    # The developer's own settings must not redirect or retune a contender.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("LADE_", "PG", "DESTINATION__"))}
    try:
        done = subprocess.run(command, input=stdin, env=env, cwd=ROOT, capture_output=True, text=True, check=False)
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise BenchError(f"{shlex.join(map(str, command))} ended with {done.returncode}:\n{done.stderr.rstrip()}")
    return done.stdout


def seconds_of(command: Command, stdin: str = "") -> float:
    """Wall time from start to exit."""
    started = time.perf_counter()
    output_of(command, stdin)
    return time.perf_counter() - started


def figures_from(program: str, *arguments: str | Path) -> list[float]:
    """Runs a module of bench.programs, and gives the numbers on the last line that it prints."""
    output = output_of([sys.executable, "-m", f"bench.programs.{program}", *arguments])
    return [float(figure) for figure in output.splitlines()[-1].split()]


def figure_from(program: str, *arguments: str | Path) -> float:
    return figures_from(program, *arguments)[-1]
