"""The former home of tanh. In a kernel, write np.tanh."""

from neuraltd.engine.elementary import tanh

__all__ = ["tanh"]
