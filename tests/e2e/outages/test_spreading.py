"""Processes that share the units among them."""

from collections import Counter

import pytest

from support.compare import converged
from support.waiting import again_and_again, eventually
from support.workload import writing

HANDED_OVER = "is being handed to another process"


def holders(service):
    """The id of the process that runs each unit, once none is on the move."""
    rows = service.sql("SELECT * FROM units WHERE expires_at > now()")
    assert [row["name"] for row in rows if row["successor_session"] or not row["healthy_at"]] == []
    return {row["name"]: int(row["holder"].split(":")[-2]) for row in rows}


def await_shares(processes, shares):
    def are_reached():
        counts = Counter(holders(processes[0]).values())
        assert [counts[each.process.pid] for each in processes] == shares
        return True

    eventually(are_reached, timeout=60)


def never_stuck(service):
    def look():
        assert [route for route in service.status()["routes"] if route["state"] == "stuck"] == []

    return again_and_again(look)


def test_three_processes_hold_a_third_each_also_after_one_dies_and_returns(
    source, target, services, db
):
    # The route that is written to comes first by name, so its replay is the one to move.
    first = services(east=source, west=target)
    first.add_rule(f"{db}.*", source="east", target="west")
    first.add_rule("nowhere.*")
    first.settle()
    first.settle("east", "west")

    with writing(source, db, seed=1, pause=0.2):
        with never_stuck(first):
            second, third = (services.beside(first) for _ in range(2))
            await_shares([first, second, third], [2, 2, 2])
        assert "replay:east>west " + HANDED_OVER in first.log()
        source.create_table(db, "moved")
        first.wait(f"{db}.moved", target="west")
        # A replay that did not end cleanly would have left these, to be served 30 s later.
        assert first.sql("SELECT FROM resync_requests WHERE reason LIKE 'a process %%'") == []

    converged(source, target, db)
    third.kill()
    await_shares([first, second], [3, 3])
    moves = sum(each.log().count(HANDED_OVER) for each in (first, second, third))
    third.start()
    await_shares([first, second, third], [2, 2, 2])

    source.create_table(db, "later")
    third.wait(f"{db}.later", target="west")
    assert sum(each.log().count(HANDED_OVER) for each in (first, second, third)) == moves + 2


def test_a_unit_moves_only_to_a_process_that_can_run_it(source, services, free_port, db):
    first = services(west={"uris": [source.uri], "changes": "poll"})
    first.add_rule(f"{db}.*")
    first.settle()
    cut_off = services.beside(first, start=False, roles="capture,replay")
    cut_off.settings["metastore"][1]["uris"] = [f"thrift://127.0.0.1:{free_port()}"]
    cut_off.start(wait=False)
    router = services.beside(first, roles="route")

    for unit in ("capture:east", "replay:west>east"):
        eventually(lambda unit=unit: f"{unit} is waiting for east: it is left" in cut_off.log())
    # The one unit that `cut_off` could run is the capture that polls, and that stays.
    await_shares([first, router, cut_off], [3, 2, 0])
    assert "runs here" not in cut_off.log()


@pytest.mark.full
def test_units_leave_a_process_that_has_lost_their_metastore(source, target, services, proxy, db):
    link = proxy(target)
    first = services(east=link)
    first.add_rule(f"{db}.*")
    first.settle()
    link.refuse()
    eventually(lambda: first.route()["stuck_hop"] == "east")
    second = services.beside(first, start=False)
    second.settings["metastore"][1]["uris"] = [target.uri]
    second.start()

    source.create_table(db, "orders")

    first.wait(f"{db}.orders", timeout=90)
    assert eventually(lambda: holders(first))["replay:west>east"] == second.process.pid


def test_a_process_that_stands_by_outlives_a_schema_that_has_gone_back(services, service):
    other = services.beside(service)
    service.sql("ALTER TABLE units RENAME successor_session TO not_yet_added")
    eventually(lambda: "the sharing of work" in other.log())
    assert other.is_running()
