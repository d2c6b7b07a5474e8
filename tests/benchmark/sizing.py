"""What a service needs for 5,000,000 events a day, once it has copied a large catalog."""

import random
import time
from contextlib import contextmanager

from .bench import applied, await_count
from .processes import peak_megabytes
from .report import show

_EVENTS_PER_SECOND = 5_000_000 / (24 * 3600)
_STEADY_SECONDS = 120
_BACKLOG = 100_000


def postgres_bytes(service):
    return service.sql("SELECT pg_database_size(current_database()) AS bytes")[0]["bytes"]


def kafka_disk_bytes(bench, service):
    segments = f"kafka/data/{service.settings['kafka']['topic_prefix']}.*/*.log"
    return sum(each.stat().st_size for each in bench.stack_directory.glob(segments))


@contextmanager
def _following(bench, service, label, events):
    """The block makes that many events. Shows what they cost until they are on the target."""
    last, profile = applied(service) + events, bench.profile()
    postgres, kafka = postgres_bytes(service), kafka_disk_bytes(bench, service)
    with profile.turn(service) as turn:
        turn.objects, began = events, time.monotonic()
        yield
        await_count(service, last, pause=0.2)
        took = time.monotonic() - began
    show(f"{events:,} events {label}", [events / took], "a second")
    profile.show()
    show("  Postgres grows by", [(postgres_bytes(service) - postgres) / events], "bytes each")
    show("  Kafka grows by", [(kafka_disk_bytes(bench, service) - kafka) / events], "bytes each")
    show("  peak memory since the process began", [peak_megabytes(service.process)], "MB")


def follow(bench, service, source, target, databases):
    """Each event adds a partition to a random table, so that few can share a call to the target."""
    chance, names, added = random.Random(1), list(databases), []

    def add():
        database = chance.choice(names)
        added.append((database, chance.randrange(databases[database])))
        source.client.setMetaConf("add", "{} {}".format(*added[-1]))

    steady = bench.scaled(_STEADY_SECONDS * _EVENTS_PER_SECOND)
    with _following(bench, service, "at a steady rate", steady):
        began = time.monotonic()
        for number in range(steady):
            time.sleep(max(began + number / _EVENTS_PER_SECOND - time.monotonic(), 0))
            add()

    service.stop()
    for _ in range(bench.scaled(_BACKLOG)):
        add()
    with _following(bench, service, "in a backlog", bench.scaled(_BACKLOG)):
        service.start(wait=False)

    for database, number in set(added):
        table = database, f"orders_{number}"
        assert target.partition_names(*table) == source.partition_names(*table), table
