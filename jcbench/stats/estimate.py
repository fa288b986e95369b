"""A number with its interval, or the reason why there is none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..language import phrase

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]

TAIL = 0.025  # every interval is a two-sided 95% one


@dataclass(frozen=True)
class Estimate:
    """`reason` says why `value`, or only its interval, is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    reason: str | None = None

    @property
    def side(self) -> int:
        """1 if the interval lies above zero, -1 if below, otherwise 0."""
        if self.low is None or self.high is None:
            return 0
        return int(self.low > 0) - int(self.high < 0)


def t_critical(df: float) -> float:
    return float(special.stdtrit(df, 1 - TAIL))


def t_p_value(t: float, df: float) -> float:
    return float(2 * special.stdtr(df, -abs(t)))


def t_estimate(value: float, error: float, df: float) -> Estimate:
    """An estimate with the t interval and p-value that its standard error gives."""
    if df < 1:
        return Estimate(float(value), reason=phrase("there is only one item"))
    if not error > 1e-12:
        return Estimate(float(value), reason=phrase("it is the same on every item"))
    half = t_critical(df) * error
    return Estimate(float(value), float(value - half), float(value + half), t_p_value(value / error, df))


def ratio(top: FloatArray, bottom: FloatArray) -> FloatArray:
    """top / bottom, and NaN where bottom is zero to within rounding."""
    return np.asarray(top / np.where(np.abs(bottom) > 1e-9, bottom, np.nan))


def mean_of(values: FloatArray, axis: int) -> FloatArray:
    """The mean of those that are there, and NaN where none is."""
    return ratio(np.nansum(values, axis), np.isfinite(values).sum(axis))


def difference(a: Estimate, b: Estimate, x: FloatArray, y: FloatArray) -> Estimate:
    """`a` less `b`, with arms of √(a² + b² − 2·r·a·b) from their own arms (Zou and Donner 2008).

    It is as skewed as their intervals are. r is the correlation of `x` and `y`, their deviations or influences.
    """
    if a.value is None or b.value is None:
        return Estimate(reason=a.reason if a.value is None else b.reason)
    value = a.value - b.value
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return Estimate(value, reason=a.reason or b.reason)
    shared = float(np.nan_to_num(ratio(x @ y, np.sqrt((x @ x) * (y @ y)))))
    below, above = (
        float(np.sqrt(max(one**2 + other**2 - 2 * shared * one * other, 0)))
        for one, other in ((a.value - a.low, b.high - b.value), (a.high - a.value, b.value - b.low))
    )
    return Estimate(value, value - below, value + above)
