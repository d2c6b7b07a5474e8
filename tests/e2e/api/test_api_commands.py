"""The commands that talk to a running service."""

import json
import os
import pty
import re
import subprocess

from support.waiting import eventually

ESCAPE = "\x1b"


def test_status_explain_and_wait_say_why_not(shop, source, target, db, make_conflict):
    shop.settle()
    eventually(lambda: "in_sync" in shop.cli("status").stdout)
    explained = eventually(lambda: shop.cli("explain", f"{db.upper()}.Orders").stdout)
    assert f"{db}.* {{}} in record 1" in explained
    assert target.table(db, "orders").sd.location in explained

    for number in range(30):
        make_conflict(f"taken_{number}")
    assert "in conflict" in shop.cli("wait", f"{db}.taken_29", expect=1).stdout
    eventually(lambda: shop.route()["conflicts"]["total"] == 30)
    status = shop.cli("status", expect=1).stdout
    assert "... and 27 more" in status and "column `theirs`" in status
    assert len(status.splitlines()) <= 24 and ESCAPE not in status
    assert f"{db}.taken_9" in shop.cli("status", "--all", expect=1).stdout

    def explains_the_conflict():
        [route] = shop.cli_json("explain", f"{db}.taken_0", expect=1)["routes"]
        return "in conflict" in route["reason"] and route["last_event"]["table_name"] == "taken_0"

    eventually(explains_the_conflict)
    assert "no rule matches" in shop.cli("explain", "elsewhere.orders", expect=1).stdout


def test_status_names_the_stuck_hop_and_has_colour_only_on_a_terminal(api):
    api.add_rule("nowhere.*")
    assert "no process runs capture" in api.cli("status", expect=1).stdout
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        subprocess.run([api.binary, "status", "--api", api.url], stdout=terminal, env={})
        assert f"{ESCAPE}[31mstuck".encode() in screen.read(4096)


def test_errors_exit_2_and_name_the_fix(api):
    assert "shop.*" in api.cli("wait", "shop", expect=2).stderr
    assert "--timeout" in api.cli("wait", "a.b", "--timeout", "soon", expect=2).stderr
    assert "no routes" in api.cli_json("pause", expect=2)["error"]
    assert (
        "not a URL" in api.cli("status", "--api", api.url.replace("http", "ftp"), expect=2).stderr
    )
    commands = re.findall(r"^  (\w+) {2,}", api.cli("--help").stdout, re.MULTILINE)
    assert {"run", "check", "history"} <= set(commands)
    for command in commands:
        assert f"  hms-sync {command}" in api.cli(command, "--help").stdout
    api.stop()
    assert "HMS_SYNC_API_URL" in api.cli("status", expect=2).stderr


def test_events_are_listed_shown_and_followed(shop, source, db, tmp_path, cleanup):
    output = tmp_path / "followed"
    follower = subprocess.Popen(
        [shop.binary, "events", "--database", db, "--follow", "--json"],
        stdout=cleanup.enter_context(output.open("w")),
        env=os.environ | {"HMS_SYNC_API_URL": shop.url},
    )
    cleanup.enter_context(follower)
    cleanup.callback(follower.kill)

    def followed():
        events = map(json.loads, output.read_text().split("\n")[:-1])
        return [each["status"] for each in events if each["table_name"] == "red"]

    shop.cli("pause")
    source.create_table(db, "red", parameters={"comment": f"{ESCAPE}[31m"})
    eventually(lambda: followed()[-1:] == ["Queued"])
    shop.cli("resume")
    eventually(lambda: followed()[-2:] == ["Queued", "Success"])

    [event] = shop.cli_json("events", "--table", f"{db}.red", "--status", "success")["events"]
    listed = shop.cli("events", "--database", db).stdout.splitlines()
    [row] = [line.split() for line in listed if event["event_id"] in line]
    assert row[-3:] == ["west", f"{db}.red", event["event_id"]]
    shown = shop.cli("events", event["event_id"]).stdout
    assert "CREATE EXTERNAL TABLE" in shown and "Success" in shown and ESCAPE not in shown
    assert "route.pause" in shop.cli("history").stdout


def test_a_dry_run_of_a_rule_foretells_what_applying_it_does(
    service, source, target, db, make_conflict, tmp_path
):
    target.create_database(db)
    source.create_table(db, "fresh")
    source.create_table(db, "tmp_1")
    target.create(source.create_table(db, "equal"))
    make_conflict("taken")
    file = tmp_path / "rule.json"
    rules = {f"{db}.*": {}, f"{db}.tmp_*": {"exclude": True}}
    file.write_text(json.dumps({"sourceRegion": "west", "filteredTables": rules}))

    dry_run = ["config", "apply", file, "--dry-run"]
    effects = {
        each["table"]: each["effect"] for each in service.cli_json(*dry_run, expect=1)["tables"]
    }
    assert effects == {f"{db}.equal": "adopt", f"{db}.fresh": "add", f"{db}.taken": "conflict"}
    assert service.cli_json("config") == {"configs": []}

    created = service.cli_json("config", "apply", file)
    assert created["action"] == "created"
    assert "unchanged" in service.cli("config", "apply", file).stdout
    service.cli("wait", f"{db}.equal")
    service.cli("wait", f"{db}.fresh")
    assert "conflict" in service.cli("wait", f"{db}.taken", expect=1).stdout
    assert f"{db}.taken" in service.cli("resync", expect=1).stdout

    record = service.cli_json("config", "show", created["config"]["id"])
    record["filteredTables"][f"{db}.*"] = {"onConflict": "overwrite"}
    assert "updated" in service.cli("config", "apply", "-", input=json.dumps(record)).stdout
    record["filteredTables"]["more.*"] = {}
    assert (
        "someone else"
        in service.cli("config", "apply", "-", input=json.dumps(record), expect=2).stderr
    )
    service.cli("wait", f"{db}.*")
    assert "first_copy" in service.cli("resync", "list").stdout
    service.cli("config", "delete", record["id"])
    assert service.cli("config", "list").stdout == "None.\n"
