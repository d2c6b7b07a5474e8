"""Makes released.json.gz again, from a release's binary and a stack that is up.

cd tests/e2e && HMS_SYNC_STACK=dev "$(../python-env)/bin/python" -m upgrade.record BINARY
"""

import os
import sys
import tempfile
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

from fidelity.tables import commit
from safety.acting import MANAGED
from safety.observing import eventually_listed, held_drops
from support.service import Services
from support.stack import Stack
from support.waiting import eventually

from . import recording


def secrets(place):
    url = f"jdbc:oracle:thin:reader/Hush{place}@//db.invalid:1521/sales"
    return {"url": url, "s3.sse.key": f"Hush{place}", "password": f"Hush{place}"}


class History:
    """What the release goes through. `shop` is on shared storage, and `lake` is mapped."""

    def __init__(self, service, metastores, name, root):
        self.service, self.name, self.root = service, name, root
        self.west, self.east = metastores["west"], metastores["east"]
        self.shop, self.lake, self.abandoned = map(self.database, ("shop", "lake", "abandoned"))

    def database(self, suffix):
        return self.west.create_database(f"{self.name}_{suffix}", f"file:{self.root}/west/{suffix}")

    def table(self, db, name, **options):
        self.west.create_table(db, name, keys=["day"], **options)
        self.west.add_partitions(db, name, "1", "2", "3")

    def iceberg(self, name):
        parameters = {"table_type": "ICEBERG", "metadata_location": f"file:{self.root}/0.json"}
        self.west.create_table(self.shop, name, parameters=parameters)

    def held_drop(self, table):
        def found():
            return [each for each in held_drops(self.service) if each["table_name"] == table]

        return eventually(found)[0]["id"]

    def copy(self):
        for name in ("held", "rejected", "approved", "held_whole", "drifted"):
            self.table(self.shop, name)
        for db in (self.shop, self.lake, self.abandoned):
            self.table(db, "orders", **MANAGED)
        self.table(self.lake, "straddling")
        self.west.add_partitions(self.lake, "straddling", "9", location=self.root / "outside")
        self.table(self.lake, "archived", parameters=secrets("Archived"))
        self.iceberg("ledger")
        self.service.add_rule({f"{self.shop}.*": {"onDrop": "hold"}, f"{self.name}_new*.*": {}})
        self.service.add_rule({f"{self.lake}.*": {"targetlocation": f"file:{self.root}/east"}})
        self.service.add_rule(f"{self.shop}.orders", target="old")
        record = self.service.add_rule(f"{self.abandoned}.*")
        self.service.wait(f"{self.name}_*.*")
        self.service.wait(f"{self.shop}.orders", target="old")
        self.service.delete(f"/v1/configs/{record['id']}")

    def get_into_trouble(self):
        commit(self.west, self.shop, "ledger", f"file:{self.root}/1.json")
        self.west.alter_table(self.shop, "orders", parameters=secrets("Event"))
        self.west.drop_table(self.lake, "archived")
        self.west.drop_table(self.shop, "held_whole")
        for name in ("held", "rejected", "approved"):
            self.west.drop_partition(self.shop, name, "1")
            self.held_drop(name)
        self.service.cli("drops", "reject", self.held_drop("rejected"))
        self.east.create_table(self.shop, "contested", parameters=secrets("Theirs"))
        self.west.create_table(self.shop, "contested", parameters=secrets("Ours"))
        eventually_listed(self.service, "conflicts", "contested")
        self.east.alter_table(self.shop, "drifted", parameters=secrets("Drift"))
        self.service.finished_job(self.service.resync(f"{self.shop}.drifted", dry_run=True))

    def leave_backlog(self, queue, roles):
        self.service.stop()
        self.service.roles = roles
        self.service.start()
        self.west.add_partitions(self.shop, "orders", queue, parameters=secrets("Queued"))
        self.west.add_partitions(self.lake, "orders", queue)
        self.iceberg(f"ledger_{queue}")
        db = self.database(f"new_{queue}")
        self.table(db, "orders", **MANAGED)
        last = """SELECT 1 FROM pending WHERE database = %s AND statement_type = 'ADD_PARTITION'
                  AND target = %s"""
        eventually(lambda: self.service.sql(last, db, "east" if queue == "target_queue" else ""))

    def happen(self):
        self.copy()
        self.get_into_trouble()
        self.leave_backlog("target_queue", roles="api,capture,route")
        self.leave_backlog("source_queue", roles="api,capture")
        self.service.cli("drops", "approve", self.held_drop("approved"))
        eventually(lambda: self.service.sql("SELECT 1 FROM pending WHERE table_name = 'approved'"))
        self.service.stop()


def main(binary):
    """On metastores of its own, since capture records whatever else happens on them."""
    stack = Stack(os.environ["HMS_SYNC_STACK"])
    with ExitStack() as exits:
        metastores = {
            key: exits.enter_context(stack.throwaway(version, None, None))
            for key, version in {"west": "4", "east": "4", "old": "2.3"}.items()
        }
        name = f"recorded_{uuid.uuid4().hex[:10]}"
        root = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        service = exits.enter_context(closing(Services(binary, root, stack.env(), metastores)))()
        History(service, metastores, name, root).happen()
        recording.save(service, metastores, name, root)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
