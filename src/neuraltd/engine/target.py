"""The vector registers of the processor that numba compiles for, to size blocks of sums by.

That is the host, unless NUMBA_CPU_NAME=generic, NUMBA_CPU_FEATURES or NUMBA_ENABLE_AVX say
otherwise. LLVM splits a vector of any length over the registers there are, so a wrong size costs
only speed.
"""

from numba import config
from numba.core.codegen import get_host_cpu_features

_chosen = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = set((get_host_cpu_features() if _chosen is None else _chosen).split(","))

REGISTER = 8 if "+avx512f" in _FEATURES else 4 if _FEATURES & {"+avx", "+avx2"} else 2
"""The float64 values in one vector register."""

SLOW_MASKED_STORES = REGISTER == 4 and "+sse4a" in _FEATURES
"""LLVM makes a masked store of `a[i] = where(c, b, a[i])`. On AMD's processors without AVX-512,
a blend and a plain store are faster. Only AMD has SSE4a."""
