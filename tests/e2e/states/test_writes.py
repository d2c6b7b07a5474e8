"""What a write leaves on the target is read back, and comes in an order that misleads no reader."""

import json
from contextlib import suppress
from functools import reduce

import pytest
from thrift.Thrift import TApplicationException

from fidelity import extras
from support.compare import converged
from support.hive import calls, model
from support.waiting import eventually

STORAGE_FIELDS = {
    "location": "file:/tmp/elsewhere",
    "inputFormat": "In",
    "outputFormat": "Out",
    "compressed": True,
    "numBuckets": 3,
    "bucketCols": ["id"],
    "sortCols": [model.Order("id", 1)],
    "parameters": {"k": "v"},
    "skewedInfo": model.SkewedInfo(["id"], [["1"]], {}),
    "storedAsSubDirectories": True,
    "serdeInfo.name": "name",
    "serdeInfo.serializationLib": "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
    "serdeInfo.parameters": {"k": "v"},
    "serdeInfo.description": "text",
    "serdeInfo.serializerClass": "Writer",
    "serdeInfo.deserializerClass": "Reader",
    "serdeInfo.serdeType": 2,
}
PARTITION_FIELDS = {f"sd.{key}": value for key, value in STORAGE_FIELDS.items()}
PARTITION_FIELDS["lastAccessTime"] = 7
TABLE_FIELDS = PARTITION_FIELDS | {"owner": "other", "ownerType": 2, "retention": 7}
TABLE_FIELDS |= {"rewriteEnabled": True, "viewOriginalText": "a", "viewExpandedText": "b"}


def field(of, path):
    return reduce(getattr, path.split("."), of)


def set_fields(of, fields):
    for path, value in fields.items():
        parent, _, name = path.rpartition(".")
        setattr(field(of, parent) if parent else of, name, value)


def resources(metastore, db):
    return [each.uri for each in metastore.client.get_function(db, "f").resourceUris]


def replace_function(metastore, db, jar):
    metastore.client.drop_function(db, "f")
    metastore.client.create_function(extras.new_function(db, "f", jar))


@pytest.mark.parametrize("name", ["target", "v31", "v23"])
def test_each_field_that_an_alter_ignores_is_reported(services, source, metastore, db, name):
    east = metastore(name)
    service = services(east=east)
    plain = source.create_table(db, "t", keys=["day"])
    source.add_partitions(db, "t", "1")
    partition = source.partition(db, "t", "1")
    record = service.add_rule(f"{db}.*")
    service.add_rule("unused.*")
    service.wait(f"{db}.t")
    # Made anew, unseen, since the source's own alter would ignore the same fields.
    service.delete(f"/v1/configs/{record['id']}")
    service.reaches(f"{db}.t", "left_behind")
    source.drop_table(db, "t")
    set_fields(plain, TABLE_FIELDS)
    set_fields(partition, PARTITION_FIELDS)
    source.create(plain)
    source.client.add_partition(partition)

    def discarded():
        return [each["statement_type"] for each in service.events(status="Discarded", database=db)]

    # The first add was discarded too, so the drop must be seen before the last one.
    eventually(lambda: "DROP_TABLE" in discarded() and discarded()[-1] == "ADD_PARTITION")
    service.add_rule(f"{db}.*")
    eventually(lambda: (copy := east.table(db, "t")) and copy.owner == "other")

    repair = service.finished_job(service.resync(f"{db}.t"))
    check = service.finished_job(service.resync(f"{db}.t", dry_run=True))
    found = [
        {(x["object"], x["field"]) for x in job["differences"]["items"]} for job in (repair, check)
    ]
    assert found[0] == found[1]
    noted = " ".join(note["field"] for note in service.route()["notes"]["items"])
    for label, fields, read in [
        ("table", TABLE_FIELDS, lambda side: side.table(db, "t")),
        ("partition day=1", PARTITION_FIELDS, lambda side: side.partitions(db, "t")[0]),
    ]:
        for path in fields:
            if field(read(source), path) != field(read(east), path):
                print(f"{name} ignores or lacks {path} of the {label}")
                reported = any(at == label and each.startswith(path) for at, each in found[0])
                assert reported or ("serde" if "serde" in path else path) in noted


def test_mirror_replaces_a_function_whose_jar_has_changed(source, target, db, cli):
    source.client.create_function(extras.new_function(db, "f", "file:/tmp/old.jar"))
    mirror = ("mirror", source.uri, target.uri, "--tables", f"{db}.*")
    cli(*mirror)
    replace_function(source, db, "file:/tmp/new.jar")
    cli(*mirror)
    assert resources(target, db) == ["file:/tmp/new.jar"]


def test_functions_are_kept_up_in_a_database_of_the_targets_own(service, source, target, db):
    target.create_database(db, description="ours")
    target.client.create_function(extras.new_function(db, "theirs"))
    before = target.database(db)
    service.add_rule(f"{db}.*")
    source.client.create_function(extras.new_function(db, "f", "file:/tmp/old.jar"))
    eventually(lambda: "f" in target.client.get_functions(db, "*"))
    service.settle()
    replace_function(source, db, "file:/tmp/new.jar")
    source.create_table(db, "t")
    service.wait(f"{db}.t")
    assert resources(target, db) == ["file:/tmp/new.jar"]
    source.client.drop_function(db, "f")
    service.wait(f"{db}.t")
    assert (target.client.get_functions(db, "*"), target.database(db)) == (["theirs"], before)


def test_a_database_with_no_owner_gets_its_functions(service, source, target, unique):
    db = source.create_database(unique(), ownerName=None, ownerType=None)
    source.create_table(db, "t")
    source.client.create_function(extras.new_function(db, "f", "file:/tmp/f.jar"))
    service.add_rule(f"{db}.*")
    service.wait(f"{db}.t")
    assert resources(target, db) == ["file:/tmp/f.jar"]


def test_statistics_of_each_engine_arrive_and_go_on_their_own(service, source, target, db, cli):
    def same(engine):
        ours, theirs = (
            extras.statistics(each, db, "t", engine=engine) for each in (source, target)
        )
        assert ours == theirs
        return ours

    source.create_table(db, "t", cols=extras.ANALYZED_COLUMNS)
    extras.analyze(source, "4", db, "t", nulls=1)
    extras.analyze(source, "4", db, "t", nulls=2, engine="impala")
    service.add_rule(f"{db}.*")
    service.wait(f"{db}.t")
    assert same("impala") != same("hive")
    extras.analyze(source, "4", db, "t", nulls=3, engine="homemade")
    source.client.delete_table_column_statistics(db, "t", "id", "impala")
    service.wait(f"{db}.t")
    assert "id" in same("hive") and "id" in same("homemade") and "id" not in same("impala")

    service.stop()
    extras.analyze(source, "4", db, "t", nulls=4, engine="impala")
    assert "(impala)" in cli("diff", source.uri, target.uri, "--tables", f"{db}.*", expect=1).stdout


def test_statistics_that_an_older_target_cannot_hold_are_noted(source, metastore, db, cli):
    source.create_table(db, "t", cols=extras.ANALYZED_COLUMNS)
    extras.analyze(source, "4", db, "t", engine="impala")
    report = cli("mirror", source.uri, metastore("v31").uri, "--tables", f"{db}.*", "--json")
    assert "statistics of the engine impala" in [
        x["field"] for x in json.loads(report.stdout)["notes"]
    ]


def test_a_foreign_key_survives_its_parents_rebuild(service, source, target, db):
    def build():
        source.create_table(db, "stores")
        extras.constrain(source, "2.3", db, "sales", "stores")

    source.create_table(db, "sales")
    build()
    service.add_rule(f"{db}.*")
    service.wait(f"{db}.*")
    for _ in range(6):
        source.drop_table(db, "stores")
        build()
        eventually(lambda: service.route()["events_behind"] == 0 and service.route()["in_sync"])
        eventually(lambda: "foreign" in extras.constraints(target, "2.3", db, "sales"))
    target.drop_table(db, "stores")
    eventually(lambda: "foreign" in extras.constraints(target, "2.3", db, "sales"))


def test_a_foreign_key_that_hive_2_3_hides_is_retried(services, source, metastore, db):
    east = metastore("v23")
    service = services(east=east)
    for name in ("sales", "stores"):
        source.create_table(db, name)
    extras.constrain(source, "2.3", db, "sales", "stores")
    east.create_database(db)
    east.create_table(db, "stores")
    service.add_rule(f"{db}.sales")
    eventually(lambda: "its parent has no primary key on the target" in service.log())

    key = source.client.get_primary_keys(calls.PrimaryKeysRequest(db, "stores")).columns

    def add_key():
        # Beside the service's retries, Hive 2.3 may answer "Parent column not found".
        with suppress(TApplicationException):
            east.client.add_primary_key(calls.PrimaryKeys(key))
            return True

    eventually(add_key)
    service.reaches(f"{db}.sales", "in_sync")
    assert "foreign" in extras.constraints(east, "2.3", db, "sales")
    assert "is drifted" not in service.log()


def test_a_view_over_the_targets_own_table_is_held(service, source, target, db, unique):
    sales = source.create_database(unique("sales"))
    target.create_database(sales)
    source.create_table(sales, "orders")
    target.create_table(sales, "orders", cols=["other"])
    source.create_view(db, "wrong", f"SELECT count(*) FROM `{sales}`.`orders`")
    source.create_view(db, "dangling", f"SELECT * FROM {sales}.absent")
    service.add_rule(f"{db}.*")
    assert f"reads {sales}.orders" in service.reaches(f"{db}.wrong", "held")["reason"]
    service.wait(f"{db}.dangling")
    assert target.table_names(db) == ["dangling"]
    assert f"reads {sales}.absent" in [note["field"] for note in service.route()["notes"]["items"]]

    service.add_rule({f"{sales}.*": {"onConflict": "overwrite"}})
    converged(source, target, db)


@pytest.mark.parametrize("by", ["events", "first copy"])
def test_a_property_never_arrives_before_the_partitions_that_it_follows(
    service, source, target, db, by
):
    source.create_table(db, "t", keys=["day"])
    if by == "events":
        service.add_rule(f"{db}.*")
        service.wait(f"{db}.t")
        service.post("/v1/routes/west/east/pause")
    start = target.last_event_id()
    source.add_partitions(db, "t", "1")
    source.alter_table(db, "t", parameters={"last_commit_time_sync": "20260101"})
    if by == "events":
        eventually(lambda: service.route()["waiting"]["target_queue"] == 2)
        service.post("/v1/routes/west/east/resume")
    else:
        service.add_rule(f"{db}.*")
    service.wait(f"{db}.t")
    logged = [each.eventType for each in target.notifications(start, db)]
    assert logged[-2:] == ["ADD_PARTITION", "ALTER_TABLE"]


def test_a_partition_whose_location_is_a_file_holds_only_itself_and_later_properties(
    service, source, target, db, tmp_path
):
    source.create_table(db, "t", keys=["day"])
    service.add_rule({f"{db}.*": {"targetlocation": f"file:{tmp_path}", "files": "assume"}})
    service.wait(f"{db}.t")
    (tmp_path / "t/day=2").write_text("in the way")
    source.add_partitions(db, "t", "1", "2")
    source.alter_table(db, "t", parameters={"last_commit_time_sync": "2"})
    assert "day=2" in service.reaches(f"{db}.t", "held")["reason"]
    source.add_partitions(db, "t", "3")
    eventually(lambda: target.partition_names(db, "t") == ["day=1", "day=3"])
    assert "last_commit_time_sync" not in target.table(db, "t").parameters

    (tmp_path / "t/day=2").unlink()
    service.resync(f"{db}.t")
    service.wait(f"{db}.t")
    assert target.table(db, "t").parameters["last_commit_time_sync"] == "2"
