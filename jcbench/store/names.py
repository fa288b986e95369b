"""Who judges and who answers in a database, without loading its scores."""

from pathlib import Path

import pandas as pd

from ..spec.dataset import Dataset
from .reader import reading


def load_names(path: Path) -> Dataset:
    """`judgments` holds only each `judge`, and `answers` only each `model`."""
    with reading(path) as connection:
        judges, answerers, models = (
            connection.execute(query).df()
            for query in (
                "SELECT name AS judge FROM current_roles WHERE kind = 'judge'",
                "SELECT name AS model FROM current_roles WHERE kind = 'model'",
                "SELECT name, family, identity, base FROM current_models",
            )
        )
    return Dataset(judges[:0], judges, answerers, pd.DataFrame(), models, path.name)
