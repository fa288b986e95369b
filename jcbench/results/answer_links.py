"""Links to the report's explorer of answers."""

from urllib.parse import urlencode


def answers_link(**filters: str) -> str:
    return f"#answers?{urlencode(filters)}"


def filter_of(by: str) -> str:
    """The filter that picks one of the groups of --by."""
    return by if by in ("item", "model", "judge", "axis") else "group"
