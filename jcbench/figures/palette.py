"""Colours and marks that readers with any kind of colour vision can tell apart."""

import numpy as np

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's
MARKERS = "osD^vP"  # by matplotlib's names
INK, QUIET, FAINT, RULE, WASH, PAPER = "#1c2430", "#566171", "#9aa4b2", "#dfe3e9", "#f4f6f9", "#ffffff"

_SHADES = np.array([(246, 250, 253), (180, 214, 235), (82, 158, 208)])


def shade(share: float) -> str:
    """A blue that darkens from 0 to 1, but not so far that ink cannot be read on it."""
    stops = np.linspace(0, 1, len(_SHADES))
    return "#" + "".join(f"{round(np.interp(share, stops, channel)):02x}" for channel in _SHADES.T)
