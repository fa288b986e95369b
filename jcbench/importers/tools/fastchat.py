"""FastChat's llm_judge (MT-Bench and its translations): scores, verdicts, questions, answers, people's votes."""

import re

from ...errors import InputError
from ...language import Note
from ...readers.cells import Table, number
from ...readers.reading import Reading
from ...spec.calls import Status
from ...spec.dataset import HUMAN, Dataset
from .fastchat_prompts import Shown, conversation, shown_in
from .tool_log import Log, Record, name_in

_SCALE = (1.0, 10.0)
_ERROR = "$ERROR$"


def read_fastchat(table: Table, reading: Reading) -> Dataset | None:
    keys = set(table.rows)
    if "question_id" not in keys or table.rows.empty:
        return None
    if "turns" in keys and not keys & {"model", "model_id"}:
        return _questions(table, reading)
    if {"g1_winner", "g2_winner"} <= keys:
        read = _pair
    elif (
        {"model", "judgment", "score"} <= keys
        and keys & {"tstamp", "user_prompt", "judge_prompt"}
        and keys & {"judge", "judge_model"}
    ):
        read = _single
    elif {"conversation_a", "conversation_b", "winner"} <= keys:
        read = _vote
    elif {"model_id", "choices"} <= keys:
        read = _answer
    else:
        return None
    if "m1_score" in keys:
        raise InputError(
            f"{table.name}: these verdicts were worked out from single scores, and no judge saw a pair. "
            "Import the file of single scores instead."
        )
    log = Log(table.name, "FastChat", table.unit, reading)
    for line, record in table.plain().records():
        with log.record(line):
            read(log, record)
    dataset = log.dataset(parsed=True)
    if unknown := int(dataset.answers["text"].isna().sum()):
        template = "The text of {count:,} of the answers could not be told from the judge's prompt."
        dataset.notes.append(Note("answer_text_unknown", template, count=unknown))
    return dataset


def _questions(table: Table, reading: Reading) -> Dataset:
    """question.jsonl. Its references are left out, since the judges are shown others."""
    log = Log(table.name, "FastChat", table.unit, reading)
    for line, record in table.plain().records():
        with log.record(line):
            for turn in range(1, len(record["turns"]) + 1):
                _item(log, record, Shown(conversation(record["turns"][:turn])), turn)
    return log.items_alone()


def _judge(record: Record) -> str:
    judge = record.get("judge")
    if isinstance(judge, str) and (listed := re.match(r"""[\[(]["']([^"']+)""", judge)):  # a list, saved as CSV
        return listed[1]
    return name_in(record | {"judge": judge[0] if isinstance(judge, list) else judge}, "judge", "judge_model")


def _item(log: Log, record: Record, shown: Shown, turn: int | None = None) -> str:
    question = name_in(record, "question_id")
    if turn is None:
        turn = int(float(record.get("turn") or 1 + ("multi-turn" in str(record.get("judge")))))
    fields = {"reference": shown.reference, "turn": str(turn), "category": record.get("category")}
    return log.item(question if turn == 1 else f"{question}-turn{turn}", shown.prompt, fields, question)


def _shown(record: Record, prompt_key: str, *answer_keys: str) -> Shown:
    if all(isinstance(record.get(key), str) for key in ("question", *answer_keys)):
        return Shown(record["question"], record.get("reference"), [record[key].strip() for key in answer_keys])
    shown = shown_in(record.get(prompt_key))
    return shown if len(shown.answers) == len(answer_keys) else Shown()


def _single(log: Log, record: Record) -> None:
    shown = _shown(record, "user_prompt", "answer")
    item, text, reply = _item(log, record, shown), next(iter(shown.answers), None), record["judgment"]
    model = log.model(item, name_in(record, "model"), text)
    value, status = number(record["score"]), _failure(reply)
    if value is None or (value == value and value != -1):
        status = "ok"
    log.answer(item, model, text, "error" if text == _ERROR else "ok")
    log.score(item, model, _judge(record), record["score"], _SCALE, status=status, reply=reply)


def _failure(reply: str | None) -> Status:
    return "error" if reply is None or reply.strip() == _ERROR else "unparsed"


def _pair(log: Log, record: Record) -> None:
    """The second game shows the models in the other order, and its winner names a model, not a position."""
    shown = _shown(record, "g1_user_prompt", "answer_1", "answer_2")
    item, keys = _item(log, record, shown), ["model_1", "model_2"]
    texts = dict(zip(keys, shown.answers, strict=False))
    for game, order in (("g1", keys), ("g2", keys[::-1])):
        winner, reply = record[f"{game}_winner"], record.get(f"{game}_judgment")
        if winner == "error" and _failure(reply) == "unparsed":
            winner = None
        winner = {order[0]: "first", order[1]: "second"}.get(winner, winner)
        log.verdict(item, _judge(record), [(name_in(record, key), texts.get(key)) for key in order], winner, reply)


def _vote(log: Log, record: Record) -> None:
    turn = int(record.get("turn") or 1)
    a, b = ([message["content"] for message in record[f"conversation_{side}"][: 2 * turn]] for side in "ab")
    item, judge = _item(log, record, Shown(conversation(a[::2]))), _judge(record)
    sides = [(name_in(record, "model_a"), conversation(a[1::2])), (name_in(record, "model_b"), conversation(b[1::2]))]
    person = judge.startswith(("expert_", "author_", "arena_user_"))
    log.verdict(item, HUMAN + judge if person else judge, sides, record["winner"], None)


def _answer(log: Log, record: Record) -> None:
    turns = record["choices"][0]["turns"]
    for turn in range(1, len(turns) + 1):
        item, text = _item(log, record, Shown(), turn), conversation(turns[:turn])
        model = log.model(item, name_in(record, "model_id"), text)
        log.answer(item, model, text, "error" if text == _ERROR else "ok")
