"""Variants of `neuraltd.engine.compiled.kernel` for code that allocates nothing.

Without reference counts they compile faster. Only other kernels may call an `inner` one, which
also does without a Python wrapper; an `outer` one keeps it.
"""

from neuraltd.engine.compiled import kernel_with

inner = kernel_with(_nrt=False, no_cpython_wrapper=True)
inner_inlined = kernel_with(_nrt=False, no_cpython_wrapper=True, forceinline=True)
outer = kernel_with(_nrt=False)
