"""Draining a backlog that waits in the source's log, on real metastores."""

import math
import time
from collections import defaultdict
from functools import cache, partial
from itertools import product

from .bench import SAMPLE_SECONDS, applied, await_count
from .metastores import DATABASE, QUIET, assert_between
from .report import goal, ratios, show
from .slow_link import slow_link

EVERYTHING = {f"{DATABASE}.*": {}, f"{QUIET[0]}.*": {}}

_TABLES = 20
_SWEPT_BATCHES = (25, 100, 500)
_SWEPT_CONNECTIONS = (2, 4, 8)
_SWEPT_OBJECTS = 2000
_LABELS = {
    "ours": "hms-sync",
    "ceiling": "ceiling",
    "one": "per-event model, 1 worker",
    "twenty": "per-event model, 20 workers",
}


class Backlog:
    """One event for each of `data`'s partitions, `times` over. Each contender starts from the same
    target, and returns its rate once that target has been checked."""

    def __init__(self, bench, data, work, times=1, target_port=None, services=None):
        self.bench, self.data, self.work, self.times = bench, data, work, times
        self.target_port = target_port or bench.target.port
        self.size = data.size * times
        self.profiles = defaultdict(bench.profile)
        bench.source.restore(f"{data.name}_{'empty' if work == 'add' else 'full'}")
        bench.target.restore("new")
        self.services = self._stopped_in_sync(bench.rounds if services is None else services)
        bench.target.save("before")
        self._before = bench.target.contents()
        self._head = bench.source.last_event_id()

    def _stopped_in_sync(self, count):
        east = {"uris": [f"thrift://127.0.0.1:{self.target_port}"]}
        services = [self.bench.services(east=east) for _ in range(count)]
        for service in services:
            service.add_rule(EVERYTHING)
            service.wait(f"{DATABASE}.*", timeout=600)
            service.settle()
        for service in services:
            service.stop()
        return services

    def build_up(self):
        """Brings the source to its final state, and gives its log the events that lead there."""
        source, data = self.bench.source, self.data
        if self.work == "alter":
            for table, day in product(data.tables, data.days):
                last = source.partition_of(table, day, revision=str(self.times))
                source.client.alter_partition(DATABASE, table.tableName, last)
        else:
            source.restore(f"{data.name}_{'full' if self.work == 'add' else 'empty'}")
        source.write_log(self._head, self.events())
        self._after = source.contents()
        return self

    def events(self):
        order = product(range(1, self.times + 1), self.data.days, self.data.samples)
        return [(sample[self.work], day, str(revision)) for revision, day, sample in order]

    def ours(self, seconds=math.inf):
        """From the start of the process to the last status. Adds may be stopped sooner."""
        self.bench.target.restore("before")
        service = self.services.pop()
        last = applied(service) + self.size
        with self.profiles["ours"].turn(service) as turn:
            began = time.monotonic()
            service.start(wait=False)
            finished = await_count(service, last, deadline=began + seconds)
            done = turn.objects = self.size if finished else self._added()
            took = time.monotonic() - began
        service.kill()
        self.bench.target.await_quiet()
        self._check(self.size if finished else self._added())
        return done / took

    def _added(self):
        return self.bench.target.partition_count() - len(self._before)

    def per_event(self, workers):
        seconds = SAMPLE_SECONDS * min(self.bench.scale, 1) / self.bench.rounds
        days = self.data.days * self.times
        return self._model("per_event", connections=workers, seconds=seconds, days=days)

    def ceiling(self, **sample):
        """Returns the contender, with the batch size and connections that did best in a sweep."""
        best = self._sweep()
        print(f"  the ceiling's best: {best['batch']} a call on {best['connections']} connections")
        return partial(self._model, "ceiling", **best, **sample)

    def _sweep(self):
        @cache
        def rate(batch, connections):
            # Few tables, so that the sample can fill the largest batch.
            tables = self.data.table_names[:connections]
            days = self.data.days[: max(self.bench.scaled(_SWEPT_OBJECTS) // len(tables), 1)]
            job = {"batch": batch, "connections": connections, "tables": tables, "days": days}
            return self._model("ceiling", **job)

        rate(100, 3)  # Warms up the server.
        batch = max(_SWEPT_BATCHES, key=lambda each: rate(each, 4))
        return {"batch": batch, "connections": max(_SWEPT_CONNECTIONS, key=partial(rate, batch))}

    def _model(self, model, **job):
        self.bench.target.restore("before")
        job |= {"work": self.work, "target_port": self.target_port}
        with self.profiles[model].turn() as turn:
            turn.objects, rate = self.bench.run_model(model, self.data, **job)
        self._check(turn.objects)
        return rate

    def _check(self, events):
        """That many events have had their effect, and nothing else has changed."""
        found, before, after = self.bench.target.contents(), self._before, self._after
        assert_between(before & after, found, before | after)
        changed = len(before - found) if self.work == "drop" else len(found - before)
        assert changed == min(events, self.data.size), f"{events} events changed {changed}"
        assert events < self.size or found == after, "the target differs from the source"


def usual_data(bench):
    return bench.dataset(_TABLES, bench.scaled(1000))


def _compete(backlog, **contenders):
    backlog.profiles.clear()  # Of the turns that warmed up the target.
    rates = backlog.bench.in_turns(**contenders)
    for name, values in rates.items():
        show(_LABELS[name], values, "events/s")
        backlog.profiles[name].show()
    return lambda name, **bound: goal(
        f"hms-sync / {_LABELS[name]}", ratios(rates["ours"], rates[name]), **bound
    )


def _per_event_models(backlog):
    return {"one": partial(backlog.per_event, 1), "twenty": partial(backlog.per_event, 20)}


def _warmed_up(bench, data, work):
    """The sweep has the target's JVM compile the ceiling's calls. An untimed turn does ours."""
    backlog = Backlog(bench, data, work, services=bench.rounds + 1).build_up()
    backlog.ours()
    return backlog


def adds(bench):
    backlog = _warmed_up(bench, usual_data(bench), "add")
    models = _per_event_models(backlog)
    # As many tables as the sweep tries connections. A smaller catalog only favours the ceiling.
    ceiling = backlog.ceiling(tables=backlog.data.table_names[: max(_SWEPT_CONNECTIONS)])
    against = _compete(backlog, ours=backlog.ours, ceiling=ceiling, **models)
    against("one", at_least=10)
    against("ceiling", at_least=0.85)


def far(bench):
    port = bench.exits.enter_context(slow_link(bench.target.port, 0.060))
    backlog = Backlog(bench, usual_data(bench), "add", target_port=port).build_up()
    ours = partial(backlog.ours, bench.longest_turn)
    against = _compete(backlog, ours=ours, **_per_event_models(backlog))
    against("one", at_least=50)
    against("twenty", at_least=1)


def _against_ceiling(bench, data, work):
    backlog = _warmed_up(bench, data, work)
    _compete(backlog, ours=backlog.ours, ceiling=backlog.ceiling())("ceiling", at_least=0.85)


def hot(bench):
    _against_ceiling(bench, bench.dataset(1, bench.scaled(5000)), "add")


def drops(bench):
    _against_ceiling(bench, bench.dataset(_TABLES, bench.scaled(250)), "drop")


def alters(bench):
    backlog = Backlog(bench, bench.dataset(_TABLES, 5), "alter", bench.scaled(100)).build_up()
    _compete(backlog, ours=backlog.ours, one=partial(backlog.per_event, 1))("one", at_least=50)
