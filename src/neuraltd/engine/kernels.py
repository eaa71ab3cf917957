"""Former names of `kernel`."""

from neuraltd.engine.compiled import kernel

inner = outer = kernel(allocates=False)
inner_inlined = kernel(allocates=False, inline=True)
