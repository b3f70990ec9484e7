"""Measures Lade's speed and memory against baselines that write the same columns, and prints a Markdown report.

A missed target is reported, and is not an error. Inputs are generated once and kept in build/bench.
LADE_BINARY names the program to measure.
"""

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

from bench import chart, report
from bench.context import Context
from bench.jobs import JOBS
from bench.lade import Lade
from bench.postgres import Postgres
from bench.process import ROOT, BenchError
from bench.results import Result, Speed
from bench.workloads import CACHE, SMALLEST_SCALE
from tests.harness.postgres_server import postgres_server


def parse_arguments() -> argparse.Namespace:
    jobs = "\n".join(f"  {name:<12}{job.__doc__}" for name, job in JOBS.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"jobs:\n{jobs}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="the jobs to run (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="size of the inputs; 1 is 2,000,000 orders (default)")
    parser.add_argument("--repeat", type=int, default=5, help="runs of each contender; the best counts (default: 5)")
    parser.add_argument("--no-peers", action="store_true", help="leave out dlt and ingestr")
    parser.add_argument("--no-large", action="store_true", help="leave out the inputs at ten times the scale")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the speeds, as SVG")
    args = parser.parse_args()
    if unknown := [name for name in args.jobs if name not in JOBS]:
        parser.error(f"no job is called {unknown[0]}; choose from {', '.join(JOBS)}")
    if not args.scale >= SMALLEST_SCALE or args.repeat < 1:
        parser.error(f"--scale must be at least {SMALLEST_SCALE}, and --repeat at least 1")
    return args


def measure(context: Context, names: list[str]) -> tuple[list[Result], list[str]]:
    """Gives the results, and the jobs that failed. One failure does not cost the other jobs their figures."""
    results: list[Result] = []
    failed = []
    for name in names:
        print(f"{name}:", file=sys.stderr)
        try:
            results.extend(JOBS[name](context))
        except BenchError as error:
            print(f"error: {error}", file=sys.stderr)
            failed.append(name)
    return results, failed


def main() -> int:
    args = parse_arguments()
    # Unwinding stops the server and removes the scratch files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    lade = Lade(Path(os.environ.get("LADE_BINARY", ROOT / "build/release/lade")).absolute())
    lade_version = lade.version()
    CACHE.mkdir(parents=True, exist_ok=True)
    # ingestr has no network, and reaches the server by its socket.
    with (
        postgres_server({"unix_socket_directories": "."}) as url,
        tempfile.TemporaryDirectory(dir=CACHE, prefix="scratch-") as scratch,
    ):
        context = Context(
            lade=lade,
            postgres=Postgres(url),
            scratch=Path(scratch),
            scale=args.scale,
            repeat=args.repeat,
            with_peers=not args.no_peers,
            with_large=not args.no_large,
        )
        results, failed = measure(context, args.jobs or list(JOBS))
        print(report.render(results, report.conditions(context, lade_version)))
    if args.chart:
        args.chart.write_text(chart.render([result for result in results if isinstance(result, Speed)]))
    if failed:
        raise BenchError(f"these jobs failed: {', '.join(failed)}")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
