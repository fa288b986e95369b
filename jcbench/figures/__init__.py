"""Charts as the report draws them, for tables of your own. See docs/scripts.md.

A chart lays itself out on a `Drawing`, once for a page and once for a phone. `svg` turns that into markup, with no
fonts needed, and `png_pdf` into PNG and PDF through matplotlib.
"""

from .figure import Figure
from .heat_maps import Heat
from .own_figures import MissingFont, dot_chart, save

__all__ = ["Figure", "Heat", "MissingFont", "dot_chart", "save"]
