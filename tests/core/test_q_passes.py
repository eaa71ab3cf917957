"""The network's matrix product against numpy, for short and long rows and any number of units."""

import numpy as np
import pytest

from neuraltd.engine.block import LANES, Block
from neuraltd.engine.compiled import kernel
from neuraltd.engine.q_passes import product


@kernel
def multiply(net):
    product(net.v, 2, net.x, len(net.x), net.start, net.out)


@pytest.mark.parametrize(("units", "count"), [(5, 7), (1, 8), (7, 11), (8, 32)])
def test_product_equals_numpy(units, count):
    net = Block(LANES, v=(units, count + 4), x=(count,), start=(units,), out=(units,))
    rng = np.random.default_rng(0)
    for field in (net.v, net.x, net.start, net.out):
        field[:] = rng.normal(size=field.shape)
    multiply(net)
    expected = net.start + (net.v[:, 2 : 2 + count] * net.x).sum(axis=1)
    np.testing.assert_allclose(net.out, expected, rtol=0, atol=1e-13)
