"""Which program the processor's time goes to, on a machine that they all share."""

import os
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from .processes import cpu_seconds
from .report import show

_SERVERS = ("target", "source", "postgres", "kafka")


def _seconds_with_children(pid):
    """Postgres has a process for each connection, and inherits the time of those that end."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(FileNotFoundError, ProcessLookupError):
            seconds += _seconds_with_children(child)
    return seconds


class Profile:
    """Microseconds for each object, by program, over several turns of one contender."""

    def __init__(self, stack_directory):
        self._directory = stack_directory
        self._turns = defaultdict(list)

    def _seconds(self, service):
        pids = {it: (self._directory / f"{it}.pid").read_text().split()[0] for it in _SERVERS}
        seconds = {name: _seconds_with_children(pid) for name, pid in pids.items()}
        if service and service.is_running():
            seconds["hms-sync"] = cpu_seconds(service.process)
        return seconds

    @contextmanager
    def turn(self, service=None):
        """The block sets `objects`, on what it is given, to how many it has dealt with."""
        before, turn = self._seconds(service), SimpleNamespace()
        yield turn
        for name, seconds in self._seconds(service).items():
            self._turns[name].append((seconds - before.get(name, 0)) * 1e6 / turn.objects)

    def show(self):
        for name, values in self._turns.items():
            show(f"  processor time of {name}", values, "µs each")
