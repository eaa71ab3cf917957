"""Where every random number comes from."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    """Independent streams, so that drawing more for one purpose never shifts another."""

    WEIGHTS = 0
    DATA = 1
    EXPLORATION = 2
    EVALUATION = 3


@dataclass(frozen=True)
class Seeds:
    """The seeds that one job trains: some indices under one base seed."""

    base: int
    indices: range

    def rng(self, index: int, purpose: Purpose) -> np.random.Generator:
        """A fresh generator that depends on the base seed, the index and the purpose alone.

        Every condition gets the same stream for the same seed, which pairs the comparisons.
        """
        return np.random.default_rng(
            np.random.SeedSequence(self.base, spawn_key=(int(index), int(purpose)))
        )
