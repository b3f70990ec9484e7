"""A random sequence of loads, each struck by faults and repeated, against a model of what the tables must hold."""

import json
import random
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations

import pyarrow.parquet as pq

from tests.faults.rigs import AT_COMMIT, Fault
from tests.harness.loader import MODES, finish
from tests.soak.model import Records, Table
from tests.soak.subjects import rows_of

PIPELINE = "p"  # Its table.


class WrongRowsError(AssertionError):
    def __init__(self, found, expected):
        pairs = list(zip(found.parts(), expected.parts(), strict=True))
        super().__init__(f"too many: {[a - b for a, b in pairs]}\nmissing: {[b - a for a, b in pairs]}")


@dataclass
class Load:
    table: str
    mode: str
    batch: list
    command: list


class Campaign:
    def __init__(self, subject, seed):
        self.subject, self.rng = subject, random.Random(seed)
        self.struck, self.loads, self.history = Counter(), 0, [f"seed {seed}"]
        self.struck_late = 0  # Faults after which the rows were in, so that a repeat could double them.
        self._tables = dict.fromkeys([*subject.tables, PIPELINE], Table())
        shape = {name: getattr(subject, name) for name in ("nested", "grows", "widens")}
        self._records = {table: Records(self.rng, **shape) for table in self._tables}
        self._steps = dict.fromkeys(self._tables, 50)
        self._copy_first = self.rng.random() < 0.5

    def run(self, faults):
        for _ in range(20 + 2 * faults):
            if self.struck.total() >= faults:
                return
            try:
                self.step()
            except AssertionError as failure:
                failure.add_note("\n".join(self.history[:1] + self.history[1:][-12:]))
                raise
        raise AssertionError(f"the faults do not strike: {self.struck}")

    def step(self):
        rng, subject = self.rng, self.subject
        table = rng.choice(list(self._tables))
        load = self._pipeline() if table == PIPELINE else self._load(table, rng.choice(subject.tables[table]))
        loads, rival = [load], None
        if table != PIPELINE and subject.rival and rng.random() < 0.35:
            # A retry that races its first call, or a load of other keys.
            if load.mode != "replace" and rng.random() < 0.5:
                loads.append(self._load(table, load.mode, range(100, 140)))
            rival = ["load", loads[-1].command[1], *subject.arguments(table, is_rival=True), *self._flags(loads[-1])]
        for _ in range(rng.randrange(1, 4)):
            if self._strike(loads, rival):
                break
        self.between()
        for each in loads:
            attempt = subject.rig.attempt(each.command)
            self.history.append(f"then {each.command}: {attempt.code}")
            assert attempt.code == 0, attempt.printed
            self._learn(table, attempt)
            self._tables[table] = self._tables[table].after(each.mode, each.batch)
        found, expected = subject.read(table), self._expected(self._tables[table])
        if found != expected:
            raise WrongRowsError(found, expected)
        subject.check_at_rest(table)
        if table == PIPELINE:
            self._check_copy()

    def between(self):
        """For a test that a campaign can fail."""

    def _learn(self, table, attempt):
        """How many steps a load of the table has. One that finds its rows there has fewer."""
        self._steps[table] = max(len(attempt.steps), self._steps[table] * 4 // 5, 1)

    def _flags(self, load):
        run = ["--run-id", load.command[1], "--column", "qty:bigint", "--schema-changes", "widen"]
        return [*MODES[load.mode], *run]

    def _load(self, table, mode, keys=range(60)):
        self.loads += 1
        batch = self._records[table].batch(keys)
        load = Load(table, mode, batch, ["load", self.subject.lade.write(f"{self.loads}.jsonl", batch)])
        load.command += [*self.subject.arguments(table), *self._flags(load)]
        return load

    def _pipeline(self):
        """It remembers its files, and also writes a folder."""
        self.loads += 1
        lade, batch = self.subject.lade, self._records[PIPELINE].batch(range(60))
        lade.write(f"in/{self.loads:05}.jsonl", batch)
        targets = [self.subject.block(PIPELINE) | {"mode": "append"}, {"kind": "file", "path": "fanned/"}]
        pipeline = {"name": "soak", "source": {"kind": "file", "path": "in/"}, "schemaChanges": "widen"}
        pipeline |= {"tables": [{"match": "*", "columns": {"qty": "bigint"}}]}
        pipeline["targets"] = targets[::-1] if self._copy_first else targets
        command = ["run", lade.write("soak.json", json.dumps(pipeline))]
        return Load(PIPELINE, "append", batch, command + ["--run-id", self.loads] * self.subject.shows_part)

    def _check_copy(self):
        parts = (self.subject.lade.folder / "fanned").glob("*.parquet")
        copied = sum((rows_of(pq.read_table(part, columns=["serial"])) for part in parts), Counter())
        assert copied == Counter(frozenset([("serial", record["serial"])]) for record in self._tables[PIPELINE].records)

    def _expected(self, table):
        contents = table.contents()
        return contents if self.subject.keeps_quarantine else replace(contents, quarantined=Counter())

    def _strike(self, loads, rival):
        """Gives whether the load is known to be in."""
        rng, subject, table = self.rng, self.subject, loads[0].table
        steps = self._steps[table]
        step = rng.randrange(rng.choice([0, steps // 2, steps * 4 // 5]), steps)
        if getattr(subject.rig, "knows_commit", False) and rng.random() < 0.35:
            step = AT_COMMIT
        fault = Fault(rng.choice(subject.faults), step, rng.choice(subject.rig.moments))
        racing = rival and subject.rival.start(*rival)
        attempt = subject.rig.attempt(loads[0].command, fault)
        rivals_code, rivals_output = finish(racing) if racing else (None, "")
        self.history += [
            f"{loads[0].command} with {fault}: {attempt.code}, rival {rivals_code}",
            attempt.printed,
            rivals_output,
        ]
        self.struck[fault.kind] += attempt.struck
        assert attempt.code in ((0, 1, -9) if attempt.struck or racing else (0,)), attempt.printed
        assert rivals_code in (None, 0, 1), rivals_output
        if attempt.code == 0 and not attempt.struck:
            self._learn(table, attempt)

        reported = {0} if attempt.code == 0 else set()
        reported |= {len(loads) - 1} if rivals_code == 0 else set()
        if not subject.shows_part:
            is_in = self._check_one_of(loads, reported if subject.is_atomic else set())
            self.struck_late += attempt.struck and is_in and not racing
        return attempt.code == 0

    def _check_one_of(self, loads, reported):
        """The table must have each load whole or not at all, and those that were reported. Gives whether it has all."""
        allowed = []
        for size in range(len(loads) + 1):
            for chosen in filter(reported.issubset, combinations(range(len(loads)), size)):
                table = self._tables[loads[0].table]
                for index in chosen:
                    table = table.after(loads[index].mode, loads[index].batch)
                allowed.append(self._expected(table))
        found = self.subject.read(loads[0].table)
        parts = zip(found.parts(), *(contents.parts() for contents in allowed), strict=True)
        if not (found in allowed if self.subject.is_atomic else all(part in ends for part, *ends in parts)):
            raise WrongRowsError(found, allowed[-1])
        return found.rows == allowed[-1].rows
