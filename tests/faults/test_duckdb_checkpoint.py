"""A checkpoint that stops in the middle of a block."""

from pathlib import Path

import pytest

from tests.faults.rigs import Fault, is_torn
from tests.faults.scenarios import Scenario
from tests.harness.targets import DuckDbTarget


def tear(rig, scenario, kind):
    """Cuts each positioned write in half, from the last one back, until DuckDB cannot open the file."""
    rig.save()
    steps = rig.attempt(scenario.command).steps
    for step in reversed([step for step, call in enumerate(steps) if call == "pwrite"]):
        rig.restore()
        rig.attempt(scenario.command, Fault(kind, step, "during"))
        if is_torn(rig.load.target):
            return Path(rig.load.target.address)
    pytest.fail("no half-written block kept DuckDB from opening the file")


@pytest.mark.parametrize("kind", ["kill", "outage"])
def test_the_next_command_mends_it(lade, duckdb_rig, kind):
    scenario = Scenario(duckdb_rig.load, 1)
    file = tear(duckdb_rig, scenario, kind)
    lade("status", "--on", file)
    assert [path.name for path in file.parent.glob(f"{file.name}*")] == [file.name]
    assert scenario.observe(DuckDbTarget(file)) == scenario.after


def test_a_copy_from_an_earlier_checkpoint_is_not_put_back(lade, duckdb_rig):
    scenario = Scenario(duckdb_rig.load, 1)
    file = tear(duckdb_rig, scenario, "kill")
    undo = file.with_name(f"{file.name}.undo")
    stale = undo.read_bytes()
    lade("sql", "--on", file, "create table later as select 7 as n")
    undo.write_bytes(stale)
    lade("status", "--on", file)
    assert not undo.exists()
    assert DuckDbTarget(file).value("select n from later") == 7
    assert scenario.observe(DuckDbTarget(file)) == scenario.after


def test_another_duckdb_opens_it_after_two_unfinished_checkpoints(lade, duckdb_rig):
    scenario = Scenario(duckdb_rig.load, 1)
    duckdb_rig.save()
    steps = duckdb_rig.attempt(scenario.command).steps
    duckdb_rig.restore()
    last_block = max(step for step, call in enumerate(steps) if call == "pwrite")
    assert duckdb_rig.attempt(scenario.command, Fault("kill", last_block)).struck
    duckdb_rig.save()
    steps = duckdb_rig.attempt(scenario.command).steps
    for step in range(len(steps)):
        duckdb_rig.restore()
        duckdb_rig.attempt(scenario.command, Fault("kill", step))
        assert scenario.observe(duckdb_rig.reader()) == scenario.after, step
