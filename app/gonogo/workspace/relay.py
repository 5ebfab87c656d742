"""Carries chosen loopback ports across the edge of a network namespace.

Usage: python -I -S relay.py CHANNEL LISTEN_PORTS DIAL_PORTS PROGRAM...

One relay runs on each side, and then becomes PROGRAM. The outer one has "new" for CHANNEL and
leaves the other end of a socket pair in $GONOGO_RELAY; the inner one has "inherited". Each passes
the connections that it accepts to the other, which dials only the ports on its own list.
"""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress


def _spawn(work: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _dial(client: socket.socket, port: int) -> None:
    with client:
        for host in ("127.0.0.1", "::1"):
            with suppress(OSError), socket.create_connection((host, port)) as server:
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                replies = _spawn(_pump, server, client)
                _pump(client, server)
                replies.join()
                return


def _accept(listener: socket.socket, channel: socket.socket) -> None:
    port = b"%d" % listener.getsockname()[1]
    while True:
        with suppress(ConnectionAbortedError), listener.accept()[0] as client:
            socket.send_fds(channel, [port], [client.fileno()])


def _listen(port: str) -> list[socket.socket]:
    try:
        listeners = [socket.create_server(("127.0.0.1", int(port)))]
    except OSError as error:
        sys.exit(f"The sandbox could not relay port {port}: {error.strerror}")
    with suppress(OSError):
        listeners.append(socket.create_server(("::1", int(port)), family=socket.AF_INET6))
    return listeners


def _main(side: str, listen: list[str], dial: list[str], argv: list[str]) -> None:
    if side == "new":
        channel, far_end = socket.socketpair(type=socket.SOCK_DGRAM)
        far_end.set_inheritable(True)
        os.environ["GONOGO_RELAY"] = str(far_end.fileno())
    else:
        channel = socket.socket(fileno=int(os.environ.pop("GONOGO_RELAY")))
        channel.set_inheritable(False)
    listeners = [listener for port in listen for listener in _listen(port)]
    if child := os.fork():
        os.waitpid(child, 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvp(argv[0], argv)
    # Forked twice, so that the program finds no child that it did not start.
    if os.fork():
        os._exit(0)
    for listener in listeners:
        _spawn(_accept, listener, channel)
    while True:
        port, descriptors, _, _ = socket.recv_fds(channel, 16, 1)
        for descriptor in descriptors:
            if port in map(str.encode, dial):
                _spawn(_dial, socket.socket(fileno=descriptor), int(port))
            else:
                os.close(descriptor)


if __name__ == "__main__":
    _main(sys.argv[1], sys.argv[2].split(), sys.argv[3].split(), sys.argv[4:])
