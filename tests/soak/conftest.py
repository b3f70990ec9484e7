from collections import Counter, defaultdict

import pytest

from tests.faults.conftest import disk_faults, proxy, rig
from tests.services.conftest import pipeline, rsa_key, serve, sheets

__all__ = ["disk_faults", "pipeline", "proxy", "rig", "rsa_key", "serve", "sheets"]
pytest.register_assert_rewrite("tests.soak.campaign", "tests.soak.subjects")


def pytest_terminal_summary(terminalreporter, config):
    """The faults that struck, in campaigns that passed."""
    tally = defaultdict(Counter)
    for report in terminalreporter.stats.get("passed", []):
        for name, counts in report.user_properties:
            if name.startswith("soak "):
                tally[name.removeprefix("soak ")].update(counts)
                tally["all"].update(counts)
    for name in sorted(tally, key=lambda name: (name == "all", name)) if config.getoption("file_or_dir") else []:
        counts = tally[name]
        loads, late = counts.pop("loads"), counts.pop("late")
        kinds = ", ".join(f"{kind} {count}" for kind, count in sorted(counts.items()))
        terminalreporter.write_line(
            f"{name:<16}{loads:>5} loads{counts.total():>6} faults,{late:>4} past a commit: {kinds}"
        )
