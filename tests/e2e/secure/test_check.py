"""`hms-sync check`, and what else goes wrong between a client and a server without Kerberos."""

import json
import shutil
from pathlib import Path

import pytest
from confluent_kafka.admin import AdminClient, NewTopic

from support.compare import converged
from support.events import finished
from support.preflight import detail, preflight
from support.waiting import eventually


def test_a_working_service_passes_and_each_rule_says_what_it_matches(source, service, db):
    source.create_table(db, "orders")
    source.create_table(db, "tmp_load")
    service.add_rule({f"{db}.*": {}, f"{db}.tmp_*": {"exclude": True}, f"{db}.typo": {}})
    service.wait(f"{db}.orders")

    lines = preflight(service, expect=0)
    assert "Hive 4" in detail(lines, "ok", "west", "connection")
    assert "installed" in detail(lines, "ok", "west", "listener")
    assert "1d" in detail(lines, "ok", "west", "retention")
    assert service.topic("target", "east") in detail(lines, "ok", "kafka", "topic")
    assert f"carries 1 table: {db}.orders" in detail(lines, "ok", "record 1", "rule")
    assert f"excludes 1 table: {db}.tmp_load" in detail(lines, "ok", "record 1", "rule")
    assert f"{db}.typo" in detail(lines, "warning", "record 1", "rule")

    text = service.cli("check", "--config", service.settings_file).stdout
    assert len(text.splitlines()) == len(lines) + 2


def test_a_mapping_that_does_not_cover_its_tables_is_named(source, service, db):
    source.create_table(db, "orders")
    mapping = {"targetlocation": {"file:/elsewhere/": "file:/copies/"}, "files": "assume"}
    service.add_rule({f"{db}.*": mapping})
    warning = detail(preflight(service, expect=0), "warning", "record 1", "location")
    assert f"{db}.orders will be held" in warning


def test_a_bad_row_is_named_and_nothing_is_stored(service):
    service.stop()
    service.sql(
        "INSERT INTO sync_config (source_region, target_region, filtered_tables)"
        " VALUES ('west', 'east', %s)",
        json.dumps({"shop.*": {"exlude": True}}),
    )
    assert "exlude" in detail(preflight(service), "failed", "record 1", "rule")
    assert service.sql("SELECT * FROM accepted_config") == []


def test_each_dependency_that_is_down_has_its_own_line(services, free_port):
    address = f"127.0.0.1:{free_port()}"
    settings = {
        "postgres": {"url": f"postgresql://hms:hunter2@{address}/none"},
        "kafka": {"brokers": address, "timeout": "2s"},
    }
    lines = preflight(services(settings, start=False, east={"uris": [f"thrift://{address}"]}))
    assert {each["subject"] for each in lines if each["result"] == "failed"} == {
        "postgres",
        "kafka",
        "east",
    }
    assert "hunter2" not in json.dumps(lines)


@pytest.mark.parametrize("name", ["source", "v23"])
def test_one_metastore_under_two_names_is_refused(services, metastore, name):
    first = metastore(name)
    again = {"uris": [first.uri.replace("127.0.0.1", "localhost")]}
    service = services(start=False, west=first, east=again)

    assert "same metastore" in detail(preflight(service), "failed", "settings", "distinct")
    refusal = service.cli("run", "--config", service.settings_file, expect=2).stderr
    assert '"west" and "east" are the same metastore' in refusal


def test_a_second_name_that_answers_late_stops_the_service(services, source, proxy):
    late = proxy(source)
    late.refuse()
    service = services(east=late)
    late.heal()
    assert service.process.wait(60) == 2
    assert "same metastore" in service.log()


def test_settings_that_lose_events_are_named(services, throwaway):
    settings = {
        "hive.metastore.transactional.event.listeners": "",
        "hive.metastore.event.db.listener.timetolive": "90s",
        "hive.metastore.notification.parameters.exclude.patterns": "^spark",
    }
    uris = [throwaway("4", settings).uri]
    lines = preflight(services(start=False, west={"uris": uris}), expect=0)
    assert "so it is polled" in detail(lines, "warning", "west", "listener")

    lines = preflight(services(start=False, west={"uris": uris, "changes": "log"}))
    assert "transactional.event.listeners" in detail(lines, "failed", "west", "listener")
    assert "1m30s" in detail(lines, "warning", "west", "retention")
    assert "exclude.patterns" in detail(lines, "failed", "west", "hidden events")


def test_a_permission_problem_does_not_look_like_a_crash(services, throwaway):
    guarded = throwaway(
        "3.1",
        {
            "hive.metastore.event.db.notification.api.auth": "true",
            "hadoop.proxyuser.allowed.hosts": "127.0.0.1",
        },
    )

    def as_user(user):
        return services(start=False, west={"uris": [guarded.uri], "user": user})

    refusal = detail(preflight(as_user("ordinary")), "failed", "west", "notifications")
    assert "the user ordinary on host 127.0.0.1" in refusal
    assert "hadoop.proxyuser.ordinary.hosts" in refusal
    preflight(as_user("allowed"), expect=0)


def test_storage_that_the_target_cannot_write_is_named_as_the_targets(
    source, service, db, tmp_path
):
    # Unlike a directory's mode, a file in the way also stops root.
    (tmp_path / "bucket").touch()
    service.add_rule({f"{db}.orders": {"targetlocation": f"file:{tmp_path}/bucket/orders"}})
    service.settle()
    source.create_table(db, "orders")

    history = finished(service, db, "orders", "CREATE_TABLE")["targets"]["east"]
    [failure] = [step["detail"] for step in history if step["status"] == "Failed"]
    assert "metastore east" in failure
    assert f"{tmp_path}/bucket" in failure


def test_tls_verifies_the_server_and_a_replaced_ca_is_picked_up(
    services, stack_env, throwaway, source, db, tmp_path
):
    secured = throwaway("4", {"hive.metastore.use.SSL": "true"})
    ca_file = Path(shutil.copy(stack_env["CA_FILE"], tmp_path))
    trusting = {"uris": [secured.uri], "tls": {"ca_file": str(ca_file)}}

    def failure(east):
        return detail(preflight(services(start=False, east=east)), "failed", "east", "connection")

    assert "requires TLS" in failure({"uris": [secured.uri]})
    by_address = [secured.uri.replace("localhost", "127.0.0.1")]
    assert "not for the host name 127.0.0.1" in failure(trusting | {"uris": by_address})
    assert "not trusted" in failure(trusting | {"tls": {}})
    plain = [stack_env["TARGET_URI"].replace("127.0.0.1", "localhost")]
    assert "does not use TLS" in failure(trusting | {"uris": plain})

    ca_file.write_text("not a certificate")
    service = services(east=trusting)
    service.add_rule(f"{db}.*")
    source.create_table(db, "orders")
    eventually(lambda: "cannot read PEM certificates" in service.log())
    shutil.copy(stack_env["CA_FILE"], ca_file)
    service.wait(f"{db}.orders")
    assert secured.sql('SELECT "TBL_NAME" FROM "TBLS"') == [{"TBL_NAME": "orders"}]


def test_framed_and_compact(services, throwaway, source, db):
    wire = {
        "hive.metastore.thrift.framed.transport.enabled": "true",
        "hive.metastore.thrift.compact.protocol.enabled": "true",
    }
    east = throwaway("3.1", wire)
    advice = detail(preflight(services(start=False, east=east)), "failed", "east", "connection")
    assert "framed = true" in advice
    assert "compact = true" in advice

    source.create_table(db, "orders", keys=["day"])
    source.add_partitions(db, "orders", "1", "2")
    service = services(east={"uris": [east.uri], "framed": True, "compact": True})
    service.add_rule(f"{db}.*")
    service.wait(f"{db}.orders")
    east.restart()
    converged(source, east, db)


def test_topics_that_would_stop_or_lose_events_are_named(services):
    service = services(start=False)
    small, compacted = service.topic("source", "west"), service.topic("target", "east")
    topics = [
        NewTopic(small, 1, 1, config={"max.message.bytes": "100000"}),
        NewTopic(compacted, 1, 1, config={"cleanup.policy": "compact"}),
    ]
    admin = AdminClient({"bootstrap.servers": service.kafka.brokers})
    for done in admin.create_topics(topics).values():
        done.result(30)
    eventually(lambda: {small, compacted} <= set(service.kafka.topics("")))
    lines = preflight(service)
    assert f"{small} takes messages of 100000 bytes" in detail(lines, "failed", "kafka", "topic")
    assert f"{compacted} is compacted" in detail(lines, "warning", "kafka", "topic")
