"""A clone of the Japanese culture benchmark's repository (github.com/u-10bei/jp-culture-benchmark).

Its files are joined by `id`, since a prompt's wording can differ between them.
"""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from ..errors import InputError, counted, listing
from ..judging import choices
from ..language import Note, phrase
from ..readers.cells import identifier
from ..readers.jamcqa_files import read_questions
from ..readers.json_files import storable_record
from ..readers.tables import read_table
from ..readers.text_files import read_text
from ..spec import jamcqa
from ..spec.calls import api_identity
from ..spec.dataset import CORRECT, EXACT_MATCH, Dataset
from ..spec.references import WRITER
from ..spec.thinking import has_thinking
from .dataset_builder import Records

_TYPES = "abc"
_SCALE = (1.0, 5.0)
_REFERENCES = "human"  # answers_human.jsonl; neither it nor its drafts is an answerer
_CLAUDE = "claude-sonnet-4-5-20250929"
_SAME_AS_CLAUDE = {"model_id": f"anthropic/{_CLAUDE}", "identity": api_identity(f"anthropic/{_CLAUDE}")}
_BASES = {"qwen3-swallow-8b": "qwen3-8b", "gpt-oss-swallow-20b": "gpt-oss-20b", "llm-jp-4-swallow-sft1": "llmjp-v4-8b"}

Rows = dict[str, tuple[dict[str, Any], str]]
"""A file's records by id, each with its place."""


def is_poster_repository(path: Path) -> bool:
    return any((path / part / f"type_{kind}").is_dir() for part in ("questions", "results") for kind in _TYPES)


def read_poster_repository(path: Path) -> Dataset:
    reader = _Reader(path)
    for kind in _TYPES:
        reader.judged_type(kind)
    reader.multiple_choice()
    return reader.finished()


def _rows(path: Path, key: str, *compared: str) -> Rows:
    """A record that a resumed script wrote twice counts once, if the two agree in the `compared` fields."""
    if not read_text(path).strip():
        return {}
    table = read_table(path, lambda _: False)
    found: Rows = {}
    for line, row in table.records():
        row = storable_record(row)
        name, place = identifier(row.get(key)), table.place(line)
        if name is None:
            raise InputError(f"{place}: the record has no '{key}'.")
        if name in found and any(found[name][0].get(field) != row.get(field) for field in compared):
            raise InputError(f"{place}: '{name}' is also in {found[name][1]}, with other content. Delete one.")
        found.setdefault(name, (row, place))
    return found


def _by_model(folder: Path, prefix: str) -> dict[str, Path]:
    return {path.stem.removeprefix(prefix): path for path in sorted(folder.glob(f"{prefix}*.jsonl"))}


def _text(row: dict[str, Any], key: str, place: str) -> str | None:
    if not isinstance(row.get(key), str | None):
        raise InputError(f"{place}: '{key}' must be text.")
    return row.get(key)


def _score(stated: object) -> float | None:
    score = stated.get("score") if isinstance(stated, dict) else stated
    if isinstance(score, str) and score.strip().isdecimal():
        return float(score)
    return float(score) if isinstance(score, int | float) and not isinstance(score, bool) else None


class _Reader:
    def __init__(self, root: Path) -> None:
        self.root, self.records = root, Records()
        self.rewritten, self.other_reference, self.textless = Counter[str](), Counter[str](), Counter[str]()
        self.no_choice = Counter[str]()

    def judged_type(self, kind: str) -> None:
        questions, answers, results = (
            self.root / part / f"type_{kind}" for part in ("questions", "answers", "results")
        )
        texts, scores = _by_model(answers, "answers_"), _by_model(results, "scores_")
        names = ["questions_claude.jsonl", "questions.jsonl"][kind != "a" :]
        file = next((questions / name for name in names if (questions / name).is_file()), None)
        if file is None:
            if texts or scores:
                raise InputError(f"{questions / names[0]}: no such file, though Type {kind.upper()} has answers.")
            return
        asked = self._questions(file, kind)

        def joined(path: Path, *compared: str) -> Rows:
            rows = _rows(path, "id", *compared)
            for item in sorted(rows.keys() - asked):
                raise InputError(f"{rows[item][1]}: '{item}' is not among the questions of {file}.")
            return rows

        for model, path in texts.items():
            for item, (row, place) in joined(path, "answer").items() if model != f"{_REFERENCES}_draft" else ():
                if "answer" not in row:
                    raise InputError(f"{place}: the record has no 'answer'.")
                if model == _REFERENCES:
                    self._reference(item, _text(row, "answer", place))
                elif (text := _text(row, "answer", place)) is None:
                    self.textless[model] += 1
                else:
                    self.records.answers[item, model] = text
        judged = {model: joined(path, "scores", "target_answer") for model, path in scores.items()}
        self._judgments({model: rows for model, rows in judged.items() if not model.startswith(_REFERENCES)})

    def _questions(self, file: Path, kind: str) -> set[str]:
        rows = _rows(file, "id", "prompt")
        for item, (row, place) in rows.items():
            if item in self.records.items or not (_text(row, "prompt", place) or "").strip():
                raise InputError(f"{place}: a question needs a 'prompt', and an id that no other type uses.")
            limits = row.pop("constraints", None) or {}
            if not isinstance(limits, dict) or type(limits.get("max_chars", 1)) is not int:
                raise InputError(f"{place}: 'constraints' must be an object whose max_chars is a whole number.")
            fields = {"axis": kind.upper(), "theme": row.pop("theme_name", None), "rubric": f"poster-{kind}"}
            fields |= {key: value for key, value in (row | limits).items() if key not in ("id", "type")}
            fields["prompt"] = row["prompt"].strip()
            self.records.items[item] = {key: value for key, value in fields.items() if value not in (None, "")}
        return set(rows)

    def _reference(self, item: str, text: str | None) -> None:
        if text and text.strip() and "reference" not in self.records.items[item]:
            self.records.items[item] |= {"reference": text.strip(), WRITER: "anthropic"}

    def _judgments(self, judged: dict[str, Rows]) -> None:
        given = [row.get("scores") for rows in judged.values() for row, _ in rows.values()]
        usual = Counter(frozenset(found) for found in given if isinstance(found, dict) and found).most_common(1)
        criteria = sorted(usual[0][0]) if usual else []
        for model, rows in judged.items():
            for item, (row, place) in rows.items():
                # The panel must see the very text that these scores are of, whatever the answers file says now.
                stored, target = self.records.answers.get((item, model)), _text(row, "target_answer", place)
                if stored is None and target is None:
                    raise InputError(f"{place}: it has no target_answer, and no answers file has its text.")
                if target is not None and (stored is None or stored.strip() != target.strip()):
                    self.rewritten[model] += stored is not None
                    self.records.answers[item, model] = target
                seen = _text(row, "reference_answer", place)
                self._reference(item, seen)
                if seen and seen.strip() != self.records.items[item].get("reference"):
                    self.other_reference[model] += 1
                stated = row["scores"] if isinstance(row.get("scores"), dict) else {}
                scores = {name: _score(stated.get(name)) for name in criteria}
                judge = identifier(row.get("judge_model")) or _CLAUDE
                reply = json.dumps(stated or row, ensure_ascii=False)
                self.records.judge(item, model, judge, scores, _SCALE, reply)

    def multiple_choice(self) -> None:
        folder = self.root / "questions" / "jamcqa"
        chosen, every, dev = (
            read_questions(path) if (path := folder / f"{name}.jsonl").is_file() else []
            for name in ("test", "test_all", "dev")
        )
        questions = {question.qid: question for question in [*every, *chosen]}
        asked = {question.qid: question for question in chosen}
        for model, path in _by_model(self.root / "results" / "jamcqa", "answers_").items():
            for qid, (row, place) in _rows(path, "qid", "predicted", "is_correct").items():
                if qid not in questions:
                    raise InputError(f"{place}: '{qid}' is not among the questions of {folder / 'test.jsonl'}.")
                asked[qid] = questions[qid]
                letter, right = _text(row, "predicted", place) or "", jamcqa.LETTERS[asked[qid].answer_index]
                if row.get("correct") not in (None, right) or row.get("is_correct") not in (None, letter == right):
                    raise InputError(f"{place}: 'correct' or 'is_correct' contradicts the question's answer, {right}.")
                self.records.answers[qid, model] = letter
                score = {CORRECT: float(letter == right)}
                reply = _text(row, "raw_output", place) if letter or row.get("raw_output") else ""
                self.no_choice[model] += reply is not None and (not reply.strip() or has_thinking(reply))
                self.records.judge(qid, model, EXACT_MATCH, score, choices.SCALE, reply)
        items = [jamcqa.item_for(question, dev, "poster") for question in asked.values()]
        self.records.items |= {item.id: item.fields for item in items}
        if any(item.prompt is None for item in items):
            template = "JamC-QA cannot be asked afresh without the examples in {file}."
            file = (folder / "dev.jsonl").relative_to(self.root)
            self.records.notes.append(Note("no_jamcqa_examples", template, file=file))

    def finished(self) -> Dataset:
        records = self.records
        if not records.items:
            raise InputError(f"{self.root}: it has the poster's folders, but no questions in them.")
        models = {model for _, model in records.answers}
        records.models = {model: {"base": base} for model, base in _BASES.items() if base in models}
        records.models |= dict.fromkeys(("claude", _CLAUDE), _SAME_AS_CLAUDE)
        written = {
            key: text or "" for key, text in records.answers.items() if "exact_match" not in records.items[key[0]]
        }
        broken = Counter(model for (_, model), text in written.items() if not text.strip() or has_thinking(text))
        faults = {
            "answers_rewritten": phrase("differ from the text that was scored, which is the one imported"),
            "null_answers": phrase("are null in their files, and are imported only where a score holds their text"),
            "other_reference": phrase("were scored against another reference than the one in answers_human.jsonl"),
            "empty_or_thinking_answers": phrase(
                "are empty or hold thinking. They are kept as they are, and the audit shows results both ways"
            ),
            "broken_choices": phrase(
                "to JamC-QA are broken: the reply was empty or held thinking. They are kept as recorded, and the "
                "leaderboard shows results both ways"
            ),
        }
        tallies = self.rewritten, self.textless, self.other_reference, broken, self.no_choice
        for kind, counts in zip(faults, tallies, strict=True):
            if each := [phrase("{name} {count:,}", name=model, count=n) for model, n in sorted(counts.items()) if n]:
                template = "Some answers ({counts}) {fault}."
                records.notes.append(Note(kind, template, counts=listing(each), fault=faults[kind]))
        drafted = sum(WRITER in fields for fields in records.items.values())
        records.notes.append(
            Note(
                "drafted_references",
                "{references} are marked as the anthropic family's, since the repository's references were largely "
                "drafted by Claude. Its summary and comparison files are not read: some are older than its scores, so "
                "means can differ from the published ones.",
                references=counted(drafted, "reference"),
            )
        )
        return records.dataset(str(self.root))
