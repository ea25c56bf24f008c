"""The two hosts on which the tests of clusters run."""

import subprocess
import sys

import pytest

from support.hosts import two_hosts

LISTEN = """
import socket
with socket.create_server((socket.gethostname(), 5000)) as server:
    print("listening", flush=True)
    print(server.accept()[1][0])
"""


def python(code):
    return [sys.executable, "-c", code]


def test_the_hosts_reach_each_other_by_name():
    with two_hosts() as (first, second):
        server = second.popen(python(LISTEN), stdout=subprocess.PIPE, text=True)
        assert server.stdout.readline() == "listening\n"
        first.run(python(f"import socket; socket.create_connection(({second.name!r}, 5000))"))
        assert server.stdout.readline().strip() == first.address
        assert first.sent_elsewhere() == second.sent_elsewhere() == []


def test_a_packet_for_any_other_address_is_reported():
    with two_hosts() as (first, second):
        spare = "192.0.2.3"
        second.run(["ip", "address", "add", spare, "dev", "lo"])  # so that even this packet is for a host of ours
        first.run(python(f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ({spare!r}, 5000))"))
        assert (first.sent_elsewhere(), second.sent_elsewhere()) == ([spare], [])


def test_a_command_has_its_folder_and_its_exit_status(tmp_path):
    with two_hosts() as (first, _):
        assert first.run(["pwd", "-P"], cwd=tmp_path).strip() == str(tmp_path)
        with pytest.raises(subprocess.CalledProcessError, match="status 3"):
            first.run(["sh", "-c", "exit 3"])


def test_a_daemon_ends_with_its_host():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as reader:
        with two_hosts() as (_, second):
            assert second.popen(["setsid", "--fork", "sleep", "120"], stdout=reader.stdin).wait() == 0
        reader.stdin.close()
        assert reader.wait(timeout=60) == 0  # it reads until the daemon's end of the pipe is closed too
