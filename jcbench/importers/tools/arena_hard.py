"""Arena-Hard's judgments: two games against a baseline, which is shown first in the first."""

from ...language import Note
from ...readers.cells import Table
from ...readers.reading import Reading
from ...spec.dataset import Dataset
from ..pairwise import meaning
from .fastchat_prompts import shown_in
from .tool_log import Log, Record, name_in


def read_arena_hard(table: Table, reading: Reading) -> Dataset | None:
    if not {"games", "model", "judge"} <= set(table.rows):
        return None
    log = Log(table.name, "Arena-Hard", table.unit, reading)
    template = "A strong verdict such as A>>B counts as one win. Arena-Hard's own score counts it as three."
    log.notes.append(Note("strong_verdicts", template))
    for line, record in table.plain().records():
        with log.record(line):
            models = [record.get("baseline") or "baseline", name_in(record, "model")]
            shown = shown_in(_prompt(record["games"][0] or {}))
            item = log.item(name_in(record, "question_id", "uid"), shown.prompt, {"category": record.get("category")})
            sides = list(zip(models, shown.answers if len(shown.answers) == 2 else [None, None], strict=True))
            for game, order in zip(record["games"], (sides, sides[::-1]), strict=False):
                reply = (game or {}).get("judgment")
                winner = "error" if not game else game["score"] if meaning(game["score"]) else None
                log.verdict(
                    item, name_in(record, "judge"), order, winner, reply["answer"] if isinstance(reply, dict) else reply
                )
    return log.dataset()


def _prompt(game: Record) -> str | None:
    text = game["prompt"][-1]["content"] if game.get("prompt") else game.get("user_prompt")
    return text if isinstance(text, str) else None
