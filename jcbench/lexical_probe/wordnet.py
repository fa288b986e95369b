"""Princeton WordNet 3.0 through NLTK, and the Japanese WordNet's words for its synsets."""

import io
import re
import tarfile
import tempfile
import unicodedata
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from ..errors import InputError, listing, option
from ..readers.compressed_files import copy_within_limit, plain_name, unpacked
from ..readers.text_files import read_text

Synset = Any

PARTS_OF_SPEECH = ("n", "a")
_ENGLISH = {"lexnames"} | {
    name for part in ("noun", "verb", "adj", "adv") for name in (f"data.{part}", f"index.{part}", f"{part}.exc")
}
_JAPANESE = re.compile(r"wn-data-jpn.*\.tab|wnjpn-ok\.tab")
_TABLE = "wn-data-jpn.tab"
_ARCHIVE = re.compile(r"(wordnet|omw|wn).*\.(zip|tgz|tar(\.\w+)?)", re.IGNORECASE)
_PACKAGES = {"en": ("wordnet",), "ja": ("wordnet", "omw-1.4")}


class _Reader(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """NLTK would map synsets to those of an installed WordNet, which there need not be."""


class English:
    """Single words in lower case. A word's senses come in order of frequency."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader

    def keywords(self) -> list[tuple[str, str]]:
        return [(word, pos) for pos in PARTS_OF_SPEECH for word in self._reader.all_lemma_names(pos) if "_" not in word]

    def senses(self, word: str, pos: str) -> list[Synset]:
        return list(dict.fromkeys(lemma.synset() for lemma in self._reader.lemmas(word, pos)))

    def words(self, synset: Synset) -> list[str]:
        return [name.lower() for name in synset.lemma_names() if "_" not in name]

    def antonyms(self, word: str, sense: Synset) -> list[str]:
        own = (lemma for lemma in sense.lemmas() if lemma.name().lower() == word)
        return [other.name().lower() for lemma in own for other in lemma.antonyms() if "_" not in other.name()]


class Japanese:
    """Its senses have no order, and its words no antonyms: those come from the synset's English words."""

    def __init__(self, reader: Any, table: Path) -> None:
        self._senses: dict[tuple[str, str], list[Synset]] = defaultdict(list)
        self._words: dict[Synset, list[str]] = defaultdict(list)
        for line in read_text(table).splitlines():
            cells = line.split("\t")
            found = re.fullmatch(r"(\d{8})-([na])", cells[0])
            if not found or len(cells) < 3 or re.search(r"(def|exe)$", cells[1]):
                continue
            # "+" joins a stem to its ending, as in 静か+な.
            word = unicodedata.normalize("NFKC", cells[2 if "lemma" in cells[1] else 1]).replace("+", "").strip()
            synset = _synset(reader, found[2], int(found[1]))
            if word and word not in self._words[synset]:
                self._words[synset].append(word)
                self._senses[word, found[2]].append(synset)
        if not self._senses:
            raise InputError(
                f"{option('wordnet')}: the Japanese table has no lines such as '03110669-n jpn:lemma トランペット'."
            )

    def keywords(self) -> list[tuple[str, str]]:
        return list(self._senses)

    def senses(self, word: str, pos: str) -> list[Synset]:
        return self._senses[word, pos]

    def words(self, synset: Synset) -> list[str]:
        return self._words.get(synset, [])

    def antonyms(self, word: str, sense: Synset) -> list[str]:
        return [own for lemma in sense.lemmas() for other in lemma.antonyms() for own in self.words(other.synset())]


Lexicon = English | Japanese


def _synset(reader: Any, pos: str, offset: int) -> Synset:
    with warnings.catch_warnings(action="ignore"):
        try:
            synset = reader.synset_from_pos_and_offset(pos, offset)
        except nltk.corpus.reader.wordnet.WordNetError:
            synset = None
    if synset is None:
        raise InputError(
            f"{option('wordnet')}: the English WordNet has no synset {offset:08d}-{pos}, which the Japanese one "
            "names. Only Princeton's own WordNet 3.0 fits it; Debian's and version 3.1 number their synsets otherwise."
        )
    return synset


@contextmanager
def open_wordnet(language: str, paths: Sequence[Path]) -> Iterator[Lexicon]:
    """From these folders, archives and files; with none, from NLTK's data folder, after a download if need be."""
    with tempfile.TemporaryDirectory(prefix="jcbench-") as name:
        folder = Path(name).resolve()
        _gather(paths or [_installed(package) for package in _PACKAGES[language]], language, folder)
        nltk.data.path.append(str(folder))  # NLTK reads only the folders listed there
        reader = None
        try:
            with warnings.catch_warnings(action="ignore"):  # that it has no other languages
                try:
                    reader = _Reader(str(folder), None)
                except (ValueError, AssertionError, nltk.corpus.reader.wordnet.WordNetError) as error:
                    raise InputError(
                        f"{option('wordnet')}: the English WordNet's files are damaged ({error})."
                    ) from None
            yield English(reader) if language == "en" else Japanese(reader, folder / _TABLE)
        finally:
            nltk.data.path.remove(str(folder))
            for file in getattr(reader, "_data_file_map", {}).values():  # NLTK has no way to close a reader
                file.close()


def _installed(package: str) -> Path:
    def found() -> Path | None:
        places = (Path(root, "corpora", name) for root in nltk.data.path for name in (package, f"{package}.zip"))
        return next((place for place in places if place.exists()), None)

    said = io.StringIO()
    if not found():
        try:
            nltk.download(package, quiet=True, raise_on_error=True, print_error_to=said)
        except (OSError, ValueError) as error:
            said = io.StringIO(str(error))
    if place := found():
        return place
    raise InputError(
        f"NLTK's package '{package}' cannot be downloaded ({' '.join(said.getvalue().split())[:200]}). "
        f"Fetch it elsewhere, and name its folder or archive with {option('wordnet')}."
    )


def _gather(paths: Sequence[Path], language: str, folder: Path) -> None:
    """Copies the first English WordNet and the first Japanese table that are found into one folder."""
    needed = _ENGLISH | ({_TABLE} if language == "ja" else set())
    for place in (place for path in paths for place in _places(path)):
        lacking = needed - {file.name for file in folder.iterdir()}
        # Files of two English WordNets must not mix.
        wanted = lacking - _ENGLISH if (folder / "data.noun").exists() else lacking
        try:
            _copy(place, wanted, folder)
        except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
            raise InputError(f"{place}: cannot be read ({error}).") from None
    lacking = needed - {file.name for file in folder.iterdir()}
    if lacking & _ENGLISH:
        raise InputError(
            f"{listing(paths)}: no whole English WordNet there; {listing(sorted(lacking & _ENGLISH), 3)} not found. "
            f"Name NLTK's wordnet folder or archive with {option('wordnet')}, or leave that out to have it downloaded."
        )
    if lacking:
        raise InputError(
            f"{listing(paths)}: no {_TABLE} there. Name the Japanese WordNet with a second {option('wordnet')}."
        )


def _places(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return [path]
    found = [
        file.parent if file.name == "data.noun" else file
        for file in path.rglob("*")
        if file.name == "data.noun" or _ARCHIVE.fullmatch(file.name) or _JAPANESE.fullmatch(plain_name(file))
    ]
    # NLTK's data folder may also hold wordnet31 and wordnet2021, and an older omw.
    return sorted(found, key=lambda place: (place.stem != "wordnet", "omw-1.4" not in str(place), place))


def _copy(place: Path, wanted: set[str], folder: Path) -> None:
    def role(member: str) -> str:
        name = PurePosixPath(member).name
        return _TABLE if _JAPANESE.fullmatch(name) else name

    if not wanted:
        return
    if place.is_dir():
        for name in wanted & _ENGLISH & {file.name for file in place.iterdir()}:
            with (place / name).open("rb") as file:
                copy_within_limit(file, folder / name, place)
    elif plain_name(place).endswith(".tab"):
        if _TABLE in wanted:
            with unpacked(place) as plain, plain.open("rb") as file:
                copy_within_limit(file, folder / _TABLE, place)
    elif zipfile.is_zipfile(place):
        with zipfile.ZipFile(place) as archive:
            for member in (member for member in archive.namelist() if role(member) in wanted):
                with archive.open(member) as part:
                    copy_within_limit(part, folder / role(member), place)
    else:
        with tarfile.open(place) as tar:
            for info in tar:
                if info.isfile() and role(info.name) in wanted and (packed := tar.extractfile(info)):
                    copy_within_limit(packed, folder / role(info.name), place)
