"""The explorer's entries as compressed lines of JSON, as many as fit."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, takewhile

from ...language import joined, phrase
from ...results.labels import column_label
from ...spec.thinking import split_thinking
from . import Explorer
from .compared_pairs import ORDER_MATTERED
from .opinions import Entry, Opinion

MOST_BYTES = 4_000_000  # in the page, so that it can still be mailed
MOST_OPINIONS = 100_000  # so that it opens at once
MOST_CHARACTERS = 20_000  # of one text
_READ_AT_ONCE = 3000  # entries

Say = Callable[[object], str]


@dataclass(frozen=True)
class Packed:
    """`scores` opens with a line that describes the filters. `texts` has a line for each of the first entries."""

    scores: str
    texts: str
    notes: list[str]


def packed(explorer: Explorer, say: Say) -> Packed:
    sizes = accumulate(len(entry.opinions) or 1 for entry in explorer.entries)
    entries = explorer.entries[: sum(1 for _ in takewhile(lambda size: size <= MOST_OPINIONS, sizes))]
    lines = [_filters(entries, explorer.by, say), *(_scores(entry, say) for entry in entries)]
    scores, _ = _compressed(lines, float("inf"))
    texts, count = _compressed(_texts(explorer, entries, say) if explorer.texts else [], MOST_BYTES - len(scores))
    notes: list[str] = [note for note in explorer.dataset.notes if note.kind == "scores_reversed"]
    if len(entries) < len(explorer.entries):
        template = "The page has room for {most:,} judgments, so it lists only the {shown:,} most disputed of {all:,}."
        notes.append(phrase(template, most=MOST_OPINIONS, shown=len(entries), all=len(explorer.entries)))
    if not explorer.texts:
        notes.append(phrase("Prompts, references, answers and reasons were left out of this report."))
    elif count < len(entries):
        template = (
            "The page has room for {size:g} MB of answers, so it has the texts and reasons of only the {shown:,} most "
            "disputed of {all:,}. The rest show their scores. --axis or --exclude makes room."
        )
        notes.append(phrase(template, size=MOST_BYTES / 1e6, shown=count, all=len(entries)))
    return Packed(scores, texts, notes)


def _compressed(lines: Iterable[object], room: float) -> tuple[str, int]:
    """In base64, with the number of lines taken before the room ran out."""
    packer, data, count = zlib.compressobj(4), bytearray(), 0
    for line in lines:
        text = json.dumps(line, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        data += packer.compress(f"{text}\n".encode(errors="replace"))
        count += 1
        if len(data) * 4 / 3 > room:
            break
    return base64.b64encode(data + packer.flush()).decode(), count


def _statuses(entry: Entry) -> list[str]:
    failed = {status for one in entry.opinions.values() for status in one.failed}
    found = {*entry.statuses, *(f"judgment_{status}" for status in failed), *["unscored"] * (not entry.panel)}
    return sorted(found) or ["ok"]


def _status_label(status: str) -> str:
    if status.startswith("judgment_"):
        return phrase("judgment: {status}", status=phrase(status.removeprefix("judgment_")))
    labels = {
        "ok": phrase("nothing wrong"),
        "unscored": phrase("no judge scored it"),
        ORDER_MATTERED: phrase("the order changed a verdict"),
    }
    return labels.get(status) or phrase("answer: {status}", status=phrase(status))


def _values(entry: Entry) -> dict[str, list[str]]:
    """By filter, the values that find the entry."""
    own = {"model": list(entry.models), "item": [entry.item], "status": _statuses(entry)}
    return own | {name: [value] for name, value in entry.filters.items()}


def _filters(entries: list[Entry], by: str | None, say: Say) -> list[object]:
    found: dict[str, set[str]] = {
        name: set() for name in ("model", "judge", "item", "axis", "group", "scale", "status")
    }
    for entry in entries:
        for name, values in (_values(entry) | {"judge": list(entry.opinions)}).items():
            found[name].update(values)
    return [
        {
            "name": name,
            "label": say(column_label(by if by and name == "group" else name)),
            "options": [[value, say(_status_label(value) if name == "status" else value)] for value in sorted(given)],
        }
        for name, given in found.items()
    ]


def _scores(entry: Entry, say: Say) -> object:
    def known(**numbers: float | None) -> dict[str, float]:
        return {name: round(number, 4) for name, number in numbers.items() if number is not None}

    def opinion(one: Opinion) -> dict[str, object]:
        texts = {
            "judge": one.judge,
            "person": one.person,
            "criteria": one.criteria,
            "verdict": one.verdict and say(one.verdict),
            "winners": [[say(label), say(winner)] for label, winner in one.winners],
            "failed": say(joined(map(phrase, sorted(set(one.failed))), ", ")) if one.failed else "",
        }
        numbers = known(score=one.score, fromPanel=one.from_panel, fromPeople=one.from_people)
        return {name: value for name, value in texts.items() if value} | numbers

    opinions = sorted(entry.opinions.values(), key=lambda one: (one.person, one.judge))
    numbers = known(spread=entry.spread, fromPeople=entry.from_people)
    widths = {"width": entry.width, "peoplesWidth": entry.peoples_width}
    return {"values": _values(entry), "opinions": list(map(opinion, opinions))} | numbers | widths


def _texts(explorer: Explorer, entries: list[Entry], say: Say) -> Iterator[object]:
    """An item's prompt and reference go with its first entry."""

    def shown(value: object) -> str:
        text = "" if value is None or value != value else say(value).strip()
        most = MOST_CHARACTERS
        return text if len(text) <= most else f"{text[: most * 2 // 3]}\n[…]\n{text[-most // 3 :]}"

    dataset = explorer.dataset
    asked = {item: rest for item, *rest in dataset.items.reindex(columns=["item", "prompt", "reference"]).to_numpy()}
    answers = {(item, model): text for item, model, text in dataset.answers[["item", "model", "text"]].to_numpy()}
    for start in range(0, len(entries), _READ_AT_ONCE):
        batch = entries[start : start + _READ_AT_ONCE]
        replies = defaultdict[object, list[tuple[str, str, str]]](list)
        for reader in dict.fromkeys(entry.read_replies for entry in batch):
            for key, judge, label, text in reader(
                list({entry.item for entry in batch if entry.read_replies is reader})
            ):
                replies[reader, key].append((judge, label, text))
        for entry in batch:
            yield {
                "asked": list(map(shown, asked.pop(entry.item, []))),
                "answers": [shown(answers.get((entry.item, model))) for model in entry.models],
                "replies": [
                    [judge, label and say(label), shown(_without_thinking(text))]
                    for judge, label, text in replies[entry.read_replies, (entry.item, entry.models)]
                ],
            }


def _without_thinking(reply: str) -> str:
    """A reason in JSON may quote a thinking tag. Thinking that never ended is all there is to show."""
    return reply if reply.lstrip().startswith(("{", "```")) else split_thinking(reply).text or reply
