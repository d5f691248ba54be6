"""Replays searches on a recording of `tuning_record.py`, and counts the trials that they need.

    python perf/tuning_search.py [--seeds 100]         ours, and random search
    python perf/tuning_search.py --peers [--seeds 20]  Kernel Tuner's strategies and Optuna's TPE
    python perf/tuning_search.py --overhead            the search's own time, up to 5,000 trials

A search arrives when it has tried a tiling within 2% of the best time. The peers are not among the
project's dependencies: pip install kernel_tuner optuna.
"""

import argparse
import csv
import json
import math
import random
import statistics
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import uwgpu
from tuning_matmul import SPACE, is_valid, matmul_tilings
from uwgpu.tuning.search import Search, batch_size
from uwgpu.tuning.space import Space

RECORDING = Path(__file__).with_name("tuning_tilings_h200.csv")
NEAR = 1.02
MOST_PEER_TRIALS = 132
"""5% of the recording."""
STRATEGIES = [
    "basinhopping",
    "bayes_opt",
    "diff_evo",
    "dual_annealing",
    "firefly_algorithm",
    "genetic_algorithm",
    "greedy_ils",
    "greedy_mls",
    "minimize",
    "mls",
    "ordered_greedy_mls",
    "pso",
    "simulated_annealing",
]


def read_recording(file):
    """Microseconds by tiling."""
    _, *rows = csv.reader(file.read_text().splitlines())
    return {tuple(map(int, row[: len(SPACE)])): float(row[len(SPACE)]) for row in rows}


def ours(times, seed, from_default=True):
    """The tilings in the order in which the tuner tries them, in its own batches."""
    space = Space(matmul_tilings, {"n": 2048}, SPACE)
    search, speeds = Search(space, seed), {}
    batch = [space.find(matmul_tilings.defaults)] if from_default else search.propose({}, 1)
    while batch:
        for config in batch:
            tiling = tuple(map(int, space.settings(config).values()))
            speeds[config] = 1 / times[tiling]
            yield tiling
        batch = search.propose(speeds, batch_size(len(speeds)))


def at_random(times, seed):
    return random.Random(seed).sample(sorted(times), len(times))


def kernel_tuner_strategy(strategy, times, seed):
    """In Kernel Tuner's simulation mode, with the strategy's default options."""
    import kernel_tuner

    values = {name: list(map(int, values)) for name, values in SPACE.items()}
    cache = {
        ",".join(map(str, tiling)): dict(zip(SPACE, tiling, strict=True), time=micros / 1000)
        for tiling, micros in times.items()
    }
    head = {"device_name": "recording", "kernel_name": "matmul", "problem_size": 2048}
    head |= {"tune_params_keys": list(SPACE), "tune_params": values, "objective": "time"}
    random.seed(seed)
    np.random.seed(seed)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "cache.json")
        file.write_text(json.dumps(head | {"cache": cache}))
        results, _ = kernel_tuner.tune_kernel(
            "matmul",
            "__global__ void matmul() {}",
            2048,
            [],
            values,
            restrictions=_restriction,
            block_size_names=["across", "down"],
            cache=str(file),
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": MOST_PEER_TRIALS},
            quiet=True,
        )
    return [tuple(int(result[name]) for name in SPACE) for result in results]


def _restriction(*values):
    tiling = values[0].values() if len(values) == 1 else values
    return is_valid(*list(tiling)[:6])


def optuna_tpe(times, seed):
    """On ordered positions. An invalid or repeated tiling costs it no trial."""
    import optuna

    optuna.logging.disable_default_handler()
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    for _ in range(2 * MOST_PEER_TRIALS):
        trial = study.ask()
        tiling = tuple(int(v[trial.suggest_int(k, 0, len(v) - 1)]) for k, v in SPACE.items())
        study.tell(trial, times.get(tiling, max(times.values())))
        yield tiling


def trials_to_arrive(tilings, times):
    """The distinct valid tilings that it takes; infinity if the search ends first."""
    goal, tried = NEAR * min(times.values()), set()
    for tiling in tilings:
        if tiling in times:
            tried.add(tiling)
            if times[tiling] <= goal:
                return len(tried)
    return math.inf


def report(name, search, times, seeds):
    needed = sorted(trials_to_arrive(search(times, seed), times) for seed in seeds)
    allowed = len(times) // 20
    print(
        f"{name:34} median {statistics.median(needed):5.0f}   "
        f"9 in 10 by {needed[math.ceil(0.9 * len(needed)) - 1]:5.0f}   "
        f"within {allowed} trials: {sum(n <= allowed for n in needed)} of {len(needed)}",
        flush=True,
    )


def overhead(name, values, constraint, trials=5000):
    """CPU milliseconds a trial that the search itself takes, on a made-up smooth landscape."""
    axes = {axis: uwgpu.Count(1) for axis in values}
    benchmark = uwgpu.Benchmark(lambda: None, "made-up", "s", axes, constraint=constraint)
    space = Space(benchmark, {}, values)
    peak = [0.6 * len(each) for each in values.values()]
    search, speeds, marks = Search(space, 0), {}, {}
    start = time.process_time()
    while len(speeds) < trials:
        for config in search.propose(speeds, batch_size(len(speeds))):
            speeds[config] = 1 / (1 + math.dist(config, peak) / peak[0])
        marks[len(speeds)] = time.process_time() - start
    first, last = min(n for n in marks if n >= trials - 500), max(marks)
    print(
        f"{name}: {1e3 * marks[last] / last:.1f} ms a trial over {last:,}, "
        f"{1e3 * (marks[last] - marks[first]) / (last - first):.1f} ms over the last 500"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recording", type=Path, default=RECORDING)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--peers", nargs="*", metavar="STRATEGY", help="Default: all.")
    parser.add_argument("--overhead", action="store_true")
    given = parser.parse_args()
    times = read_recording(given.recording)
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    if given.overhead:
        overhead("10,000 points", dict.fromkeys("abcd", range(1, 11)), None)
        huge = dict.fromkeys("abcdefghi", range(1, 11))
        overhead("10^9 points", huge, lambda a, b, c, d: a * b <= 60 and c >= d)
    elif given.peers is not None:
        warnings.simplefilter("ignore")
        peers = {name: partial(kernel_tuner_strategy, name) for name in STRATEGIES}
        peers["optuna_tpe"] = optuna_tpe
        for name in given.peers or peers:
            report(name, peers[name], times, seeds)
    else:
        report("uwgpu tune", ours, times, seeds)
        report("the same, not from the default", partial(ours, from_default=False), times, seeds)
        report("random search", at_random, times, range(1000))


if __name__ == "__main__":
    main()
