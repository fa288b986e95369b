"""The answers on which judges differ most, from each other or from people, with the reasons given."""

from dataclasses import dataclass

from ..language import phrase
from ..results.result_set import ResultSet

MOST_CASES, MOST_AGAINST_PEOPLE = 60, 20
_MOST_CHARACTERS = 500_000  # of all the cases' texts, so that the page can still be mailed


@dataclass(frozen=True)
class Opinion:
    judge: str
    score: float
    reason: str


@dataclass(frozen=True)
class Case:
    group: str
    item: str
    model: str
    spread: float
    prompt: str
    reference: str
    answer: str
    opinions: list[Opinion]


def cases(results: ResultSet) -> list[Case]:
    """The widest spreads first. Groups take turns, since their scales may differ."""
    found = []
    for group in results.groups("items"):
        opinions: dict[tuple[str, str], list[Opinion]] = {}
        for row in sorted(results.rows("items", "reasons", group), key=lambda row: -row["score"]):
            opinion = Opinion(row["judge"], row["score"], _text(row["reason"]))
            opinions.setdefault((row["item"], row["model"]), []).append(opinion)
        for place, row in enumerate(results.rows("items", "disputed_answers", group)):
            prompt, reference, answer = (_text(row[key]) for key in ("prompt", "reference", "answer"))
            said = opinions.get((row["item"], row["model"]), [])
            found.append(
                (place, Case(group, row["item"], row["model"], row["spread"], prompt, reference, answer, said))
            )
    return _first(found, MOST_CASES)


def disagreements(results: ResultSet, study: str) -> list[Case]:
    """Of the panel and people, where a study has them."""
    found = []
    for group in results.groups(study):
        for place, row in enumerate(results.rows(study, "disagreements", group)):
            prompt, reference, answer = (_text(row[key]) for key in ("prompt", "reference", "answer"))
            said = [
                Opinion(phrase("The panel"), row["panel"], _text(row["panel_reasons"])),
                Opinion(phrase("The raters"), row["people"], _text(row["people_reasons"])),
            ]
            case = Case(group, row["item"], row["model"], abs(row["difference"]), prompt, reference, answer, said)
            found.append((place, case))
    return _first(found, MOST_AGAINST_PEOPLE)


def _first(found: list[tuple[int, Case]], most: int) -> list[Case]:
    kept, size = list[Case](), 0
    for _, case in sorted(found, key=lambda pair: pair[0])[:most]:
        if size > _MOST_CHARACTERS:
            break
        kept.append(case)
        size += len(case.prompt + case.reference + case.answer) + sum(len(one.reason) for one in case.opinions)
    return kept


def _text(value: object, most: int = 6000) -> str:
    text = value.strip() if isinstance(value, str) else ""
    return text if len(text) <= most else f"{text[: most * 2 // 3]}\n[…]\n{text[-most // 3 :]}"
