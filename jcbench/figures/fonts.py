"""Installed fonts for matplotlib, so that no text comes out as boxes."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

ADVICE = "Install a Japanese font, such as Noto Sans CJK JP or IPAexGothic"
_DEFAULT = "DejaVu Sans"  # ships with matplotlib
_JAPANESE = ("jp", "cjk", "ipa", "hiragino", "ヒラギノ", "yugoth", "meiryo", "msgothic", "takao")


@dataclass(frozen=True)
class Fonts:
    families: list[str]
    missing: frozenset[str]  # the characters that none of them has
    truetype: bool


def fonts_for(text: str) -> Fonts:
    missing = frozenset(text) - _characters(str(font_manager.findfont(_DEFAULT)))
    paths = []
    for path in installed() if missing else []:
        if missing & _characters(path):
            _register(path)
            paths.append(path)
            missing -= _characters(path)
        if not missing:
            break
    families = [_DEFAULT, *(FT2Font(path).family_name for path in paths)]
    return Fonts(families, missing, all(path.lower().endswith(".ttf") for path in paths))


def installed() -> list[str]:
    """Japanese fonts first, since Chinese ones draw the same characters in other shapes.

    The disk is searched because matplotlib's own list misses fonts that were installed after it.
    """
    names = {path: Path(path).name.lower() for path in font_manager.findSystemFonts()}
    return sorted(
        (path for path, name in names.items() if "lastresort" not in name),  # that font is all boxes
        key=lambda path: (not any(word in names[path] for word in _JAPANESE), "regular" not in names[path], path),
    )


@cache
def _register(path: str) -> None:
    font_manager.fontManager.addfont(path)


@cache
def _characters(path: str) -> frozenset[str]:
    with suppress(OSError, RuntimeError):
        if (font := FT2Font(path)).scalable:
            return frozenset(map(chr, font.get_charmap()))
    return frozenset()
