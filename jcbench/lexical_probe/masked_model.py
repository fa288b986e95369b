"""A Hugging Face masked model: which weights it has, how it splits words, and which tokens spell a word."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from ..backends.local.weights import best_device, quieten
from ..errors import InputError, option
from ..spec.hashing import digest
from .entries import folded
from .mask_filler import MaskFiller
from .templates import MASK

_WORD_STARTS = ("▁", "Ġ")
_MODEL_FILES = (".safetensors", ".bin", ".json", ".txt", ".model")


class MaskedModel:
    """Only `filler` loads the weights."""

    def __init__(self, name: str, revision: str | None = None, trust_remote_code: bool = False) -> None:
        quieten()
        self.name = name
        self._source = {"revision": revision, "trust_remote_code": trust_remote_code}
        with self._loading():
            self._config = transformers.AutoConfig.from_pretrained(name, **self._source)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **self._source)
            self.revision = None if Path(name).is_dir() else self._commit(revision)
        if self._tokenizer.mask_token is None:
            raise InputError(
                f"{option('model')}: '{name}' has no mask token. Name a masked language model, such as BERT."
            )
        self.unknown: int | None = self._tokenizer.unk_token_id
        self._pieces: dict[str, list[int]] = {}

    def _commit(self, revision: str | None) -> str:
        """The hub's cache keeps a file in a folder that is named after its commit."""
        return Path(transformers.utils.cached_file(self.name, "config.json", revision=revision)).parent.name

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub client and transformers each raise their own kinds
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
            if "trust_remote_code" in str(error):
                cause = f"it runs code of its own. If you trust it, add {option('trust_remote_code', True)}."
            raise InputError(
                f"{option('model')}: '{self.name}' cannot be loaded as a masked language model, from a folder or "
                f"from the Hugging Face hub: {cause}"
            ) from None

    @cached_property
    def identity(self) -> str:
        """A model on the hub is known by its commit, and one in a folder by its files' content."""
        if self.revision:
            return digest(self.revision)
        hashes = {}
        for path in Path(self.name).iterdir():
            if path.suffix in _MODEL_FILES and path.is_file():
                with path.open("rb") as file:
                    hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
        return digest(hashes)

    def pieces(self, word: str) -> list[int]:
        """The word's tokens in running text. A mark that only says where the word starts is no piece of it."""
        if word not in self._pieces:
            tokens = [token for token in self._tokenizer.tokenize(f" {word}") if token not in _WORD_STARTS]
            self._pieces[word] = self._tokenizer.convert_tokens_to_ids(tokens)
        return self._pieces[word]

    def subwords(self, word: str) -> list[str]:
        return [self.spelling(token) for token in self.pieces(word)]

    def is_one_token(self, word: str) -> bool:
        pieces = self.pieces(word)
        return len(pieces) == 1 and pieces[0] not in self._special

    @cached_property
    def _special(self) -> set[int]:
        return set(self._tokenizer.all_special_ids)

    @cached_property
    def _spellings(self) -> dict[int, str]:
        ids = list(self._tokenizer.get_vocab().values())
        return {token: text.strip() for token, text in zip(ids, self._decoded(ids), strict=True)}

    def _decoded(self, ids: list[int]) -> list[str]:
        fast = getattr(self._tokenizer, "backend_tokenizer", None)
        rows = [[token] for token in ids]
        return list(fast.decode_batch(rows, False) if fast else map(self._tokenizer.decode, rows))

    def spelling(self, token: int) -> str:
        return self._spellings.get(token, "")  # an output layer may be wider than the vocabulary

    @cached_property
    def _by_spelling(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for token, text in self._spellings.items():
            if token not in self._special:
                found[folded(text)].append(token)
        return found

    def tokens_for(self, words: Sequence[str]) -> list[int]:
        """The tokens that count as one of the words: in any case, and with or without a space before them."""
        spelled = {token for word in words for token in self._by_spelling.get(folded(word), ())}
        return sorted(spelled | {self.pieces(word)[0] for word in words if self.is_one_token(word)})

    def encode(self, sentences: Sequence[str]) -> list[list[int]]:
        texts = [sentence.replace(MASK, self._tokenizer.mask_token) for sentence in sentences]
        rows: list[list[int]] = self._tokenizer(texts, return_attention_mask=False)["input_ids"]
        longest = min(self._tokenizer.model_max_length, getattr(self._config, "max_position_embeddings", 10**9))
        for sentence, row in zip(sentences, rows, strict=True):
            if row.count(self._tokenizer.mask_token_id) != 1:
                raise InputError(f"'{sentence[:80]}' must hold the mask token once. Take it out of the keyword.")
            if len(row) > longest:
                raise InputError(f"'{sentence[:80]}…' has {len(row):,} tokens; the model reads {longest}. Shorten it.")
        return rows

    def filler(self, device: str | None = None) -> MaskFiller:
        device = device or best_device()
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError):
            raise InputError(
                f"{option('device')}: there is no '{device}' here. Leave it out to have one chosen."
            ) from None
        with self._loading():
            # Half precision would reorder close predictions, and these models are small.
            network: Any
            network, found = transformers.AutoModelForMaskedLM.from_pretrained(
                self.name, **self._source | {"revision": self.revision}, dtype=torch.float32, output_loading_info=True
            )
            network.to(device).eval()
        if found["missing_keys"]:
            raise InputError(
                f"{option('model')}: '{self.name}' lacks weights that fill a mask ({min(found['missing_keys'])}), "
                "so its predictions would be random. Name the pretrained model, not one tuned for another task."
            )
        return MaskFiller(network, self._tokenizer.mask_token_id, self.encode([f"a {MASK} is a kind of it."])[0])
