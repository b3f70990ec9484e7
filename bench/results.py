"""What a job measured, and the target that it is held to."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    text: str
    is_met_by: Callable[[float], bool]


def at_most(ratio: float) -> Target:
    return Target(f"at most {ratio:g}", lambda found: found <= ratio)


def under(limit: float) -> Target:
    return Target(f"under {limit:g}", lambda found: found < limit)


def times_faster(factor: float) -> Target:
    return Target(f"at most {1 / factor:.3f} ({factor:g} times faster)", lambda found: found * factor <= 1)


@dataclass(frozen=True)
class Speed:
    job: str
    seconds: float
    baseline: str
    baseline_seconds: float
    target: Target | None
    """For the ratio."""

    @property
    def ratio(self) -> float:
        return self.seconds / self.baseline_seconds


@dataclass(frozen=True)
class Memory:
    job: str
    scale: float
    mebibytes: float
    target: Target


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


@dataclass(frozen=True)
class Growth:
    job: str
    before: Cost
    tenfold: Cost
    server_ratio: float | None = None
    """How much longer binary COPY takes with ten times the same rows."""


TENFOLD_TIME = at_most(11)
SAME_MEMORY = at_most(1.1)

type Result = Speed | Memory | Growth
