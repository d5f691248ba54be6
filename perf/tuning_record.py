"""Times every valid tiling of `tuning_matmul.py`, for `tuning_search.py` to replay.

    python perf/tuning_record.py FILE.csv [--n 2048] [--seconds 230] [--workers 14]

Workers compile side by side, and take turns on the GPU. Each tiling's output is checked. Rows are
written as they come, and a second call with the same file measures only what is missing.
"""

import argparse
import csv
import itertools
import multiprocessing
import os
import random
import time
from pathlib import Path

from tuning_matmul import SPACE, matmul_tilings
from uwgpu import Options, UwgpuError
from uwgpu.backends.native.backend import open_native
from uwgpu.blocking import complete
from uwgpu.execution.verification import Verifier
from uwgpu.measurement.clock import BlockingClock
from uwgpu.measurement.device import MeasuringDevice

SAMPLES = 3
worker = {}


def start_worker(turn, n):
    options = Options()
    with turn:
        backend = complete(open_native(options))
        device = MeasuringDevice(backend, options, BlockingClock(), 2**30)
        complete(device.start())
    worker.update(turn=turn, n=n, device=device)


async def time_tiling(tiling):
    device = worker["device"]
    (program,) = device.programs(matmul_tilings, {"n": worker["n"], **tiling})
    await device.gpu.compile_ahead(call.kernel for call in program.calls.values())
    with worker["turn"]:
        async with device.loaded(program) as loaded:
            verifier = Verifier(loaded)
            await verifier.start()
            await device.timer.time(loaded, 1, timestamps=True)
            await verifier.judge(loaded, 1)
            if device.pacemaker:
                await device.pacemaker.keep_up(sampling=True)
            samples = []
            for _ in range(10 * SAMPLES):
                if seconds := (await device.timer.time(loaded, 1, timestamps=True)).seconds:
                    samples.append(seconds)
                if len(samples) == SAMPLES:
                    return samples
    raise UwgpuError("no timestamps could be believed", "timer")


def measure(tiling):
    """A row: the tiling, and its best and its first sample in µs, or why it has none."""
    try:
        samples = complete(time_tiling(tiling))
        outcome = [f"{min(samples) * 1e6:.1f}", f"{samples[0] * 1e6:.1f}"]
    except UwgpuError as error:
        outcome = [error.reason, ""]
    return [*map(int, tiling.values()), *outcome], worker["device"].platform.name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--n", type=int, default=2048)
    parser.add_argument("--seconds", type=float, default=230)
    parser.add_argument("--workers", type=int, default=max(min(os.cpu_count(), 16) - 2, 1))
    given = parser.parse_args()
    start = time.monotonic()
    if not given.file.exists():
        given.file.write_text(",".join([*SPACE, "best_us", "first_us"]) + "\n")
    _, *rows = csv.reader(given.file.read_text().splitlines())
    done = {tuple(map(int, row[: len(SPACE)])) for row in rows}
    every = (dict(zip(SPACE, values, strict=True)) for values in itertools.product(*SPACE.values()))
    missing = [t for t in every if matmul_tilings.allows(t) and tuple(t.values()) not in done]
    random.Random(0).shuffle(missing)  # So that a drift of the clock follows no axis.
    context = multiprocessing.get_context("spawn")
    pool = context.Pool(given.workers, start_worker, (context.Lock(), given.n))
    count, failed, name = 0, 0, "no device"
    with pool, given.file.open("a", buffering=1) as file:
        measured = pool.imap_unordered(measure, missing)
        while count < len(missing):
            try:
                row, name = measured.next(max(start + given.seconds - time.monotonic(), 0))
            except multiprocessing.TimeoutError:
                break
            print(*row, sep=",", file=file)
            count, failed = count + 1, failed + (not row[-1])
    seconds = time.monotonic() - start
    print(f"{name}: {count} of {len(missing)} tilings in {seconds:.0f} s; {failed} have no time")


if __name__ == "__main__":
    main()
