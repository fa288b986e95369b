"""Entries from WordNet: which words are right for a keyword under each relation."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from pathlib import Path

from ..errors import InputError, listing, option
from .counts import Counts, check_corpus, count_corpus, read_counts
from .entries import Entry, folded
from .masked_model import MaskedModel
from .wordnet import Lexicon, Synset, open_wordnet

Rarity = tuple[int, int, str]


@dataclass(frozen=True)
class Rule:
    """Of a word's first `senses`, targets lie `up` steps above, and for co-hyponyms `down` steps below that.

    A hypernym must be `depth` steps from the top. An entry needs `fewest` targets, and keeps the `most` frequent.
    """

    senses: int | None = None
    up: int = 1
    down: int = 1
    depth: int = 0
    fewest: int = 1
    most: int | None = None


RECIPES = {
    "wnlampro": {  # Schick and Schütze (2020)
        "antonym": Rule(senses=1),
        "hypernym": Rule(senses=2, up=3, depth=6, fewest=3, most=20),
        "cohyponym": Rule(senses=2, up=2, down=4, fewest=10, most=50),
    },
    "direct": dict.fromkeys(("antonym", "hypernym", "cohyponym"), Rule()),
}


def build(
    language: str,
    relations: Sequence[str],
    recipe: str | None,
    model: MaskedModel,
    wordnet: Sequence[Path],
    count_list: Path | None,
    corpus: Sequence[Path],
) -> list[Entry]:
    recipe = recipe or ("wnlampro" if language == "en" else "direct")
    if recipe not in RECIPES:
        raise InputError(f"{option('recipe')} takes {listing(RECIPES)}, not '{recipe}'.")
    if recipe == "wnlampro" and language != "en":
        raise InputError(
            f"{option('recipe', 'wnlampro')} takes a word's most frequent senses, which only the English WordNet gives."
        )
    counts: Counts = read_counts(count_list) if count_list else {}
    files = check_corpus(corpus, language)
    with open_wordnet(language, wordnet) as lexicon:
        keywords = lexicon.keywords()
        if files:
            counts = count_corpus(files, language, {word for word, _ in keywords})

        @cache
        def rarity(word: str) -> Rarity:
            # A vocabulary is roughly in order of frequency, which decides among words without a count.
            return -counts.get(folded(word), 0), model.pieces(word)[0], word

        finder = _Targets(lexicon, model.is_one_token, rarity)
        return [
            Entry(language, relation, keyword, pos, targets, counts.get(folded(keyword)))
            for relation in relations
            for keyword, pos in keywords
            if (targets := finder.of(keyword, pos, relation, RECIPES[recipe][relation]))
        ]


def _within(synset: Synset, steps: int, step: Callable[[Synset], Iterable[Synset]]) -> set[Synset]:
    found, level = set(), {synset}
    for _ in range(steps):
        level = {other for one in level for other in step(one)}
        found |= level
    return found


class _Targets:
    """Each synset's words are ranked once, since thousands of keywords share their hypernyms."""

    def __init__(self, lexicon: Lexicon, usable: Callable[[str], bool], rarity: Callable[[str], Rarity]) -> None:
        self._lexicon, self._usable, self._rarity = lexicon, usable, rarity
        self._senses, self._own, self._below = cache(lexicon.senses), cache(self._words_of), cache(self._words_below)
        self._hypernyms = cache(lambda synset: synset.hypernyms())
        self._hyponyms = cache(lambda synset: synset.hyponyms())

    def _ranked(self, words: Iterable[str]) -> list[str]:
        return sorted(filter(self._usable, set(words)), key=self._rarity)

    def _words_of(self, synset: Synset) -> list[str]:
        return self._ranked(self._lexicon.words(synset))

    def _words_below(self, synset: Synset, steps: int) -> list[str]:
        return self._ranked(word for lower in _within(synset, steps, self._hyponyms) for word in self._own(lower))

    def of(self, keyword: str, pos: str, relation: str, rule: Rule) -> tuple[str, ...]:
        """The most frequent first; none if there are too few."""
        senses, barred = self._senses(keyword, pos)[: rule.senses], set[str]()
        above = {upper for sense in senses for upper in _within(sense, rule.up, self._hypernyms)}
        if relation == "antonym":
            pools = [self._ranked(self._lexicon.antonyms(keyword, sense)) for sense in senses]
        elif relation == "hypernym":
            pools = [self._own(upper) for upper in above if upper.min_depth() >= rule.depth]
        else:
            pools = [self._below(upper, rule.down) for upper in above]
            barred.update(*map(self._own, senses))  # a synonym has the same hypernym, and is no co-hyponym
        words, own = (word for word, _ in groupby(heapq.merge(*pools, key=self._rarity))), folded(keyword)
        found = tuple(islice((word for word in words if word not in barred and word.casefold() != own), rule.most))
        return found if len(found) >= rule.fewest else ()
