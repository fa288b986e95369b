"""Lettering for figures that never comes out as boxes."""

from collections.abc import Iterable

from jcbench.figures.fonts import ADVICE, fonts_for


class Lettering:
    """Finds fonts for some names. A name that no installed font can write is drawn as a number."""

    def __init__(self, names: Iterable[str]) -> None:
        names = sorted(set(names))
        fonts = fonts_for("".join(names))
        self.families = fonts.families
        unwritable = [name for name in names if fonts.missing & set(name)]
        self._numbers = {name: f"#{at}" for at, name in enumerate(unwritable, 1)}

    def __call__(self, name: str) -> str:
        return self._numbers.get(name, name)

    @property
    def notes(self) -> list[str]:
        key = "; ".join(f"{number} is {name}" for name, number in self._numbers.items())
        note = f"No installed font can write some names, so the figures number them: {key}. {ADVICE}, to see them."
        return [note] if key else []
