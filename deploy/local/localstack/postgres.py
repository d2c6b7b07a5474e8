"""One Postgres cluster, for the metastores and the service."""

import os
import pwd
import shutil
import signal
from collections.abc import Sequence
from pathlib import Path

from .console import StackError
from .processes import Command
from .server import Server
from .state import State

USER = "hms"

_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "400",
    "dynamic_shared_memory_type": "mmap",  # So that a kill leaves nothing in /dev/shm.
}


class Postgres(Server):
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, state: State) -> None:
        super().__init__(state, "postgres")

    def url(self, database: str) -> str:
        return f"postgresql://{USER}@{self.state.address(self.name)}/{database}"

    def abandon(self) -> None:
        """Stops without the last checkpoint, which takes long after heavy writing."""
        self.stop_signal = signal.SIGQUIT
        self.stop()

    def prepare(self) -> Command:
        postgres = _program("postgres")
        # Postgres refuses to run as root.
        account = pwd.getpwnam("postgres") if os.geteuid() == 0 else None
        if account:
            os.chown(self.directory, account.pw_uid, account.pw_gid)
        data = self.directory / "data"
        if not data.exists():
            self._initialize(data, account)
        # After a kill this names a pid that may be unreaped or reused, and would block the start.
        (data / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--{key}={value}" for key, value in _SETTINGS.items()]
        return Command([postgres, "-D", data, f"--port={self.port}", *settings], account=account)

    def answers(self) -> bool:
        try:
            self._query("SELECT 1")
        except StackError:
            return False
        return True

    def ensure_database(self, name: str, scripts: Sequence[Path] = ()) -> None:
        """The database gets its name only once all scripts have run."""
        if name in self._query("SELECT datname FROM pg_database").split():
            return
        draft = f"unfinished_{name}"
        self.drop_database(draft)
        self._query(f"CREATE DATABASE {draft}")
        if scripts:
            self._psql(draft, "--single-transaction", *(f"--file={path}" for path in scripts))
        self._query(f"ALTER DATABASE {draft} RENAME TO {name}")

    def drop_database(self, name: str) -> None:
        self._query(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def _initialize(self, data: Path, account: pwd.struct_passwd | None) -> None:
        draft = self.directory / "unfinished"
        shutil.rmtree(draft, ignore_errors=True)
        options = [f"--username={USER}", "--auth=trust", "--locale=C.UTF-8", "--no-sync"]
        Command([_program("initdb"), *options, draft], account=account).run(self.directory)
        draft.rename(data)

    def _query(self, statement: str) -> str:
        return self._psql("postgres", f"--command={statement}")

    def _psql(self, database: str, *arguments: str) -> str:
        options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
        url = f"{self.url(database)}?connect_timeout=5"
        return Command([_program("psql"), *options, *arguments, url]).run(self.directory)


def _program(name: str) -> Path:
    """From the newest installed server. Debian keeps these off the PATH."""
    servers = Path("/usr/lib/postgresql").glob("*/bin/postgres")
    newest = max(servers, key=lambda path: float(path.parents[1].name), default=None)
    if newest is None:
        raise StackError("no Postgres server found; install the package postgresql")
    return newest.with_name(name)
