"""A promotion gives a table the power to delete files only where they are the target's own."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fidelity.tables import commit
from support.waiting import eventually

from .acting import MANAGED, create_filled, drop_database_with_data, edit_rule
from .observing import catalog, covers, deletes_its_files, files_under, locations, marks
from .sites import Sites

PURGING = {"parameters": {"external.table.purge": "true"}}
KUDU = {"parameters": {"storage_handler": "org.apache.hadoop.hive.kudu.KuduStorageHandler"}}


@pytest.fixture
def v31(metastore):
    """Hive 4 has no plain managed tables."""
    return metastore("v31")


@pytest.fixture
def v23(metastore):
    return metastore("v23")


@pytest.fixture
def sites(services, unique, v23, v31):
    return Sites(services, unique, v23, v31)


def create_shop(hive, db):
    hive.create_database(db)
    create_filled(hive, db, "managed", "1", **MANAGED, parameters={"auto.purge": "true"})
    create_filled(hive, db, "purging", **PURGING)
    create_filled(hive, db, "external")
    return db


@pytest.fixture
def shop(v23, unique):
    return create_shop(v23, unique())


def able_to_delete(hive, db):
    return [name for name in hive.table_names(db) if deletes_its_files(hive.table(db, name))]


def assert_dropping_is_harmless(origin, promoted, db):
    before = files_under(origin.database(db).locationUri)
    drop_database_with_data(promoted, db)
    assert files_under(origin.database(db).locationUri) == before


def test_only_what_the_rules_carry_now_is_promoted(sites, v23, v31, shop, unique):
    abandoned = create_shop(v23, unique())
    record = sites.carry(f"{shop}.*")
    sites.service.delete(f"/v1/configs/{sites.carry(f'{abandoned}.*')['id']}")
    edit_rule(sites.service, record, {f"{shop}.*": {}, f"{shop}.purging": {"exclude": True}})
    left = catalog(v31, abandoned), v31.table(shop, "purging")

    sites.promote("--take-files")
    sites.run("failback", sites.west, sites.east, "--keep", sites.west, "--yes")
    sites.service.settle(sites.west, sites.east)

    assert (catalog(v31, abandoned), v31.table(shop, "purging")) == left
    assert able_to_delete(v31, shop) == []
    assert_dropping_is_harmless(v23, v31, abandoned)


def test_with_no_rules_nothing_is_promoted(sites, v31, shop):
    sites.service.delete(f"/v1/configs/{sites.carry(f'{shop}.*')['id']}")
    before = catalog(v31, shop)
    result = sites.promote("--force", expect=None)
    assert catalog(v31, shop) == before
    assert result.returncode == 2


def test_on_shared_storage_promoted_tables_stay_external(sites, v23, v31, shop):
    sites.carry(f"{shop}.*")
    assert "--take-files" in sites.promote().stdout
    assert "hms-sync.path" not in marks(v31.table(shop, "managed"))
    assert able_to_delete(v31, shop) == []
    assert_dropping_is_harmless(v23, v31, shop)


def test_take_files_gives_the_power_back_but_never_over_outside_data(sites, v23, v31, shop):
    v23.create_table(shop, "kudu", **MANAGED, **KUDU)
    sites.carry(f"{shop}.*")
    before = catalog(v31, shop)
    sites.promote("--take-files", "--dry-run")
    assert catalog(v31, shop) == before

    sites.promote("--take-files")

    assert able_to_delete(v31, shop) == ["managed", "purging"]
    assert v31.table(shop, "managed").parameters["auto.purge"] == "true"


def test_a_mapped_table_gets_it_back_only_if_all_its_files_are_the_targets(
    sites, v23, v31, shop, tmp_path
):
    v23.create_table(shop, "kudu", **MANAGED, **KUDU)
    create_filled(v23, shop, "outside", **MANAGED, location=tmp_path / "outside")
    create_filled(v23, shop, "partly_outside", "1", **MANAGED)
    v23.add_partitions(shop, "partly_outside", "2", location=tmp_path / "partly")
    sites.carry(
        f"{shop}.*", targetlocation=f"file:{tmp_path}/east", onUnmapped="keep", files="assume"
    )

    sites.promote()

    assert able_to_delete(v31, shop) == ["managed", "purging"]
    assert_dropping_is_harmless(v23, v31, shop)


@pytest.mark.parametrize("storage", ["shared", "taken", "mapped"])
def test_without_the_service_the_marks_tell_whose_files_they_are(
    storage, v23, v31, shop, mirror, cli, unique, tmp_path
):
    west = unique("west")
    mapping = (
        ["--target-location", f"file:{tmp_path}/east", "--files", "assume"]
        if storage == "mapped"
        else []
    )
    mirror(v23, v31, f"{shop}.*", "--source-id", west, *mapping)
    cli("promote", v31.uri, "--from", west, *(["--take-files"] if storage == "taken" else []))
    assert able_to_delete(v31, shop) == ([] if storage == "shared" else ["managed", "purging"])


def test_a_commit_during_a_promotion_is_kept(source, target, db, proxy, mirror, cli, unique):
    west, link = unique("west"), proxy(target)
    parameters = {"table_type": "ICEBERG", "metadata_location": "file:/0.metadata.json"}
    source.create_table(db, "ledger", parameters=parameters)
    mirror(source, target, f"{db}.*", "--source-id", west, "--iceberg", "share")

    link.hold_request(b"alter_table")
    with ThreadPoolExecutor() as background:
        background.submit(cli, "promote", link.uri, "--from", west, expect=None)
        eventually(lambda: link.held)
        commit(target, db, "ledger", "file:/1.metadata.json")
        link.heal()

    assert target.table(db, "ledger").parameters["metadata_location"] == "file:/1.metadata.json"


def without_marks(value):
    if isinstance(value, dict):
        kept = (key for key in value if not key.startswith(("hms-sync.", "transient_")))
        return {key: without_marks(value[key]) for key in kept}
    return [without_marks(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("storage", ["shared", "mapped"])
def test_a_drill_leaves_the_primary_as_it_was(storage, west, east, services, unique, tmp_path):
    sites, db = Sites(services, unique, west, east), create_shop(west, unique())
    home = west.database(db).locationUri
    before, files = without_marks(catalog(west, db)), files_under(home)
    mapping = (
        {"targetlocation": f"file:{tmp_path}/east", "files": "assume"}
        if storage == "mapped"
        else {}
    )
    sites.carry(f"{db}.*", **mapping)

    sites.turn_round(sites.west, sites.east, f"{db}.*")
    assert able_to_delete(west, db) == []
    if storage == "shared":
        assert able_to_delete(east, db) == []
        notes = str(sites.service.route(sites.east, sites.west)["notes"])
        is_exposed = covers(west.database(db).locationUri, locations(east, db, "managed")[0])
        assert not is_exposed or "DROP DATABASE" in notes
    if storage == "shared":
        sites.turn_round(sites.east, sites.west, f"{db}.*")
    else:
        sites.failback("--home", "--yes")
    sites.service.cli("wait", f"{db}.managed")
    sites.service.cli("explain", f"{db}.managed")

    after = without_marks(catalog(west, db))
    # Hive 4 cannot unset this, so it names the place that it stood for.
    if after["database"]["managedLocationUri"] == f"file:{west.warehouse}/{db}.db":
        after["database"]["managedLocationUri"] = None
    assert after == before
    assert files_under(home) == files
    for name, options in {"later": {}, "later_managed": MANAGED}.items():
        assert west.create_table(db, name, **options).sd.location == f"{home}/{name}"
    sites.service.stop()
    assert_dropping_is_harmless(west, east, db)
