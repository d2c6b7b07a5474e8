"""hms-sync as a process that belongs to one test."""

import json
import os
import re
import signal
import subprocess
import uuid
from contextlib import ExitStack, suppress

import requests
import tomli_w

from . import leases
from .kafka import Kafka
from .postgres import sql, with_database
from .waiting import eventually

REGIONS = {"west": "us-west-2", "east": "us-east-1"}

_LOG_LINES_SHOWN = 60


def run_cli(binary, *arguments, expect=0, env=None, **options):
    """Returns the finished process. `expect` is its exit status, or None for any."""
    __tracebackhide__ = True
    result = subprocess.run(
        [binary, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        check=False,
        # `mirror` leaves its archive in the working directory.
        **{"timeout": 120, "cwd": os.path.dirname(binary)} | options,
    )
    assert expect in (None, result.returncode), f"{result.stdout}\n{result.stderr}"
    return result


class Service:
    """`settings` is the settings file as a dict, and is written out at each start."""

    def __init__(self, binary, directory, settings, port, kafka):
        self.binary = binary
        self.settings = _merged(settings, {"api": {"listen": f"127.0.0.1:{port}"}})
        self.settings_file = directory / f"service-{port}.toml"
        self.log_file = directory / f"service-{port}.log"
        self.database_url = settings["postgres"]["url"]
        self.kafka = kafka
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.env = {}
        self.roles = None
        self.arguments = []
        self.process = None
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["Connection"] = "close"

    # The process

    def write_settings(self):
        self.settings_file.write_text(tomli_w.dumps(self.settings))
        return self.settings_file

    def start(self, wait=True):
        assert not self.is_running()
        command = [self.binary, "run", "--config", self.write_settings(), *self.arguments]
        if self.roles:
            command += ["--roles", self.roles]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | self.env
            )
        if wait:
            self.wait_until_ready()
        return self

    def wait_until_ready(self):
        eventually(lambda: self.is_ready() and not self._awaits_new_topic(), interval=0.05)

    def _awaits_new_topic(self):
        """A capture whose first step failed is ready, but has yet to take its place in the log."""
        latest = dict(re.findall(r"(capture:\S+) (runs here|has resumed|.*Not leader)", self.log()))
        return any(line.endswith("Not leader") for line in latest.values())

    def is_ready(self):
        if not self.is_running():
            raise RuntimeError(f"hms-sync exited with {self.process.returncode}")
        with suppress(requests.ConnectionError):
            return self.request("GET", "/readyz").status_code == 200
        return False

    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def stop(self):
        self.process.terminate()
        self.thaw()
        assert self.process.wait(30) == 0

    def kill(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    def stop_mending(self):
        """From now on, what others write to copies is named and left as it is."""
        self.settings["sync"]["drift_repair"] = "off"
        self.restart()

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def log(self):
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def report(self):
        """What to show when a test fails."""
        lines = [f"{self.log_file} ends:", *self.log().splitlines()[-_LOG_LINES_SHOWN:]]
        with suppress(requests.RequestException):
            lines.append(self.request("GET", "/v1/status", timeout=3).text[:4000])
        return "\n".join(lines)

    # REST

    def request(self, method, path, **options):
        """Returns the `requests` response, whatever its status."""
        return self.http.request(method, self.url + path, **{"timeout": 90} | options)

    def get(self, path, **parameters):
        return _body(self.request("GET", path, params=parameters))

    def post(self, path, body=None):
        return _body(self.request("POST", path, json=body))

    def put(self, path, body):
        return _body(self.request("PUT", path, json=body))

    def delete(self, path):
        return _body(self.request("DELETE", path))

    def status(self):
        return self.get("/v1/status")

    def route(self, source="west", target="east"):
        """That route's part of the status."""
        routes = self.status()["routes"]
        found = [each for each in routes if (each["source"], each["target"]) == (source, target)]
        assert found, routes
        return found[0]

    def events(self, **filters):
        """From every page, oldest first."""
        events = []
        while True:
            page = self.get("/v1/events", **filters)
            events += page["events"]
            if not page["next"]:
                return events[::-1]
            filters["cursor"] = page["next"]

    def tables(self, glob="*.*", **filters):
        """Each table's row by its name, such as "orders"; a database's is under None."""
        rows = self.get("/v1/tables", table=glob, limit=1000, **filters)["tables"]
        return {row["table_name"]: row for row in rows}

    def reaches(self, table, state, timeout=60, **filters):
        """Waits until the table is in that state, and returns its row."""
        __tracebackhide__ = True

        def row():
            rows = list(self.tables(table, **filters).values())
            assert [each["state"] for each in rows] == [state], rows
            return rows[0]

        return eventually(row, timeout)

    def notices_write(self, table):
        """Waits until the target's log has been read as far as a write to that copy, and each table
        that it names has been compared."""
        self.reaches(table, "drifted")
        rechecks = " UNION ALL ".join(
            f"SELECT 1 FROM {work} WHERE purpose = 'recheck'"
            for work in ("resync_requests", "pending")
        )
        eventually(lambda: not self.sql(rechecks))

    def ask(self, table, target="east", **options):
        """The answer of one call to /v1/wait."""
        return self.get("/v1/wait", target=target, table=table, **options)

    def add_rule(self, tables, source="west", target="east", **record):
        """`tables` is one glob or a whole `filteredTables`. Returns the record, with its id."""
        entries = {tables: {}} if isinstance(tables, str) else tables
        route = {"sourceRegion": source, "targetRegion": target}
        return self.post("/v1/configs", route | {"filteredTables": entries} | record)

    def wait(self, table, target="east", timeout=60):
        """Returns once /v1/wait says that the table, or glob, is in sync."""
        __tracebackhide__ = True

        def in_sync():
            answer = self.get("/v1/wait", target=target, table=table, timeout=min(timeout, 10))
            assert answer["in_sync"], answer
            return True

        eventually(in_sync, timeout)

    def settle(self, source="west", target="east"):
        """Returns once the route is in sync. Unlike `wait`, it needs no table to exist."""
        __tracebackhide__ = True

        def in_sync():
            route = self.route(source, target)
            assert route["state"] == "in_sync", route
            return True

        eventually(in_sync)

    def resync(self, table="*.*", target="east", **options):
        return self.post("/v1/resync", {"target": target, "table": table} | options)

    def finished_job(self, started):
        """Waits for the job that `resync` returned."""
        path = f"/v1/resync/{started['id']}"
        eventually(lambda: self.get(path)["finished"])
        return self.get(path)

    # Other ways in

    def cli(self, *arguments, **options):
        """Runs a command of the binary against this service. See `run_cli`."""
        __tracebackhide__ = True
        env = {"HMS_SYNC_API_URL": self.url} | options.pop("env", {})
        return run_cli(self.binary, *arguments, env=env, **options)

    def cli_json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def sql(self, statement, *parameters):
        return sql(self.database_url, statement, *parameters)

    def topic(self, side, metastore):
        """`side` is "source" or "target"."""
        return f"{self.settings['kafka']['topic_prefix']}.{side}.{metastore}"


class Services:
    """Makes services, and removes all trace of them when closed."""

    def __init__(self, binary, directory, stack_env, default_metastores):
        self.made = []
        self._binary = binary
        self._directory = directory
        self._stack_env = stack_env
        self._kafka = Kafka(stack_env["KAFKA_BROKERS"])
        self._default_metastores = default_metastores
        self._cleanup = ExitStack()

    def __call__(self, settings=None, *, start=True, env=None, roles=None, **metastores):
        name = f"test_{uuid.uuid4().hex[:12]}"
        server = self._stack_env["DATABASE_URL"]
        sql(server, f"CREATE DATABASE {name}")
        self._cleanup.callback(sql, server, f"DROP DATABASE {name} WITH (FORCE)")
        self._cleanup.callback(lambda: self._kafka.delete(self._kafka.topics(name)))
        defaults = {
            "postgres": {"url": with_database(server, name)},
            "kafka": {"brokers": self._kafka.brokers, "topic_prefix": name},
            "sync": {"poll_interval": "100ms"},
            "metastore": [
                _metastore_entry(identifier, metastore)
                for identifier, metastore in (self._default_metastores | metastores).items()
                if metastore is not None
            ],
        }
        return self._make(_merged(defaults, settings or {}), start, env, roles)

    def beside(self, other, settings=None, *, start=True, env=None, roles=None):
        """One more process on the same database and topics."""
        return self._make(_merged(other.settings, settings or {}), start, env, roles)

    def close(self):
        crashed = [each for each in self.made if each.process and _crashed(each.process.poll())]
        self._cleanup.close()
        assert not crashed, f"hms-sync crashed: {crashed[0].report()}"

    def _make(self, settings, start, env, roles):
        port = self._cleanup.enter_context(leases.free_port())
        service = Service(self._binary, self._directory, settings, port, self._kafka)
        service.env, service.roles = env or {}, roles
        self.made.append(service)
        self._cleanup.callback(service.kill)
        return service.start(wait=not roles or "api" in roles) if start else service


def _crashed(exit_status):
    return exit_status in (-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGPIPE)


def _metastore_entry(identifier, metastore):
    region = REGIONS.get(identifier, f"region-{identifier}")
    entry = {"id": identifier, "region": region, "cluster_type": "Apache"}
    return entry | (metastore if isinstance(metastore, dict) else {"uris": [metastore.uri]})


def _merged(base, changes):
    """A deep copy of `base` with `changes` laid over it."""
    merged = json.loads(json.dumps(base))
    for key, value in changes.items():
        merged[key] = _merged(merged.get(key, {}), value) if isinstance(value, dict) else value
    return merged


def _body(response):
    __tracebackhide__ = True
    assert response.ok, f"{response.request.method} {response.url}: {response.text}"
    return response.json() if response.content else None
