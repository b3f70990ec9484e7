"""No fault may lose, double or alter a row.

Each target gets SOAK_ROUNDS campaigns of SOAK_FAULTS faults, or a quarter as many if it is slow.
SOAK_SEED picks other campaigns.
"""

import os

import pytest

from tests.soak.campaign import Campaign, WrongRowsError
from tests.soak.subjects import Bucket, Database, DeltaInBucket, Folder, Sheet, Webhook
from tests.stores.fixtures import BUCKETS

SEED = int(os.environ.get("SOAK_SEED", "1"))
FAULTS = int(os.environ.get("SOAK_FAULTS", "6"))
ROUNDS = range(int(os.environ.get("SOAK_ROUNDS", "1")))
QUICK = {"postgres", "duckdb", "mysql", "odbc", "delta", "iceberg", "folder", "s3", "s3-delta"}


@pytest.fixture(params=ROUNDS)
def soak(request, record_property):
    def run(name, subject):
        campaign = Campaign(subject, f"{SEED} {request.param} {name}")
        campaign.run(FAULTS if name in QUICK else -(-FAULTS // 4))
        record_property(f"soak {name}", {"loads": campaign.loads, "late": campaign.struck_late, **campaign.struck})

    return run


def test_database(soak, lade, target, rig):
    soak(target.kind, Database(lade, target, rig))


def test_folder(soak, lade, disk_faults):
    soak("folder", Folder(lade, disk_faults))


@pytest.mark.parametrize("store", BUCKETS, indirect=True)
def test_bucket(soak, lade, store, serve):
    soak(store.kind, Bucket(lade, store, serve(None)))


def test_delta_in_a_bucket(soak, lade, s3_store, serve):
    soak("s3-delta", DeltaInBucket(lade, s3_store, serve(None)))


def test_sheet(soak, lade, sheets):
    soak("sheets", Sheet(lade, sheets))


def test_webhook(soak, lade, serve):
    soak("webhook", Webhook(lade, serve(None)))


@pytest.mark.parametrize(
    "damage",
    ["delete from _ingest_loads", "delete from t where serial % 7 = 0", "update t set note = trim(note)"],
    ids=["doubled", "lost", "altered"],
)
def test_a_campaign_notices(lade, postgres, postgres_rig, damage):
    class Damaged(Campaign):
        def between(self):
            if "t" in postgres.tables():
                postgres.rows(damage)

    subject = Database(lade, postgres, postgres_rig)
    subject.tables, subject.faults = {"t": ("append",)}, ("outage",)
    with pytest.raises(WrongRowsError):
        Damaged(subject, 1).run(100)
