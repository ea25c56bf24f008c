"""Two hosts on this machine, made of Linux namespaces, which can reach each other and nothing else.

Each has its own address, host name, loopback, process ids and ``/dev/shm``. They share all other files, as the nodes
of a cluster share a disk. Making them needs no privileges.
"""

import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

_ADDRESSES = {"first": "192.0.2.1", "second": "192.0.2.2"}  # from a range that is reserved for examples
_INTERFACE = "eth0"
_NEW_USER = ["unshare", "--user", "--map-root-user"]
_NEW_HOST = ["unshare", "--net", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child"]
_INIT = Path(__file__).with_name("init_process.py")


class Host:
    """A host with a ``name``, which both hosts can resolve, and an ``address`` on its ``interface``."""

    def __init__(self, name, init):
        self.name, self.address, self.interface = name, _ADDRESSES[name], _INTERFACE
        self._init, self._started = init, []

    def popen(self, command, cwd=".", **options):
        """Start a command here, with the options of `subprocess.Popen`.

        The process returned is a wrapper, which has the command's streams and exit status. A signal that ends the
        wrapper kills the command with SIGKILL.
        """
        pids = f"--pid=/proc/{self._init.pid}/ns/pid_for_children"
        enter = _entering(self, "--net", "--uts", "--ipc", "--mount", pids)
        launch = ["setpriv", "--pdeathsig=KILL", "env", f"--chdir={Path(cwd).absolute()}"]
        self._started.append(process := subprocess.Popen([*enter, *launch, *map(str, command)], **options))
        return process

    def run(self, command, timeout=60, **options):
        """Run a command here, and return what it prints. Raise if it fails."""
        process = self.popen(command, stdout=subprocess.PIPE, text=True, **options)
        printed, _ = process.communicate(timeout=timeout)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, printed)
        return printed

    def sent_elsewhere(self):
        """The IPv4 addresses, other than the two hosts' and loopback, that this host has tried to send to.

        No such packet leaves the host. There is no IPv6 except on loopback.
        """
        print(file=self._init.stdin, flush=True)
        answer = self._init.stdout.readline()
        assert answer, f"the host {self.name} has stopped"
        return answer.split()

    def _stop(self):
        self._init.communicate(timeout=60)  # the kernel then kills every process of the host
        for process in self._started:
            with process:
                process.kill()


@contextmanager
def two_hosts():
    """Yield two `Host`, and then end all that runs on them. Skip the test if this machine cannot make them."""
    _skip_without_namespaces()
    with ExitStack() as stack:
        first = _start("first", _NEW_USER, stack)
        second = _start("second", _entering(first), stack)
        cable = f"ip link add name {_INTERFACE} type veth peer name {_INTERFACE} netns {second._init.pid}"
        subprocess.run([*_entering(first, "--net"), *cable.split()], check=True)
        for host, other in [(first, second), (second, first)]:
            host.run(["ip", "address", "add", f"{host.address}/32", "dev", _INTERFACE])
            host.run(["ip", "link", "set", _INTERFACE, "up"])
            host.run(["ip", "route", "add", other.address, "dev", _INTERFACE])
        yield first, second


def _skip_without_namespaces():
    if missing := [tool for tool in ("unshare", "nsenter", "setpriv", "ip") if not shutil.which(tool)]:
        pytest.skip(f"two hosts need Linux with util-linux and iproute2, and this machine lacks {', '.join(missing)}")
    trial = subprocess.run([*_NEW_USER, *_NEW_HOST, "ip", "link", "add", "type", "veth"], capture_output=True)
    if trial.returncode:
        pytest.skip(f"this machine cannot make network namespaces joined by veth: {trial.stderr.decode().strip()}")


def _entering(host, *namespaces):
    return ["nsenter", f"--target={host._init.pid}", "--user", "--preserve-credentials", *namespaces]


def _start(name, as_root, stack):
    names = "".join(f"{address} {each}\n" for each, address in _ADDRESSES.items())
    command = [*as_root, *_NEW_HOST, sys.executable, "-I", _INIT, name, names]
    init = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    host = Host(name, init)
    stack.callback(host._stop)
    assert init.stdout.readline() == "ready\n", f"the host {name} did not start"
    return host
