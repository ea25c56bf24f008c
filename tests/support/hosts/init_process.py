"""Process 1 of a host. It sets the host up, and ends when its input does, so no host outlives its test.

It answers each line of input with the addresses of the packets that have taken the default route.
"""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_EVERY_PROTOCOL = 3  # ETH_P_ALL
_DESTINATION = slice(16, 20)  # in an IPv4 header


def _run(command):
    subprocess.run(command.split(), check=True)


def _set_up_names(name, names):
    """Resolve names from a file alone, so that no lookup goes to the machine's name server."""
    socket.sethostname(name)
    _run("mount -t tmpfs tmpfs /dev/shm")
    files = {"hosts": f"127.0.0.1 localhost\n{names}", "nsswitch.conf": "hosts: files\n", "resolv.conf": ""}
    for file, text in files.items():
        if Path("/etc", file).exists():
            Path("/dev/shm", file).write_text(text)
            _run(f"mount --bind /dev/shm/{file} /etc/{file}")


def _open_sink():
    """Lead the default route into a dead end, and return a socket that sees what goes there."""
    with suppress(FileNotFoundError):  # a kernel without IPv6
        Path("/proc/sys/net/ipv6/conf/default/disable_ipv6").write_text("1")
    _run("ip link set lo up")
    _run("ip link add name sink type veth peer name sink-end")  # some kernels have no dummy interfaces
    _run("ip link set sink-end up")
    _run("ip link set sink arp off up")
    _run("ip route add default dev sink")
    sink = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
    sink.bind(("sink", _EVERY_PROTOCOL))
    sink.setblocking(False)
    return sink


def main():
    if os.getpid() != 1:
        sys.exit("only `two_hosts` may run this, since it changes the network and the mounts that it finds")
    _set_up_names(*sys.argv[1:])
    sink, destinations = _open_sink(), set()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # reaps the host's orphans
    print("ready", flush=True)
    for _ in sys.stdin:
        with suppress(BlockingIOError):
            while True:
                destinations.add(socket.inet_ntoa(sink.recv(64)[_DESTINATION]))
        print(*sorted(destinations), flush=True)


if __name__ == "__main__":
    main()
