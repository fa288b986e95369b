"""Prompts that begin alike, computed so that each shared token is read once.

Attention is the only part of a plain transformer that looks beyond one token. So the distinct tokens go through
the network as one row, each with its true position, and attention shows each only its own prompt.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import transformers

# A list and not a rule, because a convolution, a window or a position bias would give wrong numbers silently.
FAMILIES = ["llama", "mistral", "mixtral", "qwen2", "qwen3", "qwen3_moe", "phi3", "olmo2", "smollm3"]
FAMILIES += ["granite", "granitemoehybrid"]
_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")  # the others depend on the longest prompt in the pass
_NAME = "jcbench"
_CPU_TOKENS = 1024  # in one pass; more outgrow the processor's caches
_GROWTH = 128  # tokens; growing by one would copy all keys and values at every step
_sdpa = transformers.AttentionInterface()["sdpa"]


def _attention(module: Any, query: Any, key: Any, value: Any, *_: Any, layout: Any, **more: Any) -> tuple[Any, None]:
    return layout.attend(module, query, key, value, more["scaling"]), None


transformers.AttentionInterface.register(_NAME, _attention)


def can_share(network: Any) -> bool:
    config = network.config
    return (
        config.model_type in FAMILIES
        and type(network).__module__.startswith("transformers.models.")
        and config._attn_implementation == "sdpa"
        and getattr(config, "is_causal", True)
        and not getattr(config, "sliding_window", None)
        and set(getattr(config, "layer_types", None) or []) <= {"full_attention"}
        and config.rope_parameters.get("rope_type") in _FIXED_ROTATIONS
    )


@contextmanager
def _own_attention(network: Any) -> Iterator[None]:
    network.set_attn_implementation(_NAME)
    try:
        yield
    finally:
        network.set_attn_implementation("sdpa")


def _logits(network: Any, layout: Any, tokens: Any, positions: Any, wanted: list[int]) -> Any:
    """After the last attention, only the wanted columns matter: the last MLP and the output layer skip the rest."""

    def pick(_: Any, given: Any) -> Any:
        return given[0][:, wanted]

    def put_back(_: Any, __: Any, picked: Any) -> Any:
        whole = picked.new_zeros((*tokens.shape, picked.shape[-1]))
        whole[:, wanted] = picked
        return whole

    layer = network.model.layers[-1]
    mlp = layer.mlp if hasattr(layer, "mlp") else layer.shared_mlp
    with (
        _own_attention(network),
        mlp.register_forward_pre_hook(pick),
        mlp.register_forward_hook(put_back),
        # Not logits_to_keep, whose tensor would be on the wrong device when the model is spread over several.
        network.lm_head.register_forward_pre_hook(pick),
    ):
        return network(input_ids=tokens, position_ids=positions, use_cache=False, layout=layout).logits


def _in_common(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


def _passes(prompts: Sequence[Sequence[int]], tokens: int, rows: int) -> Iterator[list[int]]:
    group: list[int] = []
    size = 0
    for at in sorted(range(len(prompts)), key=lambda at: list(prompts[at])):
        added = len(prompts[at]) - (_in_common(prompts[group[-1]], prompts[at]) if group else 0)
        if group and (size + added > tokens or len(group) == rows):
            yield group
            group, size = [], 0
        group.append(at)
        size += added
    if group:
        yield group


def read(network: Any, prompts: Sequence[Sequence[int]], tokens: int, rows: int) -> Iterator[tuple[list[int], Any]]:
    """Some of the prompts' indices at a time, with logits for the token after each.

    A pass holds at most so many rows and, unless one prompt needs more, so many tokens.
    """
    tree = None
    for group in _passes(prompts, min(tokens, _CPU_TOKENS) if network.device.type == "cpu" else tokens, rows):
        tree = Tree(network, [prompts[at] for at in group], tree)
        yield group, tree.read()


class Tree:
    """The distinct tokens of some prompts, but for those inherited from the last prompt of an earlier tree.

    A prompt's path lists where its keys and values are, among the inherited ones followed by the new.
    """

    def __init__(self, network: Any, prompts: Sequence[Sequence[int]], earlier: "Tree | None" = None) -> None:
        # So sorted, none shares more with an earlier prompt than with the one just before it.
        ordered = sorted(set(map(tuple, prompts)))
        self.network = network
        self.inherited = _in_common(earlier.last, ordered[0][:-1]) if earlier else 0
        self.last: tuple[int, ...] = ordered[0][: self.inherited]
        self.last_seen: dict[Any, list[Any]] = earlier.last_seen if earlier else {}  # keys and values, by layer
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.branches: list[tuple[slice, Any]] = []  # the tokens that a prompt adds, and its path
        paths = {self.last: list(range(self.inherited))}
        for prompt in ordered:
            shared, start = _in_common(self.last, prompt), len(self.tokens)
            self.tokens += prompt[shared:]
            self.positions += range(shared, len(prompt))
            path = [*paths[self.last][:shared], *range(self.inherited + start, self.inherited + len(self.tokens))]
            self.branches.append((slice(start, len(self.tokens)), torch.tensor(path, device=network.device)))
            self.last, paths[prompt] = prompt, path
        self.paths = [paths[tuple(prompt)] for prompt in prompts]

    def read(self) -> Any:
        """Logits for the token after each prompt."""
        tokens, positions = (torch.tensor([row], device=self.network.device) for row in (self.tokens, self.positions))
        return _logits(self.network, self, tokens, positions, [path[-1] - self.inherited for path in self.paths])[0]

    def attend(self, module: Any, query: Any, key: Any, value: Any, scaling: float) -> Any:
        if self.inherited:
            pairs = zip(self.last_seen[module], (key, value), strict=True)
            key, value = (torch.cat([old[:, :, : self.inherited], new], 2) for old, new in pairs)
        parts = []
        for added, path in self.branches:
            new, whole, mask = added.stop - added.start, len(path), None
            if 1 < new < whole:  # without a mask, one token sees everything and a whole prompt is causal
                mask = torch.ones((new, whole), dtype=torch.bool, device=query.device).tril(whole - new)[None, None]
            self.last_seen[module] = [states.index_select(2, path.to(states.device)) for states in (key, value)]
            parts.append(_sdpa(module, query[:, :, added], *self.last_seen[module], mask, scaling=scaling)[0])
        return torch.cat(parts, 1)


class Continuations(Tree):
    """Prompts that go on token by token, once they are read. Each has a row of keys and values, padded on the left."""

    def __init__(self, network: Any, prompts: Sequence[Sequence[int]]) -> None:
        super().__init__(network, prompts)
        self.width = max(map(len, prompts))
        self.padded = torch.tensor([[0] * (self.width - len(path)) + path for path in self.paths])
        self.lengths = torch.tensor([len(prompt) for prompt in prompts], device=network.device)
        self.stored: dict[Any, list[Any]] = {}
        self.mask: Any = None

    def step(self, tokens: Any) -> Any:
        """Logits for what follows one more token in each row."""
        positions = self.lengths[:, None]
        self.width, self.lengths = self.width + 1, self.lengths + 1
        self.mask = (torch.arange(self.width, 0, -1, device=positions.device) <= self.lengths[:, None])[:, None, None]
        return _logits(self.network, self, tokens[:, None], positions, [0])[:, 0]

    def keep(self, rows: Any) -> None:
        """Drops all other rows, and the padding that only they needed."""
        self.lengths = self.lengths[rows]
        spare = self.width - int(self.lengths.max())
        self.width -= spare
        for pair in self.stored.values():
            pair[:] = [states[rows.to(states.device), :, spare:] for states in pair]

    def attend(self, module: Any, query: Any, key: Any, value: Any, scaling: float) -> Any:
        if self.mask is None:
            self.stored[module] = [states[0][:, self.padded].transpose(0, 1) for states in (key, value)]
            attended = super().attend(module, query, key, value, scaling)
            self.last_seen.clear()
            return attended
        pair = self.stored[module]
        if pair[0].shape[2] < self.width:
            pair[:] = [torch.nn.functional.pad(states, (0, 0, 0, _GROWTH)) for states in pair]
        for states, new in zip(pair, (key, value), strict=True):
            states[:, :, self.width - 1] = new[:, :, 0]
        seen = (states[:, :, : self.width] for states in pair)
        return _sdpa(module, query, *seen, self.mask.to(query.device), scaling=scaling)[0]
