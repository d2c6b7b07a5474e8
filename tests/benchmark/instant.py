"""Real Kafka and Postgres, between metastores that answer at once."""

import time
from contextlib import contextmanager
from functools import partial

from .bench import applied, await_count
from .metastores import DATABASE, table_names, table_of
from .report import goal, ratios, show

_TABLES = 20


def create_instant_tables(source, count, database=DATABASE):
    home = f"file:/warehouse/{database}.db"
    source.create_database(database, home)
    for name in table_names(count):
        source.client.create_table(table_of(database, name, f"{home}/{name}"))


class Pipeline:
    """A service that is in sync with 20 empty tables."""

    def __init__(self, service, source, target):
        self.service, self._source, self._target = service, source, target
        create_instant_tables(source, _TABLES)
        service.add_rule(f"{DATABASE}.*")
        service.wait(f"{DATABASE}.*")
        service.settle()
        self._last = applied(service)
        self._days = 0

    def generate(self, events):
        """Returns how many it made."""
        days = max(events // _TABLES, 1)
        self._source.client.setMetaConf("generate", f"{DATABASE} {days}")
        self._days += days
        self._last += days * _TABLES
        return days * _TABLES

    def drain(self):
        await_count(self.service, self._last)

    def check(self):
        """The target itself refuses a partition that is not the source's."""
        for name in table_names(_TABLES):
            assert len(self._target.partition_names(DATABASE, name)) == self._days


@contextmanager
def between_instant_metastores(bench, make_service=None):
    """Gives a service, its source and its target."""
    with bench.instant_metastore() as source, bench.instant_metastore() as target:
        service = (make_service or bench.services)(west=source, east=target)
        yield service, source, target
        service.kill()


@contextmanager
def pipeline(bench, make_service=None):
    with between_instant_metastores(bench, make_service) as parts:
        yield Pipeline(*parts)


def _rate(bench, make_service, profile):
    with pipeline(bench, make_service) as line:
        with profile.turn(line.service) as turn:
            turn.objects = line.generate(bench.scaled(30_000))
            began = time.monotonic()
            line.drain()
            rate = turn.objects / (time.monotonic() - began)
        line.check()
    return rate


def against_released(bench):
    ours, released = bench.profile(), bench.profile()
    rates = bench.in_turns(
        ours=partial(_rate, bench, bench.services, ours),
        released=partial(_rate, bench, bench.released_service, released),
    )
    show("hms-sync", rates["ours"], "events/s")
    ours.show()
    show("the release", rates["released"], "events/s")
    released.show()
    goal("hms-sync / the release", ratios(rates["ours"], rates["released"]), at_least=2.5)
