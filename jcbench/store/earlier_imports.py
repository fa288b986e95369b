"""Which earlier imports a file is a new reading or a mended version of."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..spec.dataset import COMPARISON, JUDGMENT
from .changes import ImportedFile
from .rereading import READ_AGAIN
from .schema import Connection

# What each import gave: where it belongs, and what it says, whatever the names. Answers count where it gave no more.
_GIVEN = f"""
CREATE OR REPLACE TEMP TABLE given AS
WITH results AS (
    SELECT origin, hash({", ".join(JUDGMENT)}, criterion) AS slot, hash(item, score) AS says
    FROM kept_judgments j LEFT JOIN stored_scores s ON s.judgment = j.seq
    WHERE origin IS NOT NULL AND NOT starts_with(source, '{READ_AGAIN}')
    UNION ALL
    SELECT origin, hash({", ".join(COMPARISON)}), hash(item, winner = model_first, winner = model_second)
    FROM kept_comparisons WHERE origin IS NOT NULL
)
FROM results UNION ALL
SELECT origin, hash(item, model), hash(item, text_hash) FROM kept_answers ANTI JOIN results USING (origin)
WHERE origin IS NOT NULL
"""


@dataclass(frozen=True)
class Likeness:
    """A new file against an earlier one. Rows are shared if they have the same item, model, judge and so on."""

    earlier: ImportedFile
    same_place: bool
    same_bytes: bool
    same_values: bool  # item by item, under whatever names
    shared: int
    lacks: int  # rows that only the earlier one has
    adds: int

    @property
    def doubles(self) -> bool:
        """Whether keeping both would count some ratings twice."""
        mended = self.same_place and (self.same_values or self.shared > 0)
        return bool(self.adds and self.lacks) and (self.same_bytes or mended)


def likenesses(
    connection: Connection, new: Sequence[ImportedFile], earlier: Sequence[ImportedFile], judge_given: bool
) -> list[list[Likeness]]:
    """For each new file, the earlier ones that resemble it. The rows of all of them are stored."""
    if not earlier:
        return [[] for _ in new]
    connection.execute(_GIVEN)
    totals = connection.execute("SELECT origin, count(*), sum(says) FROM given GROUP BY ALL").fetchall()
    sizes, values = ({row[0]: row[place] for row in totals} for place in (1, 2))
    query = """SELECT n.origin, e.origin, count(DISTINCT slot)
               FROM (FROM given WHERE origin IN (SELECT unnest(?))) n JOIN given e USING (slot)
               WHERE n.origin <> e.origin GROUP BY ALL"""
    shared = {row[:2]: row[2] for row in connection.execute(query, [[one.origin for one in new]]).fetchall()}

    def likeness(file: ImportedFile, old: ImportedFile) -> Likeness:
        other_column = None not in (file.column, old.column) and file.column != old.column
        same_part = file.content is not None and file.sheet == old.sheet and not other_column
        same_name, both = file.source == old.source, shared.get((file.origin, old.origin), 0)
        return Likeness(
            old,
            same_part and (file.place == old.place or (same_name and (old.place is None or both > 0))),
            # Two raters' files, which do not name them, can be equal.
            same_part and file.content == old.content and (same_name or not judge_given),
            file.origin in values and values[file.origin] == values.get(old.origin),
            both,
            sizes.get(old.origin, 0) - both,
            sizes.get(file.origin, 0) - both,
        )

    found = ([likeness(file, old) for old in earlier] for file in new)
    return [[one for one in row if one.same_place or one.same_bytes or one.same_values or one.shared] for row in found]


def to_replace(found: Sequence[Likeness]) -> list[ImportedFile]:
    """The same file, and those that it covers half of or more. Failing these, the one that only names set apart."""
    sure = [one.earlier for one in found if one.same_place or one.same_bytes or one.shared >= max(one.lacks, 1)]
    relabelled = [one.earlier for one in found if one.same_values]
    return sure or (relabelled if len(relabelled) == 1 else [])
