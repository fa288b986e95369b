"""Entries from WordNet: which words are right for a keyword under each relation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import InputError, listing
from .counts import Counts, check_corpus, count_corpus, read_counts
from .entries import Entry, folded
from .model import MaskedModel
from .wordnet import Lexicon, Synset, open_wordnet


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
        raise InputError(f"--recipe takes {listing(RECIPES)}, not '{recipe}'.")
    if recipe == "wnlampro" and language != "en":
        raise InputError("--recipe wnlampro takes a word's most frequent senses, which only the English WordNet gives.")
    counts: Counts = read_counts(count_list) if count_list else {}
    files = check_corpus(corpus, language)
    with open_wordnet(language, wordnet) as lexicon:
        keywords = lexicon.keywords()
        if files:
            counts = count_corpus(files, language, {word for word, _ in keywords})

        @cache
        def rarity(word: str) -> tuple[int, int, str]:
            # A vocabulary is roughly in order of frequency, which decides among words without a count.
            return -counts.get(folded(word), 0), model.pieces(word)[0], word

        finder, entries = _Targets(lexicon, model.is_one_token), []
        for relation in relations:
            rule = RECIPES[recipe][relation]
            for keyword, pos in keywords:
                found = finder.of(keyword, pos, relation, rule)
                if len(found) >= rule.fewest:
                    targets = tuple(sorted(found, key=rarity)[: rule.most])
                    entries.append(Entry(language, relation, keyword, pos, targets, counts.get(folded(keyword))))
    return entries


def _within(synset: Synset, steps: int, step: Callable[[Synset], Iterable[Synset]]) -> set[Synset]:
    found, level = set(), {synset}
    for _ in range(steps):
        level = {other for one in level for other in step(one)}
        found |= level
    return found


class _Targets:
    def __init__(self, lexicon: Lexicon, usable: Callable[[str], bool]) -> None:
        self._lexicon, self._usable = lexicon, usable
        self._senses, self._own, self._below = cache(lexicon.senses), cache(self._words_of), cache(self._words_below)

    def _words_of(self, synset: Synset) -> set[str]:
        return set(filter(self._usable, self._lexicon.words(synset)))

    def _words_below(self, synset: Synset, steps: int) -> set[str]:
        return {word for lower in _within(synset, steps, lambda one: one.hyponyms()) for word in self._own(lower)}

    def of(self, keyword: str, pos: str, relation: str, rule: Rule) -> set[str]:
        senses = self._senses(keyword, pos)[: rule.senses]
        if relation == "antonym":
            found = {word for sense in senses for word in self._lexicon.antonyms(keyword, sense) if self._usable(word)}
        else:
            above = {upper for sense in senses for upper in _within(sense, rule.up, lambda one: one.hypernyms())}
            if relation == "hypernym":
                found = set().union(*(self._own(upper) for upper in above if upper.min_depth() >= rule.depth))
            else:  # a synonym stands under the same hypernym, and is no co-hyponym
                found = set().union(*(self._below(upper, rule.down) for upper in above))
                found = found.difference(*map(self._own, senses))
        own = folded(keyword)
        return {word for word in found if word.casefold() != own}  # WordNet's words are NFKC here already
