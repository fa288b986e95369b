"""Models and judges that only a file's name, or its folder's, gives."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..errors import listing
from ..language import Note, phrase
from ..readers.compressed_files import plain_name
from ..readers.reading import Reading
from ..spec.dataset import JUDGMENT, UNNAMED_JUDGE, UNNAMED_MODEL, Dataset
from ..spec.paths import PathLike


def _names(path: PathLike) -> list[str]:
    """The file's, then its folder's, and so on upwards."""
    return [Path(plain_name(path := Path(path).absolute())).stem, *path.parts[-2::-1]]


def named_by_path(source: PathLike | pd.DataFrame, reading: Reading) -> Reading:
    """With {file} and {folder} filled in, in the model's and the judge's name."""
    if isinstance(source, pd.DataFrame) or Path(source).is_dir():
        return reading
    file, folder, *_ = _names(source)
    model, judge = (
        name and name.replace("{file}", file).replace("{folder}", folder) for name in (reading.model, reading.judge)
    )
    return replace(reading, model=model, judge=judge)


def role_by_path(
    sources: Sequence[PathLike | pd.DataFrame], datasets: Sequence[Dataset]
) -> dict[int, tuple[str, str, Note]]:
    """Files that name no model, or no judge, and score the same things differently are of several.

    They are called by the nearest part of their paths that tells them apart. Gives each one's role and name.
    """
    key = [*JUDGMENT, "criterion"]
    paths = {at: _names(source) for at, source in enumerate(sources) if not isinstance(source, pd.DataFrame)}
    for role, unnamed in (("model", UNNAMED_MODEL), ("judge", UNNAMED_JUDGE)):
        parts = {
            at: datasets[at].scores for at in paths if len(paths) > 1 and (datasets[at].scores[role] == unnamed).any()
        }
        if len(parts) < 2:
            continue
        scores = pd.concat([rows.assign(file=at) for at, rows in parts.items()])
        for level in range(min(len(paths[at]) for at in parts)) if _conflict(scores, key) else ():
            names = {at: paths[at][level] for at in parts}
            if not _conflict(scores.assign(**{role: scores["file"].map(names)}), key):
                template = "The files name no {role}, so each is called by its path: {names}."
                note = Note("named_by_path", template, role=phrase(role), names=listing(sorted(set(names.values()))))
                return {at: (role, name, note) for at, name in names.items()}
    return {}


def _conflict(scores: pd.DataFrame, key: list[str]) -> bool:
    return bool(scores.drop_duplicates([*key, "score"]).duplicated(key).any())
