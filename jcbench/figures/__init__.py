"""The report's figures.

A chart lays itself out on a `Drawing`, once for a page and once for a phone. `svg` turns that into markup, with no
fonts needed, and `files` into PNG and PDF through matplotlib.
"""
