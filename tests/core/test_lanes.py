"""Lane arithmetic, the block layout and tanh, against numpy."""

import copy
import os
import subprocess
import sys

import numpy as np
import pytest

from neuraltd.engine.block import Block, rows
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import any_lane, where


def arithmetic(block):
    a, b = block.a[:], block.b[:]
    block.out[0] = (a - 2) / b
    block.out[1] = np.copysign(np.sqrt(abs(-a)), b)
    block.out[2] = where((a < b) | (a == 3.0), a, 7)
    block.out[3] = where((a >= b) & ~(b > 1), 1.0, 0.0)
    block.out[4] = where(a != a, 1.0, where(a <= b, 2.0, b))
    block.out[5] = 1.5
    block.out[5] *= a + b
    block.out[6, len(block.a) - 1] = any_lane(a > 2.5) + 2 * any_lane(a < -100.0)


@pytest.mark.parametrize("lanes", [1, 8])
def test_compiled_lanes_mean_what_numpy_means(lanes):
    compiled = Block(lanes, a=(), b=(), out=(7,))
    compiled.a[:] = [3.0, -1.0, np.nan, np.inf, 0.0, 0.5, 2.0, -4.0][:lanes]
    compiled.b[:] = [-2.0, 4.0, 1.0, 2.0, 0.0, np.nan, 0.5, -4.0][:lanes]
    interpreted = copy.deepcopy(compiled)
    kernel(arithmetic)(compiled)
    assert not interpreted.out.any()
    with np.errstate(all="ignore"):
        arithmetic(interpreted)
    np.testing.assert_array_equal(compiled.out, interpreted.out)


def test_a_field_cannot_be_swapped_for_an_array_that_kernels_would_not_see():
    with pytest.raises(AttributeError, match=r"block\.a\[:\]"):
        Block(8, a=()).a = np.ones(8)


@kernel
def tanh_of_rows(block, values):
    lanes = rows(values, block.like[:])
    for row in range(len(values)):
        lanes[row] = np.tanh(lanes[row])


def tanh_of(x):
    values = np.array(x, dtype=float).reshape(-1, 8)
    tanh_of_rows(Block(8, like=()), values)
    return values.ravel()


def test_tanh_is_within_eight_units_in_the_last_place_and_never_above_one():
    x = np.concatenate([np.linspace(-25, 25, 400_000), np.logspace(-300, 1, 8_000)])
    exact = np.tanh(x.astype(np.longdouble))
    assert (abs(tanh_of(x) - exact) <= 8 * np.spacing(abs(np.tanh(x)))).all()
    assert abs(tanh_of(x)).max() == 1
    np.testing.assert_array_equal(tanh_of(-x), -tanh_of(x))


def test_tanh_keeps_nan_and_saturates_at_infinity():
    result = tanh_of([np.nan, np.inf, -np.inf, 1e308, -20.0, 0.0, -0.0, 0.5])
    np.testing.assert_array_equal(result[:7], [np.nan, 1, -1, 1, -1, 0, 0])
    assert np.signbit(result[6])
    assert result[7] == pytest.approx(np.tanh(0.5), rel=1e-15)


def test_uncompiled_lanes_are_values_too():
    program = """
from neuraltd.engine.block import Block
block = Block(8, a=(2,))
old = alias = block.a[0]
block.a[0] += 1.0
alias += 5.0
block.a[1, 3] = 2.0
assert not old.any() and block.a.sum() == 10
"""
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True
    )
