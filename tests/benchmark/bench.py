"""What the cases share: the stack, the programs, and the data that has been made so far."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg2

from support import CHECKOUT, leases
from support.hive import Hive
from support.service import Services
from support.stack import Stack, listens
from support.waiting import eventually

from .metastores import DATABASE, QUIET, Metastore, days, table_names
from .processor_time import Profile
from .released import released_binary

SAMPLE_SECONDS = 30

_PROGRAMS = ("hms-sync", "tests/call_models", "tests/instant_metastore")
# The timed run is over at the first look after its last event, so this counts against hms-sync.
_LOOK_EVERY = 0.02
_STALLED_AFTER = 120


@dataclass
class Dataset:
    """Tables on the source, saved both before and after they got their partitions."""

    name: str
    tables: list
    days: list
    samples: list

    @property
    def table_names(self):
        return [table.tableName for table in self.tables]

    @property
    def size(self):
        return len(self.tables) * len(self.days)


class Bench(ExitStack):
    """A stack that is up already is used as it is, and left running."""

    def __init__(self, hive, rounds, scale, whole=False):
        super().__init__()
        self.hive, self.rounds, self.scale, self.whole = hive, rounds, scale, whole
        self._datasets = {}

    def __enter__(self):
        with ExitStack() as exits:
            self.directory = Path(exits.enter_context(tempfile.TemporaryDirectory()))
            self._build()
            stack = Stack(f"benchmark-{self.hive.replace('.', '')}")
            if not stack.is_up():
                exits.callback(stack.run, "down")
                stack.run("up", "--no-service", "--source", self.hive, "--target", self.hive)
            self._stack, self._target_logs = stack, None
            # A target needs no listener, and Hive 2.3's fails under concurrent writers.
            self.restart_target(logs=False)
            self._env = stack.env()
            self.stack_directory = Path(self._env["STACK_DIR"])
            self.source = Metastore(self._env, "SOURCE", self.hive)
            self.target = Metastore(self._env, "TARGET", self.hive)
            self.push(exits.pop_all())
        return self

    def restart_target(self, logs):
        if logs == self._target_logs:
            return
        self._target_logs = logs
        without = [] if logs else ["--set=hive.metastore.transactional.event.listeners="]
        self._stack.run("kill", "target")
        self._stack.run("start", "target", *without)

    def _build(self):
        build = Path(os.environ.get("HMS_SYNC_BUILD") or CHECKOUT / "build")
        targets = [Path(each).name for each in _PROGRAMS]
        subprocess.run(["ninja", "-C", build, *targets], stdout=sys.stderr, check=True)
        for each in _PROGRAMS:
            shutil.copy(build / each, self.directory)

    @contextmanager
    def case(self):
        """Gives `services` and `exits`, which last as long as the case."""
        ends = {"west": self.source, "east": self.target}
        self.services = Services(self.directory / "hms-sync", self.directory, self._env, ends)
        with ExitStack() as self.exits, closing(self.services):
            try:
                yield
            except Exception:
                for service in filter(lambda each: each.is_running(), self.services.made):
                    print(service.report(), file=sys.stderr)
                raise

    def released_service(self, **options):
        """As `services`, with the last release's binary."""
        service = self.services(start=False, **options)
        service.binary = released_binary()
        return service.start()

    def profile(self):
        return Profile(self.stack_directory)

    def scaled(self, count):
        return max(round(count * self.scale), 1)

    @property
    def longest_turn(self):
        """After this many seconds, a long turn of hms-sync is judged by what it has done."""
        return math.inf if self.whole else SAMPLE_SECONDS

    def in_turns(self, **contenders):
        """Calls each once in each round, and returns their results by name."""
        rounds = [[run() for run in contenders.values()] for _ in range(self.rounds)]
        return dict(zip(contenders, map(list, zip(*rounds, strict=True)), strict=True))

    def dataset(self, table_count, day_count):
        name = f"data_{table_count}_{day_count}"
        if name not in self._datasets:
            self.source.restore("new")
            self.source.create_tables(QUIET[0], [QUIET[1]])
            tables = self.source.create_tables(DATABASE, table_names(table_count))
            samples = [self.source.sample_events(table) for table in tables[:20]]
            self.source.save(f"{name}_empty")
            if not self.source.has_saved(f"{name}_full"):
                self.source.fill(tables, day_count)
                self.source.save(f"{name}_full")
            self._datasets[name] = Dataset(name, tables, days(day_count), samples)
        return self._datasets[name]

    def run_model(self, model, data, **job):
        """Returns how many objects it wrote, and how many in a second. See call_models.cc."""
        ends = {"source_port": self.source.port, "target_port": self.target.port}
        work = {"model": model, "database": DATABASE, "tables": data.table_names, "days": data.days}
        output = subprocess.check_output(
            self.directory / "call_models", input=json.dumps(ends | work | job), text=True
        )
        result = json.loads(output)
        return result["done"], result["done"] / result["seconds"]

    @contextmanager
    def instant_metastore(self):
        with leases.free_port() as port:
            server = subprocess.Popen([self.directory / "instant_metastore", str(port)])
            try:
                eventually(lambda: listens(f"//127.0.0.1:{port}"), interval=0.01)
                yield Hive(f"thrift://127.0.0.1:{port}")
            finally:
                server.kill()
                server.wait()


@contextmanager
def watching(database_url):
    """Gives a function that runs a query on one open connection, and returns its first column."""
    with closing(psycopg2.connect(database_url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()

        def ask(statement, *parameters):
            cursor.execute(statement, parameters)
            return [row[0] for row in cursor]

        yield ask


_APPLIED = "SELECT coalesce(sum(total), 0) FROM outcome_counts WHERE status = 'Success'"


def applied(service):
    """How many events have been recorded as written to the target."""
    return int(service.sql(_APPLIED)[0]["coalesce"])


def await_count(service, count, query=_APPLIED, pause=_LOOK_EVERY, deadline=math.inf):
    """Returns whether it was reached by the deadline."""
    with watching(service.database_url) as ask:
        reached, moved_at = -1, time.monotonic()
        while (now := ask(query)[0]) < count:
            if time.monotonic() > deadline:
                return False
            if now > reached:
                reached, moved_at = now, time.monotonic()
            assert time.monotonic() < moved_at + _STALLED_AFTER, f"stalled at {now} of {count}"
            time.sleep(pause)
    return True
