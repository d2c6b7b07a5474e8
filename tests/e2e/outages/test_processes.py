"""Several processes of one service."""

from contextlib import contextmanager

from support.compare import converged
from support.links import behind_proxies
from support.waiting import eventually
from support.workload import writing


def units_of(process):
    rows = process.sql("SELECT name FROM units WHERE holder LIKE %s", f"%:{process.process.pid}:%")
    return {row["name"] for row in rows}


def standing_by(process):
    """Once started, it asks no other process for a unit."""
    process.arguments = ["--standby"]
    return process


@contextmanager
def overtaken_write(source, target, db, link, standby):
    """A write is under way during the block, and lands after the standby's newer one."""
    link.hold_request(b"stale-value")
    source.alter_table(db, "orders", parameters={"version": "stale-value"})
    eventually(lambda: link.held)
    yield
    source.alter_table(db, "orders", parameters={"version": "new"})
    standby.wait(f"{db}.orders")
    link.heal()
    eventually(lambda: target.table(db, "orders").parameters["version"] == "stale-value")


def test_a_standby_takes_over_from_a_killed_process_until_it_returns(
    source, target, services, service, db
):
    service.add_rule(f"{db}.*")
    service.settle()
    units = units_of(service)
    standby = standing_by(services.beside(service, start=False)).start()
    assert len(units) == 5
    assert units_of(standby) == set()

    with writing(source, db, seed=1):
        eventually(lambda: target.table_names(db))
        service.kill()
        eventually(lambda: units_of(standby) == units, timeout=15)

    converged(source, target, db)
    standby.settle()

    service.start()
    eventually(lambda: units_of(service) == units, timeout=60)


def test_a_frozen_holder_is_replaced_and_its_late_write_is_repaired(
    source, target, services, proxy, db
):
    link = proxy(target)
    frozen = standing_by(services(east=link, start=False)).start()
    frozen.add_rule(f"{db}.*")
    source.create_table(db, "orders")
    frozen.wait(f"{db}.orders")
    standby = standing_by(services.beside(frozen, start=False))
    standby.settings["metastore"][1]["uris"] = [target.uri]
    standby.start()

    with overtaken_write(source, target, db, link, standby):
        frozen.freeze()
    eventually(lambda: not units_of(frozen))
    frozen.thaw()

    converged(source, target, db)
    eventually(lambda: "standing by" in frozen.log())
    assert units_of(frozen) == set()
    standby.settle()


def test_each_role_needs_only_its_own_metastore(source, target, services, free_port, db):
    api = services(roles="api")

    def process(roles, reaches):
        made = services.beside(api, start=False, roles=roles)
        for entry in made.settings["metastore"]:
            if entry["id"] != reaches:
                entry["uris"] = [f"thrift://127.0.0.1:{free_port()}"]
        made.arguments = ["--only", reaches] if reaches else []
        return made.start(wait=False)

    capture, route = process("capture", "west"), process("route", None)
    api.add_rule(f"{db}.*")
    source.create_table(db, "orders")
    eventually(lambda: api.route()["stuck_hop"] == "replay")
    replay = process("replay", "east")

    converged(source, target, db)
    api.wait(f"{db}.orders")
    assert units_of(api) == set()
    assert units_of(capture) == {"capture:west"}
    assert units_of(route) == {"route:west", "route:east"}
    assert units_of(replay) == {"replay:west>east"}


def test_a_late_write_is_repaired_by_a_holder_that_was_cut_off_from_postgres(
    source, target, services, proxy, db
):
    cut_off = standing_by(services(start=False))
    standby = standing_by(services.beside(cut_off, start=False))
    links = behind_proxies(cut_off, proxy)
    cut_off.settings["metastore"][1]["timeout"] = "1h"
    cut_off.start().add_rule(f"{db}.*")
    source.create_table(db, "orders")
    cut_off.wait(f"{db}.orders")
    standby.start()

    with overtaken_write(source, target, db, links["east"], standby):
        links["postgres"].refuse()
    eventually(lambda: "replay:west>east is waiting for postgres" in cut_off.log())
    links["postgres"].heal()

    converged(source, target, db)
