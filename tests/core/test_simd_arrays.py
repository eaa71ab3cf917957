"""Loads, stores, sums across lanes, aligned arrays, and blocks sized for another processor."""

import os
import subprocess
import sys

import numpy as np
import pytest

from neuraltd.engine.allocation import LINE, aligned_zeros, padded_zeros
from neuraltd.engine.arrays import element, load, store, transpose
from neuraltd.engine.compiled import kernel
from neuraltd.engine.lanes import filled, total, where


def moves(source, out):
    wide = load(source, (1, 3), 16)
    store(out, (0, 1), where(wide > 0, wide, filled(2, 16)))
    store(out, (1, 0), load(source, (0, 2), 4) / element(source, (2, 5)))
    out[1, 4] = total(wide)
    transpose(source, out, 1, 2, (2, 5))


def test_compiled_loads_and_stores_mean_what_numpy_means():
    source = np.random.default_rng(0).normal(size=(10, 20))
    compiled, interpreted = np.zeros((2, 10, 20))
    kernel(moves)(source, compiled)
    moves(source, interpreted)
    np.testing.assert_array_equal(compiled, interpreted)
    np.testing.assert_array_equal(compiled[2:, 5:13], source[1:9, 2:10].T)
    assert compiled[1, 4] == pytest.approx(source[1, 3:19].sum())


@pytest.mark.parametrize("columns", [1, 8, 9, 120, 128])
def test_arrays_start_on_cache_lines(columns):
    assert aligned_zeros(3, columns).ctypes.data % 64 == 0
    padded = padded_zeros(3, columns)
    assert [row.ctypes.data % 64 for row in padded] == [0, 0, 0]
    assert padded.shape[1] >= columns + LINE
    assert padded.shape[1] // LINE % 2 == 1


STEPS = """
import numpy as np
from neuraltd.engine.td_minimisation import Optimiser, Transitions, minimise
from neuraltd.engine.mlp import Network

rng, network = np.random.default_rng(0), Network((2, 7, 4, 1))
start = network.initial_weights(rng, 1.0)
data = Transitions(*rng.normal(size=(2, 150, 2)), np.ones(150), np.full(150, 0.9))
newton = Optimiser("newton_full", step=0.01, regulariser=0.01)
steps = minimise(network, start, data, newton, 2).weights - start
"""


def test_a_generic_target_gets_narrow_blocks_and_the_same_bits():
    report = "from neuraltd.engine.target import REGISTER; print(REGISTER, *steps)"
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    printed = subprocess.check_output(
        [sys.executable, "-c", STEPS + report], env=os.environ | generic, text=True
    )
    register, *steps = map(float, printed.split())
    exec(STEPS, here := {})
    assert register == 2
    np.testing.assert_array_equal(steps, here["steps"])
