"""The former name of `neuraltd.core.arm`."""

from neuraltd.core.arm import *  # noqa: F403
