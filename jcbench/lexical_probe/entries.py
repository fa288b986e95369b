"""An entry: a keyword, a relation, and the words that would be right."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..language import Phrase, phrase
from ..spec.hashing import digest

RELATIONS = ("hypernym", "antonym", "cohyponym")
BANDS = ("high", "mid", "low", "unknown")
DEFAULT_MODELS = {"en": "google-bert/bert-base-uncased", "ja": "tohoku-nlp/bert-base-japanese-v2"}

_JAPANESE = re.compile(r"[\u3041-\u30ff\u3400-\u9fff\uff66-\uff9f]")


@dataclass(frozen=True)
class Entry:
    """`count` is how often the keyword occurs in a corpus; None if that is not known."""

    language: str
    relation: str
    keyword: str
    pos: str
    targets: tuple[str, ...]
    count: int | None = None

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.language, self.relation, self.keyword, self.pos

    @cached_property
    def hash(self) -> str:
        return digest(self.keyword, sorted(self.targets))

    @property
    def band(self) -> str:
        if self.count is None:
            return "unknown"
        return "high" if self.count >= 100 else "mid" if self.count >= 10 else "low"

    @property
    def contains_target(self) -> bool:
        return any(folded(target) in folded(self.keyword) for target in self.targets)


def counted_entries(number: int) -> Phrase:
    return phrase("1 entry") if number == 1 else phrase("{number:,} entries", number=number)


def folded(word: str) -> str:
    """A word without its case and width."""
    return unicodedata.normalize("NFKC", word).casefold()


def relation_name(text: str) -> str:
    name = folded(text).strip()
    known = {"上位語": "hypernym", "対義語": "antonym", "同位語": "cohyponym", "co-hyponym": "cohyponym"}
    return known.get(name, name)


def language_name(text: str) -> str:
    name = folded(text).strip()
    known = {"eng": "en", "english": "en", "英語": "en", "jp": "ja", "jpn": "ja", "japanese": "ja", "日本語": "ja"}
    return known.get(name, name)


def language_of(words: Sequence[str]) -> str:
    """Japanese if most of the words have kana or kanji, otherwise English."""
    return "ja" if 2 * sum(bool(_JAPANESE.search(word)) for word in words) > len(words) else "en"


def shuffled(entries: Iterable[Entry], seed: int = 0) -> list[Entry]:
    """An entry's place depends only on itself and the seed, so a larger sample holds every smaller one."""
    return sorted(entries, key=lambda entry: digest(seed, entry.key))


def sample(entries: Iterable[Entry], size: int, seed: int) -> list[Entry]:
    """At most `size` entries of each language, relation and band."""
    groups = defaultdict(list)
    for entry in shuffled(entries, seed):
        groups[entry.language, entry.relation, entry.band].append(entry)
    return [entry for group in groups.values() for entry in group[:size]]
