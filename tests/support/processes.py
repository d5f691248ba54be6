"""Watches the processes that a test has caused."""

import subprocess
import time


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def children_of(pid):
    listing = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout
    return [int(child) for child in listing.split()]
