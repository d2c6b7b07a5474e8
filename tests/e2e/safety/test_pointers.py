"""An engine that drops or maintains whatever has a `metadata_location` deletes the files behind it,
whether it is external or not."""

import json

import pytest

from fidelity.tables import commit
from support.events import finished
from support.waiting import eventually

from .acting import edit_rule
from .observing import catalog, eventually_listed, held_drops, is_in_sync, listed

KINDS = {
    "iceberg_table": {"table_type": "ICEBERG"},
    "iceberg_view": {"table_type": "ICEBERG-VIEW"},
    "trino_materialized_view": {"presto_view": "true", "comment": "Presto Materialized View"},
}


@pytest.fixture
def pointer(tmp_path):
    return lambda version: f"file:{tmp_path}/west/metadata/{version}.metadata.json"


@pytest.fixture
def create(source, db, pointer):
    def create(kind, name=None):
        make = source.create_table if kind == "iceberg_table" else source.create_view
        make(db, name or kind, parameters=KINDS[kind] | {"metadata_location": pointer(0)})

    return create


def pointers(hive, db):
    return {hive.table(db, kind).parameters["metadata_location"] for kind in KINDS}


def test_nothing_with_a_pointer_is_copied_unasked(service, source, target, db, create):
    for kind in KINDS:
        create(kind, f"early_{kind}")
    source.create_table(db, "plain")
    service.add_rule(f"{db}.*")
    service.wait(f"{db}.plain")
    for kind in KINDS:
        create(kind)

    assert {finished(service, db, kind, "CREATE_TABLE")["status"] for kind in KINDS} == {"Skipped"}
    for name in (*KINDS, *(f"early_{kind}" for kind in KINDS)):
        reason = eventually_listed(service, "skipped_tables", name)
        assert "share" in reason
        assert "rewrite" in reason
        assert not is_in_sync(service, f"{db}.{name}")
    assert target.table_names(db) == ["plain"]


def test_mirror_copies_them_only_when_told_to_share(source, target, mirror, db, create):
    for kind in KINDS:
        create(kind)
    report = json.loads(mirror(source, target, f"{db}.*", "--json").stdout)
    assert target.table_names(db) == []
    assert {each["name"] for each in report["skipped"]} == {f"{db}.{kind}" for kind in KINDS}

    mirror(source, target, f"{db}.*", "--iceberg", "share", command="diff", expect=1)
    mirror(source, target, f"{db}.*", "--iceberg", "share")
    assert target.table_names(db) == sorted(KINDS)


def test_a_shared_pointer_is_carried_unchanged_even_under_a_mapping(
    source, target, carry, db, create, pointer, tmp_path
):
    for kind in KINDS:
        create(kind)
    mapping = {
        f"file:{tmp_path}/west": f"file:{tmp_path}/east",
        source.database(db).locationUri: f"file:{tmp_path}/east",
    }
    carrier = carry(
        source, target, f"{db}.*", iceberg="share", targetlocation=mapping, files="assume"
    )
    assert pointers(target, db) == {pointer(0)}

    for kind in KINDS:
        commit(source, db, kind, pointer(1))
    carrier.catch_up()
    assert pointers(target, db) == {pointer(1)}


def test_a_commit_on_any_shared_copy_is_a_conflict(service, source, target, db, create, pointer):
    for kind in KINDS:
        create(kind)
    service.add_rule({f"{db}.*": {"iceberg": "share"}})
    service.wait(f"{db}.*")
    for kind in KINDS:
        commit(target, db, kind, pointer("theirs"))
        commit(source, db, kind, pointer(1))

    eventually(lambda: set(listed(service, "conflicts")) == set(KINDS), timeout=30)
    assert pointers(target, db) == {pointer("theirs")}


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("iceberg_table", "event"), ("iceberg_table", "resync"), ("iceberg_view", "event")],
)
def test_a_commit_between_replays_read_and_its_write_is_kept(
    kind, cause, services, proxy, source, target, db, create, pointer
):
    link = proxy(target)
    service = services(east=link)
    create(kind)
    service.add_rule({f"{db}.*": {"iceberg": "share"}})
    service.wait(f"{db}.*")

    link.hold_request(b"alter_table")
    if cause == "event":
        commit(source, db, kind, pointer(1))
    else:
        target.alter_table(db, kind, parameters={"drifted": "yes"})
        service.resync()
    eventually(lambda: link.held)
    commit(target, db, kind, pointer("theirs"))
    link.heal()

    eventually_listed(service, "conflicts", kind)
    assert target.table(db, kind).parameters["metadata_location"] == pointer("theirs")


def test_a_copy_that_is_no_longer_shared_is_named_and_never_dropped(
    service, source, target, db, create, pointer
):
    create("iceberg_table", "ledger")
    record = service.add_rule({f"{db}.*": {"iceberg": "share"}})
    service.wait(f"{db}.*")
    before = catalog(target, db)["tables"]

    record = edit_rule(service, record, {f"{db}.*": {}})
    commit(source, db, "ledger", pointer(1))
    assert "share" in eventually_listed(service, "stale_tables", "ledger")
    service.finished_job(service.resync(allow_empty=True))
    assert catalog(target, db)["tables"] == before
    assert not held_drops(service)
    assert not is_in_sync(service, f"{db}.ledger")

    edit_rule(service, record, {f"{db}.*": {"iceberg": "share"}})
    service.wait(f"{db}.ledger")
    assert target.table(db, "ledger").parameters["metadata_location"] == pointer(1)


def test_a_table_that_is_migrated_to_iceberg_leaves_no_pointer_on_its_copy(
    service, source, target, db, pointer
):
    source.create_table(db, "orders")
    service.add_rule(f"{db}.*")
    service.wait(f"{db}.*")
    migrated = KINDS["iceberg_table"] | {"metadata_location": pointer(0)}
    source.alter_table(db, "orders", parameters=migrated)

    assert "share" in eventually_listed(service, "stale_tables", "orders")
    assert "metadata_location" not in target.table(db, "orders").parameters


def test_a_hudi_table_is_copied_only_when_mapped_or_shared(
    source, target, mirror, unique, tmp_path
):
    db = source.create_database(unique())
    source.create_table(db, "trips", parameters={"spark.sql.sources.provider": "hudi"})
    hudi = "org.apache.hudi.hadoop.HoodieParquetInputFormat"
    source.alter_table(db, "trips", lambda it: setattr(it.sd, "inputFormat", hudi))

    assert "share" in mirror(source, target, f"{db}.*").stdout
    assert target.table_names(db) == []
    for options in (["--iceberg", "share"], ["--target-location", f"file:{tmp_path}/east"]):
        mirror(source, target, f"{db}.*", *options)
        target.drop_table(db, "trips")
