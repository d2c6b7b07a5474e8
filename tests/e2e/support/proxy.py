"""A TCP proxy on loopback that misbehaves on request."""

import socket
import threading
import time
from contextlib import suppress


class Proxy:
    """Forwards `port` to a loopback port. Faults hold for open and new connections until `heal`."""

    def __init__(self, port, upstream_port):
        self.port = port
        self.address = f"127.0.0.1:{port}"
        self.uri = f"thrift://{self.address}"
        self.cuts = 0
        self.held = 0
        self.most_connections = 0
        self.rewrite_reply = lambda data: data
        self._upstream_port = upstream_port
        self._lock = threading.Lock()
        self._sockets = set()
        self._listener = None
        self._flowing = threading.Event()
        self._released = threading.Event()
        self.heal()

    def heal(self):
        self._delay = (0, b"")
        self._cut = None
        self._to_hold = None
        self._released.set()
        self._flowing.set()
        if self._listener is None:
            self._listener = socket.create_server(("127.0.0.1", self.port))
            _in_background(self._accept, self._listener)

    def delay(self, seconds, to=b""):
        """Holds back each request that contains `to`."""
        self._delay = (seconds, to)

    def hang(self):
        """Accepts connections and passes nothing on."""
        self._flowing.clear()

    def hold_request(self, containing):
        """The server gets such requests only after `heal`. `held` counts them."""
        self._released.clear()
        self._to_hold = containing

    def cut_reply(self, to=b"", times=1, after_bytes=8):
        """The server gets each request that contains `to`, the client only its reply's start.

        Thrift requests contain their method's name. `cuts` counts the replies that were cut.
        """
        self._cut = (to, self.cuts + times, after_bytes)

    def disconnect(self):
        with self._lock:
            _shut(*self._sockets)

    def refuse(self):
        """Like a server that is down."""
        if self._listener is not None:
            _shut(self._listener)
            self._listener.close()
            self._listener = None
        self.disconnect()
        self._flowing.set()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                _in_background(self._serve, listener.accept()[0])

    def _serve(self, client):
        upstream = ("127.0.0.1", self._upstream_port)
        with suppress(OSError), client, socket.create_connection(upstream) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                if self._listener is None:  # Accepted just before `refuse`.
                    return
                self._sockets |= {client, server}
                self.most_connections = max(self.most_connections, len(self._sockets) // 2)
            reply_limit = []
            requests = _in_background(self._pass_requests, client, server, reply_limit)
            self._pass_replies(client, server, reply_limit)
            requests.join()
            with self._lock:
                self._sockets -= {client, server}

    def _pass_requests(self, client, server, reply_limit):
        with suppress(OSError):
            while data := client.recv(1 << 16):
                self._flowing.wait()
                seconds, to = self._delay
                if to in data:
                    time.sleep(seconds)
                if (to_hold := self._to_hold) and to_hold in data:
                    self.held += 1
                    self._released.wait()
                with self._lock:
                    to, last_cut, after_bytes = self._cut or (b"", 0, 0)
                    if self.cuts < last_cut and to in data and not reply_limit:
                        self.cuts += 1
                        reply_limit.append(after_bytes)
                server.sendall(data)
        _shut(client, server)

    def _pass_replies(self, client, server, reply_limit):
        with suppress(OSError):
            while data := server.recv(1 << 16):
                self._flowing.wait()
                if reply_limit:
                    client.sendall(data[: reply_limit[0]])
                    break
                client.sendall(self.rewrite_reply(data))
        _shut(client, server)


def _in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _shut(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
