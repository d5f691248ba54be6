"""The techniques of each comparison do the same job, which NumPy does from the device's inputs."""

import numpy as np
import pytest

import uwgpu
from support.device import iterate

same = np.testing.assert_array_equal


@pytest.fixture(scope="module")
def run(each_adapter):
    return lambda name, **params: iterate(each_adapter, name, "webgpu", **params)


def test_no_comparison_lengthens_the_default_suite():
    group = [b for b in uwgpu.benchmarks().values() if b.group == "techniques"]
    assert len(group) == 5
    assert all(b.curve and b.plots and not b.in_default_suite for b in group)


@pytest.mark.parametrize(("n", "fields"), [(1, 8), (1009, 3)])
def test_struct_layout(run, n, fields):
    done = run("struct-layout", layout="array-of-structs", n=n, fields=fields)
    same(done.after[0], done.before[0].reshape(n, 8)[:, :fields].sum(axis=1, dtype="u4"))
    done = run("struct-layout", layout="struct-of-arrays", n=n, fields=fields)
    same(done.after[0], done.before[0].reshape(8, n)[:fields].sum(axis=0, dtype="u4"))


@pytest.mark.parametrize("tile", ["direct", "shared", "padded"])
@pytest.mark.parametrize(("n", "radius"), [(1, 1), (33, 1), (70, 3)])
def test_stencil_tiles(run, tile, n, radius):
    done = run("stencil-tiles", tile=tile, n=n, radius=radius)
    padded = np.pad(done.before[0], radius, mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * 2)
    same(done.after[0], windows.sum(axis=(2, 3)))


@pytest.mark.parametrize("technique", ["thread", "workgroup", "atomic"])
@pytest.mark.parametrize(("n", "length"), [(1, 64), (100, 1), (5003, 7), (5003, 1000)])
def test_segmented_reduction(run, technique, n, length):
    done = run("segmented-reduction", technique=technique, n=n, length=length)
    values, starts = done.before
    assert (starts[0], starts[-1]) == (0, n)
    same(done.after[0], np.add.reduceat(values, starts[:-1], dtype="u4"))


@pytest.mark.parametrize("condition", ["uniform", "divergent"])
def test_select_and_if_agree(run, condition):
    params = {"condition": condition, "threads": 100, "workgroup": 24, "iterations": 3, "work": 2}
    selected, branched = (run("select-or-if", technique=t, **params) for t in ("select", "if"))
    same(selected.after[0], branched.after[0])
    assert len(np.unique(selected.after[0])) == 120


@pytest.mark.parametrize(("words", "window"), [(1, 1), (1, 16), (1025, 256), (5003, 64)])
def test_gather_and_scatter_shuffle_within_each_window(run, words, window):
    params = {"size": 4 * words, "window": 4 * window}
    gather, scatter = (
        run("gather-or-scatter", technique=t, **params) for t in ("gather", "scatter")
    )
    (source,), (shuffled,) = gather.before, gather.after
    same(scatter.after[0], shuffled)
    for start in range(0, len(source), window):
        same(np.sort(shuffled[start : start + window]), np.sort(source[start : start + window]))
    assert window == 1 or np.mean(shuffled == source) < 0.3
