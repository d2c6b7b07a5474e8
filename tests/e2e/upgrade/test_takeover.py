"""One upgrade serves all these tests, and each changes only tables that the others leave alone."""

import pytest

from fidelity.tables import commit
from safety.acting import drop_database_with_data, edit_rule, move_database, write_rows
from safety.observing import (
    archive,
    covers,
    eventually_listed,
    files_under,
    held_drops,
    is_in_sync,
    listed,
    locations,
    stored_text,
)
from support.waiting import eventually

QUEUES = ("source_queue", "target_queue")


@pytest.fixture(scope="module")
def upgraded(left_by_the_release):
    with left_by_the_release() as site:
        sql = site.service.sql
        site.drop_ids = {
            row["table_name"]: row["id"]
            for row in sql("SELECT * FROM doubts WHERE held_drop <> ''")
        }
        # The pieces of a held table's resync give way to those of its next attempt.
        lasting = """
            SELECT event_id::text AS id FROM events WHERE statement_type <> 'SNAPSHOT'
              OR (database, table_name) NOT IN (SELECT database, table_name FROM doubts)"""
        site.event_ids = {row["id"] for row in sql(lasting)}
        site.rules = sql("SELECT id, filtered_tables FROM sync_config ORDER BY id")
        site.stored = stored_text(site.service)
        site.their_table = site.east.table(site.shop, "contested")
        site.west.add_partitions(site.shop, "orders", "while_down")
        site.service.start()
        site.service.wait(f"{site.name}_*.orders")
        yield site


@pytest.fixture
def site(upgraded):
    yield upgraded
    print(upgraded.service.report())


@pytest.fixture
def service(site):
    return site.service


def days(hive, db, table):
    return [each.values[0] for each in hive.partitions(db, table)]


def test_both_backlogs_arrive_and_the_log_is_read_on(site, service):
    service.wait(f"{site.shop}.orders", target="old")
    for target in (site.east, site.old):
        assert days(target, site.shop, "orders") == ["1", "2", "3", *QUEUES, "while_down"]
        for queue in QUEUES:
            assert (
                target.partition(site.shop, "orders", queue).parameters["password"] == "HushQueued"
            )
    for queue in QUEUES:
        db = f"{site.name}_new_{queue}"
        assert locations(site.east, db, "orders") == locations(site.west, db, "orders")
        mapped = site.east.partition(site.lake, "orders", queue).sd.location
        assert mapped == f"file:{site.root}/east/orders/day={queue}"

    # Another upgrade may be writing to the same source.
    own = [
        each for each in service.events(table="orders") if each["database"].startswith(site.name)
    ]
    added = [each for each in own if "_queue" in (each["ddl"] or "")]
    logged = {each["status"] for each in added if each["statement_type"] == "ADD_PARTITION"}
    assert logged
    assert logged <= {"Success", "Superseded"}
    assert service.route()["notices"]["items"] == []


def test_rules_and_events_are_kept(site, service):
    kept = service.get("/v1/configs")["configs"]
    assert {each["id"]: set(each["filteredTables"]) for each in kept} == {
        each["id"]: set(each["filtered_tables"]) for each in site.rules
    }
    assert service.status()["refused_configs"] == []
    assuming = [each["pattern"] for each in service.route()["files_assumed"]["items"]]
    assert assuming == [f"{site.lake}.*"]
    assert site.event_ids <= {each["event_id"] for each in service.events()}


def test_held_drops_keep_their_ids_and_a_rejection_lasts(site, service):
    def drops():
        return {each["id"]: (each["table_name"], each["decision"]) for each in held_drops(service)}

    ids = site.drop_ids
    eventually(lambda: ("approved", None) in drops().values(), timeout=30)
    assert drops()[ids["rejected"]] == ("rejected", "rejected")
    kinds = {each["id"]: (each["kind"], each["count"]) for each in held_drops(service)}
    assert (kinds[ids["held"]], kinds[ids["held_whole"]][0]) == (("partitions", 1), "table")
    for table in ("held", "rejected", "approved", "held_whole"):
        assert days(site.east, site.shop, table) == ["1", "2", "3"]

    service.cli("drops", "approve", ids["held"], ids["held_whole"])
    site.west.drop_partition(site.shop, "rejected", "2")
    eventually(lambda: ("rejected", None) in drops().values(), timeout=30)
    service.cli("drops", "approve", "--all")

    eventually(lambda: drops() == {ids["rejected"]: ("rejected", "rejected")}, timeout=30)
    assert site.east.table(site.shop, "held_whole") is None
    found = [days(site.east, site.shop, table) for table in ("held", "approved", "rejected")]
    assert found == [["2", "3"], ["2", "3"], ["1", "3"]]


def test_a_conflict_stays_one(site, service):
    assert "contested" in listed(service, "conflicts")
    service.finished_job(service.resync(f"{site.shop}.contested"))
    assert "contested" in listed(service, "conflicts")
    assert site.east.table(site.shop, "contested") == site.their_table


def test_an_iceberg_copy_is_named_and_kept_until_the_rule_shares_it(site, service):
    def pointer():
        return site.east.table(site.shop, "ledger").parameters["metadata_location"]

    assert "share" in eventually_listed(service, "stale_tables", "ledger")
    assert not is_in_sync(service, f"{site.shop}.ledger")
    commit(site.west, site.shop, "ledger", f"file:{site.root}/2.json")
    service.finished_job(service.resync(f"{site.shop}.ledger*"))
    assert pointer() == f"file:{site.root}/1.json"
    assert site.east.table(site.shop, "ledger_source_queue") is None
    # The release had already sent this one on its way.
    if site.east.table(site.shop, "ledger_target_queue"):
        assert "share" in eventually_listed(service, "stale_tables", "ledger_target_queue")

    record = service.get(f"/v1/configs/{site.rules[0]['id']}")
    record["filteredTables"][f"{site.shop}.*"]["iceberg"] = "share"
    edit_rule(service, record, record["filteredTables"])
    service.wait(f"{site.shop}.ledger*")
    assert pointer() == f"file:{site.root}/2.json"


def test_an_unmapped_partition_is_named_and_kept(site, service):
    assert "outside" in eventually_listed(service, "held_tables", "straddling")
    site.west.add_partitions(site.lake, "straddling", "4")
    eventually(lambda: site.east.partition(site.lake, "straddling", "4"))
    assert days(site.east, site.lake, "straddling") == ["1", "2", "3", "4", "9"]
    assert not is_in_sync(service, f"{site.lake}.straddling")


def test_mapped_copies_stay_when_the_database_then_moves(site, service):
    before = locations(site.east, site.lake, "orders")
    move_database(site.west, site.lake, f"file:{site.root}/moved")
    service.finished_job(service.resync(f"{site.lake}.orders"))
    service.wait(f"{site.lake}.orders")
    assert locations(site.east, site.lake, "orders") == before
    assert site.east.database(site.lake).locationUri == f"file:{site.root}/east"


def test_databases_are_moved_off_the_sources_directory_even_without_a_rule(site, service):
    def is_moved(db):
        copy = site.east.database(db)
        own = f"{site.east.warehouse}/hms-sync.copies"
        return covers(own, copy.locationUri) and covers(own, copy.managedLocationUri or "")

    for db in (site.shop, site.abandoned, *(f"{site.name}_new_{queue}" for queue in QUEUES)):
        eventually(lambda db=db: is_moved(db), timeout=30)

    write_rows(*locations(site.west, site.abandoned, "orders"))
    before = files_under(site.root / "west")
    drop_database_with_data(site.east, site.abandoned)
    assert files_under(site.root / "west") == before


def test_where_hive_cannot_move_one_status_names_the_danger_and_the_way_out(site, service):
    def dangers():
        notes = service.route(target="old")["notes"]["items"]
        return [
            each for each in notes if (each["database"], each["field"]) == (site.shop, "danger")
        ]

    remedy = eventually(dangers, timeout=30)[0]["on_target"]
    assert "DROP DATABASE" in remedy

    site.old.sql(remedy[remedy.index("UPDATE") :])
    service.finished_job(service.resync(target="old"))
    eventually(lambda: not dangers(), timeout=30)
    service.settle(target="old")


def test_secrets_are_scrubbed_from_all_but_the_archive(site, service):
    def holders(stored):
        return {table for table, text in stored.items() if "Hush" in text}

    assert holders(site.stored) >= {"events", "findings", "doubts", "dropped_table_pieces"}
    assert holders(stored_text(service)) == {"dropped_table_pieces"}
    assert "Hush" not in f"{service.events()} {service.status()}"

    [entry] = [each for each in archive(service) if each["table_name"] == "archived"]
    assert entry["kind"] == "table"
    service.cli("drops", "restore", entry["id"], "--config", service.settings_file)
    assert site.east.table(site.lake, "archived").parameters["password"] == "HushArchived"
    assert days(site.east, site.lake, "archived") == ["1", "2", "3"]
