"""An answerer's reply read into the text that is judged."""

from ..spec.calls import Finish, Status
from ..spec.items import Item
from ..spec.thinking import fault_of, split_thinking
from .choices import is_decided


def read_answer(item: Item, finish: Finish, reply: str) -> tuple[Status, str | None]:
    """A complete reply is `unparsed` if it has no final text, or thinking that could not be split off."""
    if finish == "error":
        return finish, None
    split = split_thinking(reply)
    if finish == "truncated" and split.text and item.exact_match and is_decided(item, split.text):
        return "ok", split.text  # only the explanation after the choice was cut off
    if finish == "ok" and fault_of(reply):
        return "unparsed" if split.finished else "truncated", split.text
    return finish, split.text
