"""A real server process, and made-up runs to send to it."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import requests

import uwgpu
from uwgpu_api_types import SCHEMA_VERSION

COMMAND = [sys.executable, "-c", "from uwgpu_web_server.command import main; main()"]
ADMIN_TOKEN = "an-admin-token-for-tests"
UNLIMITED = ("--rate-limit", "off", "--read-rate-limit", "off")


def environment(**more):
    """This process's, without settings that the person who runs the tests may have."""
    kept = ("UWGPU_CACHE", "UWGPU_WEB_BUILD", "UWGPU_PYODIDE")
    own = {k: v for k, v in os.environ.items() if not k.startswith("UWGPU_") or k in kept}
    return own | {"UWGPU_DOWNLOAD": "0"} | more


def server_command(*arguments, **env):
    """Runs `uwgpu-server` to its end."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(**env),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


class Server:
    """`uwgpu-server serve` on a free port. It makes the web build only if given `--download`."""

    def __init__(self, db, *options, **env):
        self.db, self._log = db, db.with_name(f"{uuid4().hex}.log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "serve", "--port", "0", "--db", str(db), *map(str, options)],
                env=environment(**env),
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )
        self.session = requests.Session()
        self.session.trust_env = False
        self.await_start()

    def await_start(self):
        for line in self.process.stdout:
            if found := re.match(r"Serving on (\S+:(\d+))", line):
                self.url, self.port = found[1], int(found[2])
                return
        raise AssertionError(f"the server did not start: {self.log}")

    @property
    def log(self):
        return self._log.read_text()

    @property
    def peak_bytes(self):
        """The most memory that the process has had resident, on Linux."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024

    def get(self, path, **options):
        return self.session.get(self.url + path, **options)

    def share(self, run, **headers):
        """Posts a run, as a dict or a model."""
        body = run if isinstance(run, dict) else run.model_dump(mode="json")
        return self.session.post(f"{self.url}/api/v1/runs", json=body, headers=headers)

    def stop(self, how=signal.SIGTERM):
        self.session.close()
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            self.stop()


def make_result(value=100e9, benchmark="buffer-to-buffer", params=None, **fields):
    """A result with this value, by default at the benchmark's default point and 1 GiB."""
    known = uwgpu.benchmarks().get(benchmark)
    unit = fields.get("unit") or (known.unit if known else "B/s")
    params = (known.defaults if known else {}) | (params or {})
    automatic = [n for n, axis in known.axes.items() if axis.auto] if known else []
    result = {
        "benchmark": benchmark,
        "version": known.version if known else 1,
        "params": params,
        "status": "skipped",
        "unit": unit,
    }
    if value is not None:
        # A sample of a whole second makes the value exact.
        amount, seconds = (1, value) if unit == "s" else (value, 1)
        result |= {
            "status": "ok",
            "resolved": {n: known.axes[n].auto.limit for n in automatic if params[n] == "auto"},
            "amount": amount,
            "samples": [seconds * 1.01, seconds, seconds * 1.02],
            "timer": "gpu",
        }
    return result | fields


def make_run(*results, **platform):
    """A run as a dict, from a discrete card unless `platform` says otherwise."""
    card = {
        "host": "native",
        "device": "Card A",
        "vendor": "nvidia",
        "backend": "Vulkan",
        "adapter_type": "discrete",
        "os": "Linux",
    }
    return {
        "schema_version": SCHEMA_VERSION,
        "id": str(uuid4()),
        "created_at": datetime.now(UTC).isoformat(),
        "platform": card | platform,
        "results": list(results) or [make_result()],
    }


def sweep(values, benchmark="buffer-to-buffer", **params):
    """A result for each workgroup size and its value. One whose value is None is skipped."""
    return [make_result(v, benchmark, {"workgroup": w, **params}) for w, v in values.items()]
