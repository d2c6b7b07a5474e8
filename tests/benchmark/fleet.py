"""A first copy and a check of a very large catalog, between metastores that answer at once."""

import time
from contextlib import contextmanager
from functools import partial

from . import sizing
from .bench import await_count
from .instant import between_instant_metastores, create_instant_tables
from .metastores import DATABASE, table_names
from .processes import peak_megabytes
from .report import goal, ratios, show

_TABLES_IN_A_DATABASE = 10_000
_DONE = "SELECT coalesce(sum({}), 0) FROM jobs WHERE purpose = '{}'"


def _databases(tables):
    """How many of the tables each has, by its name."""
    starts = range(0, tables, _TABLES_IN_A_DATABASE)
    return {
        f"{DATABASE}{number}": min(tables - start, _TABLES_IN_A_DATABASE)
        for number, start in enumerate(starts)
    }


def _with_tables(source, count):
    """Returns a function that checks the target."""
    databases = _databases(count)
    for name, size in databases.items():
        create_instant_tables(source, 1, name)
        source.client.setMetaConf("multiply", f"{name} {size}")
    return lambda target: all(len(target.table_names(it)) == n for it, n in databases.items())


def _with_partitions(source, count):
    create_instant_tables(source, 1)
    source.client.setMetaConf("fill", f"{DATABASE} {count}")
    return lambda target: len(target.partition_names(DATABASE, table_names(1)[0])) == count


@contextmanager
def _timed(bench, service, label, count):
    """Gives an object whose `seconds` are filled in at the end of the block."""
    profile, kafka = bench.profile(), sizing.kafka_disk_bytes(bench, service)
    with profile.turn(service) as turn:
        turn.objects, began = count, time.monotonic()
        yield turn
        turn.seconds = time.monotonic() - began
    show(label, [turn.seconds], "s")
    profile.show()
    show("  Kafka grows by", [(sizing.kafka_disk_bytes(bench, service) - kafka) / 1e6], "MB")


def _copy_and_check(bench, service, what, count):
    """Returns the seconds of both, and the size of Postgres."""
    column = f"{what}_done"
    with _timed(bench, service, f"first copy of {count:,} {what}", count) as copy:
        service.add_rule(f"{DATABASE}*.*")
        await_count(service, count, _DONE.format(column, "first_copy"), 0.5)
        service.settle()
    with _timed(bench, service, "then a check", count) as check:
        started = service.resync(dry_run=True)
        await_count(service, count, _DONE.format(column, "check"), 0.5)
        job = service.finished_job(started)
    assert job[column] == count and not job["differences"]["items"], job
    postgres = sizing.postgres_bytes(service)
    show("Postgres", [postgres / 1e6], "MB")
    goal(f"peak memory at {count:,} {what}", [peak_megabytes(service.process)], "MB", at_most=200)
    return copy.seconds + check.seconds, postgres


def _growth(bench, fill, what):
    """One round, since it takes many minutes."""
    runs, largest = [], bench.scaled(1_000_000)
    for count in (bench.scaled(100_000), largest):
        with between_instant_metastores(bench) as (service, source, target):
            is_whole = fill(source, count)
            runs.append(_copy_and_check(bench, service, what, count))
            assert is_whole(target), "the target lacks some"
            if (what, count) == ("tables", largest):
                sizing.follow(bench, service, source, target, _databases(count))
    for label, ratio in zip(("time", "Postgres"), ratios(runs[1], runs[0]), strict=True):
        goal(f"{label} at ten times the {what}", [ratio], at_most=12)


many_tables = partial(_growth, fill=_with_tables, what="tables")
many_partitions = partial(_growth, fill=_with_partitions, what="partitions")
