"""The rubrics that a database holds."""

from ..spec.rubric import Rubric
from .schema import Connection


def stored_rubrics(connection: Connection) -> dict[str, Rubric]:
    """By version, oldest first."""
    rows = connection.execute("SELECT version, rubric FROM stored_rubrics ORDER BY seq").fetchall()
    return {version: Rubric.model_validate_json(text) for version, text in rows}
