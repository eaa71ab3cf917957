"""Plain numpy functions, compiled for lanes and floats, against numpy and exact arithmetic."""

import math
import runpy
import sys
from fractions import Fraction

import numpy as np
import pytest

from neuraltd.engine import compile_cache, exact
from neuraltd.engine.agent import preferences
from neuraltd.engine.block import LANES, Block
from neuraltd.engine.compiled import compile_core, kernel
from neuraltd.errors import UserError

RNG = np.random.default_rng(0)
SPECIAL = np.array([0.0, 1.0, -1.0, 2.0, 0.5, -3.0, 5e-324, 1e-310, 1e308, np.inf, -np.inf, np.nan])
WIDE = np.exp(RNG.uniform(-700, 700, 4000))
MODERATE = RNG.standard_normal(4000) * np.exp(RNG.uniform(-8, 3, 4000))


def in_lanes(function, x, y, outputs):
    """The function's results for x and y of LANES values each."""
    compiled, block = compile_core(function), Block(LANES, x=(), y=(), out=(outputs,))

    @kernel
    def call(block):
        for n, value in enumerate(compiled(block.x[:], block.y[:])):
            block.out[n] = value

    block.x[:], block.y[:] = x, y
    call(block)
    return block.out


@pytest.mark.parametrize(
    ("name", "operands", "units"),
    [
        ("exp", [np.r_[MODERATE, np.linspace(-750, 715, 4000), SPECIAL]], 2),
        ("log", [np.r_[WIDE, 1 + MODERATE, SPECIAL]], 4),
        ("tanh", [np.r_[MODERATE, SPECIAL]], 8),
        ("sin", [np.r_[MODERATE, 1e9 * MODERATE, np.pi * np.arange(99), np.inf, np.nan]], 3),
        ("cos", [np.r_[MODERATE, 1e9 * MODERATE, np.pi / 2 * np.arange(99), np.inf, np.nan]], 3),
        ("arctan2", [MODERATE, MODERATE[::-1]], 4),
        ("arctan2", [SPECIAL[:, None], np.r_[SPECIAL, -0.0]], 4),
        ("power", [RNG.uniform(0.001, 3, 4000), RNG.uniform(-2, 2, 4000)], 32),
        ("power", [np.array([[0.0], [1.0], [-2.0], [np.inf], [np.nan]]), [0, 1, 2, 3, -1, 0.5]], 4),
    ],
)
def test_functions_agree_with_the_c_library(name, operands, units):
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(*operands)
    found, finite = getattr(exact, name)(*operands), np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    np.testing.assert_array_max_ulp(found[finite], expected[finite], units)


def halved(x, *, by=2.0):
    return x / by


def usual_numpy(x, y):
    return (
        np.exp(x) + math.exp(y),
        np.log(abs(x)) * np.tanh(y) + np.sqrt(np.abs(y)),
        np.sin(x) - np.cos(y) * np.arctan2(x, y),
        np.maximum(x, y) + 2 * np.minimum(x, 0) + 4 * np.clip(y, -0.5, 0.5) + max(x, 0.1),
        np.where((x > 0) & ~(y > 0), x**2, y**-3) + abs(x) ** 1.5 + 2**3,
        np.logaddexp(0, x) + np.expm1(y) + np.log1p(x * x) + np.hypot(x, y),
        (x > y) * np.sign(y) + np.floor(3 * x) + np.zeros_like(x) + np.isfinite(x),
        halved(x) + halved(y, by=4.0) + float(x) % 0.3 + y % -0.7 + np.clip(x, None, 0.2),
    )


def test_usual_numpy_gives_the_same_in_python_floats_and_lanes():
    x, y = RNG.standard_normal((2, LANES))
    floats = np.transpose([compile_core(usual_numpy)(a, b) for a, b in zip(x, y, strict=True)])
    plain = np.transpose([usual_numpy(a, b) for a, b in zip(x, y, strict=True)])
    np.testing.assert_allclose(floats, plain, rtol=1e-13)
    np.testing.assert_array_equal(in_lanes(usual_numpy, x, y, 8), floats)


def test_arrays_inside_compiled_code_use_the_same_functions():
    def on_arrays(x):
        return np.exp(x), np.where(x > 0, x, 0.0) ** 2

    exponentials, squares = compile_core(on_arrays)(MODERATE)
    np.testing.assert_array_equal(exponentials, exact.exp(MODERATE))
    np.testing.assert_array_equal(squares, np.maximum(MODERATE, 0) ** 2)


def test_only_a_product_written_in_a_sum_is_fused():
    def sums(x, y):
        kept, total = x * y, 1.0
        total -= x * y
        return x * y - 1.0, total, x * x - y * y, kept - 1.0

    x = RNG.uniform(1, 2, LANES)
    y = 1 / x
    for a, b, found in zip(x, y, in_lanes(sums, x, y, 4).T, strict=True):
        product = Fraction(a) * Fraction(b)
        expected = product - 1, 1 - product, Fraction(a * a) - Fraction(b) ** 2, a * b - 1
        assert tuple(found) == tuple(map(float, expected)) == compile_core(sums)(a, b)


@pytest.mark.parametrize(
    ("function", "fused"),
    [
        (lambda a, b: (a * b if a > 0 else b) - 1.0, False),
        (lambda a, b: -1.0 + (b if a < 0 else a * b), False),
        (lambda a, b, c=-1.0: (b if a < 0 else a * b) + c, False),
        (lambda a, b: -1.0 + a * (b if a > 0 else a), True),
        (lambda a, b: (lambda: a * b - 1.0)(), True),
    ],
)
def test_fusion_follows_the_source_where_python_copies_operations(function, fused):
    exactly = float(Fraction(1.1) * Fraction(1 / 1.1) - 1)
    assert compile_core(function)(1.1, 1 / 1.1) == (exactly if fused else 1.1 * (1 / 1.1) - 1)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("y = x if x > 0 else y", "np.where"),
        ("y = np.arcsin(x)", "depend on the processor"),
        ("y = np.random.rand()", "hidden seed"),
        ("y = (lambda: np.sinh(x))()", "depend on the processor"),
        ("y = np.cumsum(x)", "cumsum"),
        ("y = undefined(x)", "undefined"),
        ("y = x.upper()", "upper"),
        ("y = helper(x, y)", "calls itself"),
        ("import os", "IMPORT_NAME"),
    ],
)
def test_what_cannot_be_compiled_is_named_by_file_and_line(tmp_path, line, reason):
    file = tmp_path / "mine.py"
    file.write_text(
        f"def helper(x, y):\n    x = x + 1\n    {line}\n    return y\n"
        "def mine(x, y):\n    return (helper(x, y),)\n"
    )
    exec(compile(file.read_text(), file, "exec"), names := {"np": np})
    with pytest.raises(UserError, match=reason) as error:
        in_lanes(names["mine"], 1.0, 2.0, 1)
    assert str(error.value).startswith(f"{file}, line 3: `{line}`")
    assert "\n" not in str(error.value)


def test_a_change_to_anything_that_a_notebook_function_reads_is_seen():
    names = {"np": np, "settings": type(np)("settings")}
    cells = [
        "def helper(x, by=1.0): return x * scale * by\n"
        "def make(shift): return lambda x: helper(x) + shift + table[0] + settings.extra\n"
        "scale, table, settings.extra = 2.0, np.zeros(2000), 0.0; f = make(0.0)",
        "scale = 3.0",
        "table[0] = 10.0",
        "settings.extra = 100.0",
        "table[0] = 20.0; table = np.r_[10.0, np.zeros(1999)]",
        "f = make(1000.0)",
        "def helper(x, by=2.0): return x * scale * by",
        "def helper(x, by=2.0): return x * scale / by",
    ]
    for n, cell in enumerate(cells):
        exec(cell, names)
        x = 1 if n == 4 else 1.0  # a new type of argument is compiled anew
        assert compile_core(names["f"])(x) == names["f"](x)
        assert compile_core(names["f"]) is compile_core(names["f"])


def compilations():
    """Call a kernel as a new process would, and count how often it was compiled."""
    fresh = kernel(halved)
    assert fresh(3.0, 2.0) == 1.5
    return len(fresh._entry.stats.cache_misses)


def test_a_plugin_may_import_lazily_and_an_edit_behind_the_import_is_seen(tmp_path, monkeypatch):
    (tmp_path / "lazy_middle.py").write_text("lazy from lazy_values import GAIN")
    (tmp_path / "mine.py").write_text(
        "lazy import numpy as np\nlazy import lazy_middle\nlazy from lazy_values import AGENT\n"
        "def mine(x): return np.sqrt(x) * lazy_middle.GAIN"
    )
    monkeypatch.syspath_prepend(tmp_path)
    for gain in 3, 50:
        (tmp_path / "lazy_values.py").write_text(f"GAIN, AGENT = {gain}, dict(hidden={gain})")
        mine = runpy.run_path(tmp_path / "mine.py")["mine"]
        assert compile_core(mine)(4.0) == 2 * gain
        assert preferences(mine) == {"hidden": gain}
        del sys.modules["lazy_middle"], sys.modules["lazy_values"]


def test_a_damaged_cache_file_is_a_miss_and_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(compile_cache, "CACHE", tmp_path)
    assert [compilations(), compilations()] == [1, 0]
    (file,) = tmp_path.iterdir()
    good = file.read_bytes()
    flipped = good[:900] + bytes([good[900] ^ 1]) + good[901:]
    for damaged in (flipped, good[:512] + bytes(512) + good[1024:], good[:100], b""):
        file.write_bytes(damaged)
        assert [compilations(), compilations()] == [1, 0]


def test_a_cache_that_cannot_be_used_is_a_miss(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(compile_cache, "CACHE", tmp_path / "file" / "cache")
    assert compilations() == 1

    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(compile_cache, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(type(tmp_path), "write_bytes", full)
    assert compilations() == 1
    assert not list((tmp_path / "cache").iterdir())


def test_every_kind_of_kernel_can_be_called_from_python():
    assert kernel(inline=True, allocates=False)(halved)(1.0) == 0.5


def test_fields_are_indexed_as_numpy_arrays_are():
    def read(block):
        first, _, last = block.a
        old = block.a[0]
        block.a[0] = 7.0
        block.b[0], block.b[1], block.b[-1] = block.a[-1], old, last - first

    block = Block(LANES, before=(), a=(3,), b=(3,))
    block.a[:] = values = RNG.random((3, LANES))
    kernel(read)(block)
    np.testing.assert_array_equal(block.b, [values[2], values[0], values[2] - values[0]])

    def beyond(block, index):
        block.b[0] = block.a[index]

    def sliced(block):
        block.before[1:] = 1.0

    with pytest.raises(IndexError):
        kernel(lambda block: beyond(block, 3))(block)
    with pytest.raises(IndexError, match="slice"):
        kernel(sliced)(block)
    with pytest.raises(UserError, match="cannot return"):
        kernel(lambda block: np.empty_like(block.a))(block)
