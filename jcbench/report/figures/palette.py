"""Colours and marks that readers with any kind of colour vision can tell apart."""

import numpy as np

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's
MARKERS = "osD^vP"  # by matplotlib's names
INK, QUIET, FAINT, RULE, WASH, PAPER = "#1c2430", "#566171", "#9aa4b2", "#dfe3e9", "#f4f6f9", "#ffffff"

_SHADES = np.array([(244, 248, 252), (158, 202, 225), (49, 130, 189), (8, 60, 125)])


def shade(share: float) -> tuple[str, str]:
    """A blue that darkens from 0 to 1, and the ink that can be read on it."""
    stops = np.linspace(0, 1, len(_SHADES))
    fill = "#" + "".join(f"{round(np.interp(share, stops, channel)):02x}" for channel in _SHADES.T)
    return fill, PAPER if share > 0.69 else "#000000"
