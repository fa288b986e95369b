"""How much wording two texts share."""

import re
import unicodedata
from functools import lru_cache

GRAM = 3


@lru_cache(maxsize=256)
def _grams(text: str) -> frozenset[str]:
    plain = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
    return frozenset(plain[at : at + GRAM] for at in range(max(len(plain) - GRAM + 1, bool(plain))))


def overlap(answer: str, reference: str) -> float:
    """Dice's coefficient of the texts' sets of character trigrams, without spaces, punctuation or case."""
    a, b = _grams(answer), _grams(reference)
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 0.0
