"""Under a mapping, no copy points at the source's files unless the rule says so."""

import json

import pytest

from fidelity.tables import set_location
from support.waiting import eventually

from .acting import edit_rule, move_database
from .observing import eventually_listed, is_in_sync, listed, locations


@pytest.fixture
def home(tmp_path):
    return f"file:{tmp_path}/east"


@pytest.fixture
def outside(tmp_path):
    return f"file:{tmp_path}/outside"


@pytest.fixture
def orders(source, db):
    source.create_table(db, "orders", keys=["day"])
    source.add_partitions(db, "orders", "1")


def test_an_unmapped_table_is_held_until_the_rule_keeps_its_path(
    service, source, target, db, orders, home, outside
):
    source.create_table(db, "early", location=f"{outside}/early")
    record = service.add_rule({f"{db}.*": {"targetlocation": home}})
    service.wait(f"{db}.orders")
    source.create_table(db, "late", location=f"{outside}/late")

    for name in ("early", "late"):
        assert f"{outside}/{name}" in eventually_listed(service, "held_tables", name)
        assert not is_in_sync(service, f"{db}.{name}")
    assert target.table_names(db) == ["orders"]

    edit_rule(service, record, {f"{db}.*": {"targetlocation": home, "onUnmapped": "keep"}})
    service.wait(f"{db}.*")
    assert locations(target, db, "late") == [f"{outside}/late"]


def test_an_unmapped_partition_is_held_while_the_others_go_on(
    service, source, target, db, orders, home, outside
):
    source.add_partitions(db, "orders", "early", location=f"{outside}/early")
    service.add_rule({f"{db}.*": {"targetlocation": home}})
    assert "early" in eventually_listed(service, "held_tables", "orders")
    source.add_partitions(db, "orders", "late", location=f"{outside}/late")
    source.add_partitions(db, "orders", "2")

    eventually(lambda: target.partition(db, "orders", "2"))
    assert target.partition_names(db, "orders") == ["day=1", "day=2"]
    assert not is_in_sync(service, f"{db}.orders")

    source.drop_partition(db, "orders", "early")
    inside = f"{source.table(db, 'orders').sd.location}/day=late"
    source.alter_partition(db, "orders", "late", set_location(inside))
    service.wait(f"{db}.orders")
    assert target.partition(db, "orders", "late").sd.location == f"{home}/orders/day=late"


def test_what_moves_out_of_the_mapping_keeps_its_earlier_copy(
    service, source, target, db, orders, home, outside
):
    source.create_table(db, "carts")
    service.add_rule({f"{db}.*": {"targetlocation": home}})
    service.wait(f"{db}.*")
    source.alter_table(db, "carts", set_location(f"{outside}/carts"))
    source.alter_partition(db, "orders", "1", set_location(f"{outside}/1"))

    eventually(lambda: set(listed(service, "held_tables")) == {"carts", "orders"}, timeout=30)
    service.finished_job(service.resync(allow_empty=True))
    assert locations(target, db, "carts") == [f"{home}/carts"]
    assert locations(target, db, "orders") == [f"{home}/orders", f"{home}/orders/day=1"]
    assert set(listed(service, "held_tables")) == {"carts", "orders"}


def test_mirror_holds_every_unmapped_place_of_data_but_not_a_schema(
    source, target, mirror, db, orders, home, outside
):
    source.add_partitions(db, "orders", "2", location=f"{outside}/2")
    source.create_table(db, "elsewhere", location=f"{outside}/elsewhere")
    source.create_table(db, "avro", parameters={"avro.schema.url": f"{outside}/schema.avsc"})
    source.create_table(db, "spark")
    source.alter_table(db, "spark", lambda it: it.sd.serdeInfo.parameters.update(path=outside))
    arguments = (source, target, f"{db}.*", "--target-location", home)

    report = json.loads(mirror(*arguments, "--json", expect=1).stdout)
    held = {each["name"].partition(".")[2] for each in report["held"]}
    assert held == {"orders", "elsewhere", "spark"}
    assert f"{db}.avro" in {each["name"] for each in report["notes"]}
    assert target.table_names(db) == ["avro", "orders"]
    assert target.partition_names(db, "orders") == ["day=1"]
    mirror(*arguments, command="diff", expect=1)

    mirror(*arguments, "--on-unmapped", "keep")
    mirror(*arguments, "--on-unmapped", "keep", command="diff")
    assert target.partition(db, "orders", "2").sd.location == f"{outside}/2"


def test_a_path_is_mapped_under_any_key(source, target, carry, db, orders, home):
    def paths(root):
        keys = ("paimon_location", "flink.path", "some.later.format")
        return {key: f"{root}/orders/{key}" for key in keys}

    old = source.database(db).locationUri
    no_paths = {"neighbour": f"{old}x/orders", "prose": f"loaded from {old}/orders"}
    given = paths(old) | no_paths

    def give(it):
        it.sd.serdeInfo.parameters |= given
        it.sd.parameters |= given

    source.alter_database(db, parameters=given)
    source.alter_table(db, "orders", give, parameters=given)
    carrier = carry(source, target, f"{db}.*", targetlocation={old: home})
    source.add_partitions(db, "orders", "2", parameters=given)
    carrier.catch_up()

    table, partition = target.table(db, "orders"), target.partition(db, "orders", "2")
    holders = (table, table.sd, table.sd.serdeInfo, partition, partition.sd, partition.sd.serdeInfo)
    for holder in (target.database(db), *holders):
        assert {key: holder.parameters[key] for key in given} == paths(home) | no_paths


@pytest.mark.parametrize("east", ["target", "v23b"])
def test_copies_stay_when_their_database_is_given_a_new_location(
    east, metastore, source, carry, db, orders, home, tmp_path
):
    east = metastore(east)
    carrier = carry(source, east, f"{db}.*", targetlocation=home)
    for name in ("second", "third"):
        move_database(source, db, f"file:{tmp_path}/{name}")
        source.create_table(db, name)
        source.alter_table(db, "orders", parameters={"touched": name})
        carrier.catch_up()
    carrier.start_afresh()
    source.add_partitions(db, "orders", "2")
    carrier.catch_up()

    assert east.database(db).locationUri == home
    found = [each for name in ("orders", "second", "third") for each in locations(east, db, name)]
    paths = ("orders", "orders/day=1", "orders/day=2", "second", "third")
    assert found == [f"{home}/{path}" for path in paths]


def test_copies_stay_when_their_table_is_given_a_new_location(
    source, target, carry, db, orders, home, tmp_path
):
    carrier = carry(source, target, f"{db}.orders", targetlocation=home)
    for day in "23":
        source.alter_table(db, "orders", set_location(f"file:{tmp_path}/moved_{day}"))
        source.add_partitions(db, "orders", day)
        source.alter_partition(db, "orders", "1", parameters={"touched": day})
        carrier.catch_up()
    carrier.start_afresh()

    assert locations(target, db, "orders") == [home, *(f"{home}/day={day}" for day in "123")]


def test_copies_stay_when_the_source_logs_no_event_for_the_move(
    metastore, target, services, unique, home, tmp_path
):
    west = metastore("v23")
    db = west.create_database(unique())
    west.create_table(db, "orders")
    service = services(west=west)
    service.add_rule({f"{db}.*": {"targetlocation": home}})
    service.wait(f"{db}.*")

    service.stop()
    west.sql('UPDATE "DBS" SET "DB_LOCATION_URI" = %s WHERE "NAME" = %s', f"file:{tmp_path}/w", db)
    west.alter_table(db, "orders", parameters={"touched": "yes"})
    service.start()
    service.finished_job(service.resync())
    service.wait(f"{db}.*")
    assert locations(target, db, "orders") == [f"{home}/orders"]
