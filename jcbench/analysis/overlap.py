"""How much wording two texts share."""

import re
import unicodedata
from functools import lru_cache

import numpy as np


@lru_cache(maxsize=256)
def _grams(text: str) -> np.ndarray:
    """Sorted, each once."""
    plain = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
    codes = np.frombuffer(plain.ljust(3 * bool(plain), "\0").encode("utf-32-le"), "<u4").astype(np.int64)
    grams = np.sort(codes[:-2] << 42 | codes[1:-1] << 21 | codes[2:])  # a character takes 21 bits
    return np.append(grams[:1], grams[1:][grams[1:] != grams[:-1]])


def overlap(answer: str, reference: str) -> float:
    """Dice's coefficient of the texts' sets of character trigrams, without spaces, punctuation or case."""
    a, b = _grams(answer), _grams(reference)
    return 2 * len(np.intersect1d(a, b, assume_unique=True)) / max(len(a) + len(b), 1)
