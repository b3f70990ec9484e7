"""Random records, and what a table must hold once they are loaded."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

MISFIT = "many"
NOTES = ["plain", "it's", 'say "hi"', "back\\slash", "é数😀", "a,b;c", "two\nlines", " padded ", "=1+1", "NULL", "007"]


def canonical(record):
    """Whatever reader gave it. A number is its value, and NULL is no entry."""
    return frozenset(
        (name.lower(), value if isinstance(value, str) else Decimal(str(value)))
        for name, value in record.items()
        if value not in (None, "") and not name.lower().startswith(("_ingest_", "_ds_"))
    )


@dataclass
class Contents:
    rows: Counter = field(default_factory=Counter)
    items: Counter = field(default_factory=Counter)
    quarantined: Counter = field(default_factory=Counter)  # By serial.

    def parts(self):
        return self.rows, self.items, self.quarantined


@dataclass(frozen=True)
class Table:
    records: tuple = ()
    quarantined: tuple = ()

    def after(self, mode, batch):
        fitting = [record for record in batch if record["qty"] != MISFIT]
        kept = [] if mode == "replace" else self.records
        if mode == "merge":
            latest = {record["id"]: record for record in fitting}
            kept, fitting = [record for record in kept if record["id"] not in latest], latest.values()
        misfits = [record["serial"] for record in batch if record["qty"] == MISFIT]
        return Table((*kept, *fitting), (*self.quarantined, *misfits))

    def contents(self):
        contents = Contents(quarantined=Counter(self.quarantined))
        for record in self.records:
            flat = {name: value for name, value in record.items() if name not in ("box", "items")}
            contents.rows[canonical(flat | {f"box__{name}": n for name, n in record.get("box", {}).items()})] += 1
            contents.items.update(map(canonical, record.get("items", [])))
        return contents


class Records:
    """No two are equal. Keys repeat, and from time to time a column appears or needs a wider type."""

    def __init__(self, rng, *, nested, grows, widens):
        self._rng, self._nested, self._grows, self._widens = rng, nested, grows, widens
        self._serial, self._extra, self._is_wide = 0, 0, False

    def batch(self, keys):
        rng = self._rng
        self._extra += self._grows and rng.random() < 0.25
        self._is_wide |= self._widens and rng.random() < 0.15
        batch = [self._record(rng.choice(keys)) for _ in range(rng.randrange(20, 40))]
        for record in rng.sample(batch, rng.randrange(2)):
            record["qty"] = MISFIT
        return batch

    def _record(self, key):
        rng = self._rng
        self._serial += 1
        record = {"id": key, "serial": self._serial, "qty": rng.randrange(10**9), "note": rng.choice(NOTES)}
        record |= {"price": rng.randrange(10**6) + 0.25, "wide": rng.randrange(99) + self._is_wide * 10**20}
        record |= {f"extra{n}": rng.randrange(99) for n in range(self._extra)}
        if self._nested:
            items = [{"sku": 10 * self._serial + i} for i in range(rng.randrange(4))]
            record |= {"box": {"width": rng.randrange(99)}, "items": items}
        return record
