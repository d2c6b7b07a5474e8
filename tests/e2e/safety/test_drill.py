"""What a promotion's plan says, what a rehearsal leaves, and what a failback carries and guards."""

import json

import pytest

from support.compare import assert_same
from support.hive import columns
from support.waiting import eventually

from .acting import MANAGED, edit_rule
from .observing import catalog, deletes_its_files, marks, next_second
from .sites import Sites

ICEBERG = {"parameters": {"metadata_location": "file:/tmp/0.json"}}


@pytest.fixture
def west(metastore):
    return metastore("v31")


@pytest.fixture
def east(target):
    return target


@pytest.fixture
def sites(services, unique, west, east):
    return Sites(services, unique, west, east)


@pytest.fixture
def shop(west, unique):
    db = west.create_database(unique())
    for name in ("orders", "carts", "users"):
        west.create_table(db, name, keys=["day"], **MANAGED)
        west.add_partitions(db, name, "1", "2")
    return db


def fail_over(sites, db, **entry):
    sites.carry(f"{db}.*", **entry)
    next_second()
    sites.promote()
    next_second()


def plan_of(sites):
    listed = json.loads(sites.failback("--json", expect=1).stdout)["differences"]
    words = {sites.west: "west", sites.east: "east"}

    def plain(text):
        for identifier, word in words.items():
            text = text.replace(identifier, word)
        return text

    return {(x["table_name"], plain(x["changed_on"]), plain(x["what"])) for x in listed}


def keep(sites, winner, db, *, allow=""):
    sites.failback("--keep", winner, "--yes")
    return sites.service.cli("wait", f"{db}.*", "--allow", allow, expect=None)


def held_drops(sites):
    return {x["table_name"]: x["names"] for x in sites.service.get("/v1/drops")["drops"]}


def archived(sites):
    entries = sites.service.get("/v1/dropped-tables")["dropped_tables"]
    return {(each["table_name"], each["kind"]) for each in entries}


@pytest.mark.full
def test_the_plan_of_a_promotion_names_what_will_be_wrong_on_one_screen(sites, west, east, shop):
    for index in range(30):
        west.create_table(shop, f"managed_{index}", **MANAGED)
    west.create_table(shop, "iceberg", **ICEBERG)
    record = sites.service.add_rule(f"{shop}.*", source=sites.west, target=sites.east)
    sites.service.settle(sites.west, sites.east)
    edit_rule(sites.service, record, {f"{shop}.*": {}, f"{shop}.carts": {"exclude": True}})
    east.add_partitions(shop, "orders", "theirs")
    sites.service.reaches(f"{shop}.orders", "drop_held")
    # No log shows this, and a wait ends at the held drop before it compares anything.
    east.sql(
        'UPDATE "TBLS" SET "OWNER" = %s FROM "DBS" '
        'WHERE "TBLS"."DB_ID" = "DBS"."DB_ID" AND "NAME" = %s AND "TBL_NAME" = %s',
        *("intruder", shop, "users"),
    )

    plan = json.loads(sites.promote("--dry-run", "--json").stdout)

    named = {key: [x["table_name"] for x in plan[key]] for key in ("missing", "stale", "left")}
    assert named == {"missing": ["iceberg"], "stale": ["orders", "users"], "left": ["carts"]}
    assert (plan["drained"], plan["compared"]) == (False, True)
    text = sites.promote("--dry-run").stdout
    assert len(text.splitlines()) <= 24
    assert "the real run needs --force" in text
    assert all(f"{shop}.{name}" in text for name in ("iceberg", "orders", "users", "carts"))
    assert sites.promote("--dry-run", "--all").stdout.count("managed_") == 30


def test_a_rehearsal_takes_a_few_tables_and_one_command_undoes_it(sites, west, east, shop):
    sites.carry(f"{shop}.*")
    before = catalog(east, shop)
    for refused in (
        ["--tables", ""],
        ["--tables", f"{shop}.nothing"],
        ["--tables", "*.*", "--take-files"],
    ):
        sites.promote(*refused, expect=2)
    assert catalog(east, shop) == before

    sites.promote("--tables", f" {shop.upper()}.*r?s")
    assert "hms-sync.path" in marks(east.database(shop))
    assert "hms-sync.path" in marks(east.table(shop, "users"))
    assert "--undo" in sites.service.reaches(f"{shop}.carts", "conflict")["remedy"]
    east.add_columns(shop, "carts", "tried")
    east.add_partitions(shop, "carts", "tried")
    west.add_partitions(shop, "carts", "3")
    west.add_partitions(shop, "users", "3")
    sites.service.wait(f"{shop}.users", target=sites.east)
    sites.promote("--tables", f"{shop}.orders")
    east.rename_table(shop, "orders", "tried")
    assert "rehearsal" in sites.failback("--keep", sites.east, "--yes", expect=2).stderr

    before = marks(east.table(shop, "carts"))
    assert "--yes" in sites.promote("--undo", expect=2).stderr
    assert "day=tried" in sites.promote("--undo", "--dry-run").stdout
    assert marks(east.table(shop, "carts")) == before
    sites.promote("--undo", "--yes")

    assert_same(west, east, shop)
    assert {("carts", "table"), ("carts", "partitions"), ("tried", "table")} <= archived(sites)
    sites.service.settle(sites.west, sites.east)
    assert "nothing to undo" in sites.promote("--undo").stdout


@pytest.mark.full
def test_an_undo_names_a_rehearsed_table_that_was_replaced(sites, east, shop):
    sites.carry(f"{shop}.*")
    sites.promote("--tables", f"{shop}.*")
    sites.service.reaches(f"{shop}.carts", "conflict")
    sites.service.cli("pause")
    east.drop_table(shop, "carts")
    east.create_table(shop, "carts", cols=["tried"])
    sites.service.cli("resume")
    eventually(lambda: "its own" in (sites.service.tables()["carts"]["reason"] or ""))

    for _ in range(2):
        assert f"{shop}.carts" in sites.promote("--undo", "--yes", expect=1).stdout


@pytest.mark.full
def test_after_a_demotion_the_remedy_leads_out(sites, west, east, shop):
    east.create_database(shop)
    east.create_table(shop, "users", cols=["its_own"])
    own = east.table(shop, "users")
    sites.service.add_rule(f"{shop}.*", source=sites.west, target=sites.east)
    sites.service.wait(f"{shop}.orders", target=sites.east)
    sites.service.reaches(f"{shop}.users", "conflict")
    sites.promote("--force")
    assert "--undo" in sites.service.cli("demote").stdout
    assert "promote --undo" in sites.service.reaches(f"{shop}.orders", "conflict")["remedy"]

    assert "those tables are in sync" in sites.promote("--undo", "--yes").stdout

    sites.service.wait(f"{shop}.orders", target=sites.east)
    assert east.table(shop, "users") == own


def test_a_failback_carries_drops_and_renames_and_goes_home(sites, west, east, shop, unique):
    hr = east.create_database(unique())
    east.create_table(hr, "staff")
    two_way = sites.service.add_rule(f"{hr}.*", source=sites.east, target=sites.west)
    fail_over(sites, shop)
    east.drop_table(shop, "carts")
    east.rename_table(shop, "users", "people")
    east.drop_partition(shop, "orders", "1")
    statistics = {f"spark.sql.statistics.colStats.c{index}.max": "9" for index in range(20)}
    east.alter_table(shop, "orders", parameters=statistics)
    east.create_table(shop, "iceberg", **ICEBERG)
    scratch = east.create_database(unique())
    east.create_table(scratch, "t")

    assert plan_of(sites) == {
        ("carts", "east", "dropped"),
        ("users", "east", f"renamed to {shop}.people"),
        ("people", "east", f"renamed from {shop}.users"),
        ("orders", "east", "1 partition dropped: day=1"),
        ("orders", "east", "its statistics differ"),
    }
    text = sites.failback("--all", expect=1).stdout
    assert f"left behind     {shop}.iceberg" in text and f"left behind     {scratch}.t" in text
    assert "--keep" in sites.failback("--home", "--yes", expect=2).stderr
    assert "--yes" in sites.failback("--keep", sites.east, expect=2).stderr

    assert keep(sites, sites.east, shop, allow="skipped").returncode == 0
    assert west.table_names(shop) == ["orders", "people"]
    assert archived(sites) == {("carts", "table"), ("users", "table"), ("orders", "partitions")}
    assert "--home" in sites.failback("--keep", sites.west, "--yes", expect=2).stderr

    sites.failback("--home", "--yes")

    assert west.table_names(shop) == ["orders", "people"]
    assert east.table_names(shop) == ["iceberg", "orders", "people"]
    assert deletes_its_files(west.table(shop, "people"))
    back = [
        x["id"] for x in sites.service.get("/v1/configs")["configs"] if x["source"] == sites.east
    ]
    assert back == [two_way["id"]]
    east.create_table(hr, "later")
    sites.service.cli("wait", "*.*")
    assert "hms-sync.path" in marks(west.table(hr, "later"))


@pytest.mark.full
def test_what_only_the_old_source_has_is_held_and_archived(sites, west, east, shop):
    fail_over(sites, shop)
    west.add_partitions(shop, "orders", "late")
    west.add_columns(shop, "users", "late")
    west.add_partitions(shop, "carts", "late")
    west.create_table(shop, "late")
    east.drop_partition(shop, "orders", "1")
    east.drop_table(shop, "carts")

    assert plan_of(sites) == {
        ("orders", "west", "1 partition added: day=late"),
        ("orders", "east", "1 partition dropped: day=1"),
        ("users", "west", "west has a column `late` that east lacks"),
        ("carts", "both", "dropped on east, and may have changed on west"),
        ("late", "west", "it never reached east"),
    }
    assert keep(sites, sites.east, shop).returncode == 1
    eventually(lambda: held_drops(sites).keys() == {"orders", "carts"})
    sites.service.wait(f"{shop}.users", target=sites.west)
    assert held_drops(sites)["orders"] == ["day=late"]
    assert west.partition_names(shop, "orders") == ["day=2", "day=late"]
    assert "not in sync" in sites.failback("--home", "--yes", expect=2).stderr
    sites.run("drops", "restore", f"{shop}.users", "--as", f"{shop}.users_before")
    assert west.table(shop, "users_before").sd.cols[-1:] == columns("late")

    for drop in sites.service.get("/v1/drops")["drops"]:
        verb = "reject" if drop["table_name"] == "orders" else "approve"
        sites.service.cli("drops", verb, drop["id"])
    sites.failback("--home", "--yes")

    assert east.table_names(shop) == ["late", "orders", "users", "users_before"]
    assert east.partition_names(shop, "orders") == ["day=2", "day=late"]


@pytest.mark.full
def test_a_drop_that_loses_a_change_says_so_though_the_rule_holds_every_drop(sites, west, shop):
    fail_over(sites, shop, onDrop="hold")
    west.add_partitions(shop, "orders", "late")

    assert keep(sites, sites.east, shop).returncode == 1

    [drop] = eventually(lambda: sites.service.get("/v1/drops")["drops"])
    assert "may never have had it" in drop["reason"]


@pytest.mark.full
def test_renames_on_the_old_source_lose_nothing_and_leave_one_owner_of_each_directory(
    sites, west, east, shop
):
    west.create_table(shop, "purging", parameters={"external.table.purge": "true"})
    west.create_table(shop, "events", keys=["day"])
    west.add_partitions(shop, "events", "1")
    fail_over(sites, shop)
    west.rename_table(shop, "purging", "renamed")
    west.rename_partition(shop, "events", "1", "11")
    west.add_partitions(shop, "carts", "late")
    east.drop_table(shop, "carts")

    assert {
        ("renamed", "west", f"it never reached east; it has the directory of {shop}.purging"),
        ("events", "either", "1 partition renamed on west or dropped on east: day=11"),
    } <= plan_of(sites)
    keep(sites, sites.east, shop)
    eventually(lambda: held_drops(sites).keys() == {"renamed", "events", "carts"})
    sites.service.cli("drops", "reject", "--all")
    sites.failback("--home", "--yes")

    assert "day=11" in west.partition_names(shop, "events")
    able = {
        name: deletes_its_files(west.table(shop, name)) for name in ("purging", "renamed", "carts")
    }
    assert able == {"purging": True, "renamed": False, "carts": True}


@pytest.mark.full
def test_what_only_the_promoted_side_has_is_held_when_it_loses(sites, west, east, shop):
    fail_over(sites, shop)
    east.add_partitions(shop, "orders", "3")
    east.add_partitions(shop, "carts", "3")
    west.drop_table(shop, "carts")
    west.drop_table(shop, "users")

    assert keep(sites, sites.west, shop).returncode == 1

    eventually(lambda: held_drops(sites).keys() == {"orders", "carts"})
    eventually(lambda: east.table_names(shop) == ["carts", "orders"])
    assert east.partition_names(shop, "orders") == ["day=1", "day=2", "day=3"]


@pytest.mark.full
def test_a_write_to_a_copy_before_its_promotion_is_not_blamed_on_the_source(sites, east, shop):
    sites.service.stop_mending()
    sites.carry(f"{shop}.*")
    east.add_columns(shop, "users", "early")
    east.add_partitions(shop, "orders", "early")
    sites.service.notices_write(f"{shop}.orders")
    next_second()
    sites.promote("--force")

    assert plan_of(sites) == {
        ("users", "east", "east has a column `early` that west lacks"),
        ("orders", "east", "1 partition added: day=early"),
    }
