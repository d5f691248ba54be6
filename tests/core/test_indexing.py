import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import uwgpu


@given(st.integers(1, 2**33))
def test_slices_cover_both_ends_and_every_part(count):
    index = uwgpu.spread(count)
    assert (index[0], index[-1]) == (0, count - 1)
    assert (
        0 < np.diff(index, prepend=-1).min() <= np.diff(index, prepend=-1).max() <= count / 32 + 1
    )


@given(st.integers(1, 2**30))
def test_a_folded_grid_is_within_limits_and_nearly_exact(workgroups):
    x, y = uwgpu.fold(workgroups)
    assert max(x, y) <= 65535
    assert workgroups <= x * y < workgroups + y
