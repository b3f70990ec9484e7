"""Writes results as Markdown."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from bench.context import Context
from bench.results import SAME_MEMORY, TENFOLD_TIME, Growth, Memory, Result, Speed, Target


def verdict(target: Target | None, found: float) -> list[str]:
    if target is None:
        return ["none", ""]
    return [target.text, "met" if target.is_met_by(found) else "**missed**"]


def speed_row(speed: Speed) -> list[str]:
    figures = [f"{speed.seconds:#.3g}", speed.baseline, f"{speed.baseline_seconds:#.3g}", f"{speed.ratio:.3f}"]
    return [speed.job, *figures, *verdict(speed.target, speed.ratio)]


def memory_row(memory: Memory) -> list[str]:
    return [memory.job, f"{memory.scale:g}", f"{memory.mebibytes:.0f}", *verdict(memory.target, memory.mebibytes)]


def growth_row(growth: Growth) -> list[str]:
    before, after = growth.before, growth.tenfold
    time, memory = after.seconds / before.seconds, after.mebibytes / before.mebibytes
    return [
        growth.job,
        *(f"{before.seconds:.2f}, {after.seconds:.2f}", f"{time:.1f}", ": ".join(verdict(TENFOLD_TIME, time))),
        "" if growth.server_ratio is None else f"{growth.server_ratio:.1f}",
        *(f"{before.mebibytes:.0f}, {after.mebibytes:.0f}", f"{memory:.2f}", ": ".join(verdict(SAME_MEMORY, memory))),
    ]


def table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def conditions(context: Context, lade_version: str) -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    gibibytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    versions = [f"Lade {lade_version}", f"Postgres {context.postgres.version()}", f"DuckDB {version('duckdb')}"]
    method = f"Scale {context.scale:g}, best of {context.repeat}"
    if context.with_peers:
        versions += [f"{peer} {version(peer)}" for peer in ("dlt", "ingestr")]
        method += " (dlt and ingestr run once)"
    return (
        f"{method}. Times for DuckDB and dlt leave out Python's start-up; the others run from start to exit.\n"
        f"{len(os.sched_getaffinity(0))} cores ({model[1] if model else platform.machine()}), {gibibytes:.0f} GiB, "
        f"shared with the server. {', '.join(versions)}."
    )


def render(results: list[Result], footer: str) -> str:
    parts = []
    if speeds := [speed_row(result) for result in results if isinstance(result, Speed)]:
        parts.append(table(["Job", "Lade (s)", "Baseline", "Baseline (s)", "Ratio", "Target", "Result"], speeds))
    if peaks := [memory_row(result) for result in results if isinstance(result, Memory)]:
        parts.append(table(["Job", "Scale", "Peak memory (MiB)", "Target", "Result"], peaks))
    if grown := [growth_row(result) for result in results if isinstance(result, Growth)]:
        header = ["Ten times", "Seconds", "Ratio", "Target", "COPY's ratio", "Peak MiB", "Ratio", "Target"]
        parts.append(table(header, grown))
    return "\n\n".join([*parts, footer])
