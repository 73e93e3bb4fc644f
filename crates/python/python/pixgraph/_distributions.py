"""What a parameter may be drawn from. Each item of a run draws its own value."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, repr=False)
class Distribution:
    """A value for a parameter, such as `Uniform(-10, 10)`, with its text in a pipeline file."""

    text: str

    def __repr__(self) -> str:
        return self.text


def _spelled(name: str, *values: ArrayLike) -> Distribution:
    return Distribution(f"{name}({', '.join(str(np.asarray(it).tolist()) for it in values)})")


def Uniform(low: float, high: float) -> Distribution:
    """Any number from `low` up to `high`."""
    return _spelled("Uniform", low, high)


def UniformInt(low: int, high: int) -> Distribution:
    """A whole number from `low` to `high`, both included."""
    return _spelled("UniformInt", low, high)


def Normal(mean: float, deviation: float) -> Distribution:
    """A number from the normal distribution."""
    return _spelled("Normal", mean, deviation)


def Chance(probability: float) -> Distribution:
    """1 with this probability, and else 0."""
    return _spelled("Chance", probability)


def OneOf(values: Iterable[ArrayLike]) -> Distribution:
    """One of some numbers, lists or matrices, all with the same chance."""
    return Distribution(f"OneOf({[np.asarray(value).tolist() for value in values]})")
