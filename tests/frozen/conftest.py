"""The fixture `thaw`, which unpacks what an earlier Lade stored.

A sample in `samples` is never made again: a new version of a format gets a new sample beside it. With FREEZE set,
those that are missing are made.
"""

import os
import tarfile
from pathlib import Path

import pytest

from tests.e2e.test_landing import site
from tests.faults.conftest import disk_faults
from tests.harness.cli import ROOT
from tests.replication.conftest import logical_url, source
from tests.services.conftest import pipeline, rsa_key, serve, sheets

__all__ = ["disk_faults", "logical_url", "pipeline", "rsa_key", "serve", "sheets", "site", "source"]
SAMPLES = Path(__file__).with_name("samples")


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def freeze(folder, names, archive):
    paths = [folder / name for name in names]
    for file in filter(Path.is_file, [*paths, *(below for path in paths for below in path.rglob("*"))]):
        assert not any(bytes(place) in file.read_bytes() for place in (folder.parent, ROOT)), f"{file} has a local path"
    with tarfile.open(archive, "w:xz") as out:
        for name in names:
            out.add(folder / name, name, filter=anonymous)


@pytest.fixture
def thaw(lade):
    def unpack(name, make):
        """`make` has today's Lade store things in the test's folder, and gives the names of those to keep."""
        archive = SAMPLES / f"{name}.tar.xz"
        if not archive.exists() and os.environ.get("FREEZE"):
            freeze(lade.folder, make(), archive)
            pytest.skip(f"made {archive.name}; run again to open it")
        with tarfile.open(archive) as frozen:
            frozen.extractall(lade.folder, filter="tar")

    return unpack
