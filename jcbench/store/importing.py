"""Adding imported scores to a database: all of them or none, and never over something else."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError, option
from ..spec.dataset import COMPARISON, JUDGMENT, Dataset, group_codes
from ..spec.families import known_family
from ..spec.items import Item
from . import files, schema
from .ledger import item_row, text_hash
from .records import Name
from .rereading import READ_AGAIN
from .schema import Connection
from .writer import Writer, writing


@dataclass(frozen=True)
class Added:
    items: int
    scores: int
    judgments: int
    answers: int
    comparisons: int


def add_datasets(path: Path, datasets: list[Dataset]) -> list[Added]:
    """What each dataset added; whatever the database already held is passed over."""
    existed = path.exists()
    try:
        with writing(path) as writer, writer.connection() as connection:
            writer.continue_after(schema.last_seq(connection))
            connection.begin()
            added = [_Import(connection, writer, dataset).run() for dataset in datasets]
            connection.commit()
            return added
    except files.Busy:
        raise InputError(f"{path}: another program holds it open. Close that, then import again.") from None
    except InputError:
        if not existed and path.exists() and _is_empty(path):
            path.unlink()
        raise


def _is_empty(path: Path) -> bool:
    with writing(path) as writer, writer.connection() as connection:
        return schema.last_seq(connection) == 0


class _Import:
    def __init__(self, connection: Connection, writer: Writer, dataset: Dataset) -> None:
        self.connection, self.writer, self.dataset = connection, writer, dataset

    def run(self) -> Added:
        items = self._items()
        self._models()
        self._rubrics()
        answers = self._answers()
        judgments, scores = self._judgments()
        return Added(items, scores, judgments, answers, self._comparisons())

    def _stage(self, name: str, rows: pd.DataFrame, *texts: str) -> None:
        """Makes the rows a table for SQL to read. `texts` are its columns of text that may be wholly empty."""
        empty = [column for column in texts if column not in rows or rows[column].isna().all()]
        table = pa.Table.from_pandas(rows.drop(columns=empty, errors="ignore"), preserve_index=False)
        for column in empty:
            table = table.append_column(column, pa.nulls(len(rows), pa.string()))
        self.connection.register(name, table)

    def _insert(self, table: str, query: str) -> int:
        first = self.writer.reserve(0)
        [(count,)] = self.connection.execute(
            f"INSERT INTO {table} BY NAME SELECT {first} + row_number() OVER () - 1 AS seq, *, ? AS source "
            f"FROM ({query})",
            [Path(self.dataset.name).name],
        ).fetchall()
        self.writer.continue_after(first + count)
        return int(count)

    def _append(self, table: str, rows: list[dict[Any, object]]) -> None:
        frame = pd.DataFrame(rows, dtype="str")
        schema.append(self.connection, table, frame.assign(seq=self.writer.reserve(len(rows)) + np.arange(len(rows))))

    def _refuse(self, query: str, message: str) -> None:
        """`message` is filled in with the first row that `query` finds."""
        found = self.connection.execute(f"SELECT *, count(*) OVER () FROM ({query}) ORDER BY ALL LIMIT 1").fetchone()
        if found:
            more = f" {found[-1] - 1:,} more rows conflict in this way." if found[-1] > 1 else ""
            raise InputError(f"{self.dataset.name}: {message.format(*found)}{more} Nothing was imported.")

    def _items(self) -> int:
        known = dict(self.connection.execute("SELECT item, fields FROM current_items").fetchall())
        used = " UNION ".join(
            f"SELECT item FROM {table} WHERE setup IS NOT NULL"
            for table in ("stored_answers", "stored_judgments", "stored_comparisons")
        )
        in_use = {item for (item,) in self.connection.execute(used).fetchall()}
        rows, items = [], self.dataset.items
        columns, bare = list(items.columns), item_row(Item(""))
        for values in items.to_numpy(dtype=object).tolist():
            record = dict(zip(columns, values, strict=True))
            name = record.pop("item")
            new = {key: value for key, value in record.items() if isinstance(value, list | dict) or pd.notna(value)}
            old = json.loads(known[name]) if name in known else {}
            twin = new.get("source_item", f"{new.get('axis')}/{name}")
            if name not in known and twin in known and json.loads(known[twin]).get("axis") == new.get("axis"):
                raise InputError(
                    f"{self.dataset.name}: item '{name}' is called '{twin}' in the database, since one table repeats "
                    "its ids across axes and the other does not. Give each item an id of its own. Nothing was imported."
                )
            for key in ("prompt", "reference", "axis", "theme"):
                if key in old and key in new and str(old[key]).strip() != str(new[key]).strip():
                    raise InputError(
                        f"{self.dataset.name}: item '{name}' has the {key} {str(new[key])[:60]!r}, but the database "
                        f"has {str(old[key])[:60]!r}. Give different items different ids, as "
                        f"{option('prefix', 'TEXT')} does. Nothing was imported."
                    )
            # A new version of an item that a run has used would hide that run's results.
            if name not in known or (new.keys() - old.keys() and name not in in_use):
                item = Item(name, new | old)
                rows.append(item_row(item) if item.fields else bare | {"item": name, "version": item.version})
        self._append("stored_items", rows)
        return len(rows)

    def _models(self) -> None:
        columns = Name._fields
        stored = self.connection.execute(f"SELECT name, {', '.join(columns)} FROM current_models").fetchall()
        known = {row[0]: dict(zip(columns, row[1:], strict=True)) for row in stored}
        rows = []
        for record in self.dataset.models.to_dict("records"):
            name = record.pop("name")
            old, declared = known.get(name), {key: value for key, value in record.items() if pd.notna(value)}
            if old and old["identity"] not in (None, declared.get("identity", old["identity"])):
                raise InputError(
                    f"{self.dataset.name}: in the database, '{name}' is another model ({old['model_id']}). "
                    "Import into a new database. Nothing was imported."
                )
            if (new := (old or {"family": known_family(name)}) | declared) != old:
                rows.append({"name": name, **new})
        self._append("stored_models", rows)

    def _rubrics(self) -> None:
        known = {version for (version,) in self.connection.execute("SELECT version FROM stored_rubrics").fetchall()}
        new = {version: rubric for version, rubric in self.dataset.rubrics.items() if version not in known}
        self._append("stored_rubrics", [{"version": v, "rubric": found.model_dump_json()} for v, found in new.items()])

    def _answers(self) -> int:
        answers = self.dataset.answers
        hashes = answers["text"].dropna().map(text_hash)
        self._stage("answer_rows", answers.assign(text_hash=hashes), "item", "model", "text", "text_hash", "status")
        self._refuse(
            """SELECT n.item, n.model, coalesce(left(n.text, 60), n.chars::BIGINT || ' characters'),
                      coalesce(left(a.text, 60), a.chars || ' characters'), coalesce(a.source, 'an earlier run')
               FROM answer_rows n JOIN current_answers a USING (item, model)
               WHERE coalesce(n.text_hash <> a.text_hash, n.chars <> a.chars)""",
            "the answer of '{1}' to item '{0}' is {2!r} here but {3!r} in {4}. Scores of different "
            "texts are not scores of one answer: give one of the two models another name, or import with "
            f"{option('prefix')}.",
        )
        self._refuse(
            """SELECT n.item, n.model FROM answer_rows n
               LEFT JOIN current_answers a USING (item, model)
               WHERE a.text IS NULL AND n.model IN (SELECT name FROM current_selections WHERE role = 'answerer')""",
            "'{1}' is a model that jcbench ran, and it has no answer to item '{0}'. "
            "Give the imported model another name.",
        )
        return self._insert(
            "stored_answers",
            """SELECT n.item, n.model, n.status, n.text, n.text_hash, n.chars::BIGINT AS chars
               FROM answer_rows n LEFT JOIN current_answers a USING (item, model)
               WHERE a.seq IS NULL
                  OR (a.text IS NULL AND (n.text IS NOT NULL OR (a.chars IS NULL AND n.chars IS NOT NULL)))""",
        )

    def _judgments(self) -> tuple[int, int]:
        """The numbers of new judgments and new scores."""
        judgments, scores = self.dataset.judgments, self.dataset.scores
        if judgments.empty:
            return 0, 0
        # Each judgment is given its row number here, so that a million scores need no join to find theirs.
        seqs = self.writer.reserve(len(judgments)) + np.arange(len(judgments))
        self._stage("judgment_rows", judgments.assign(seq=seqs), "reply", "read_by")
        if not scores[JUDGMENT].equals(judgments[JUDGMENT]):
            seqs = seqs[group_codes(pd.concat([judgments[JUDGMENT], scores[JUDGMENT]]), *JUDGMENT)[len(judgments) :]]
        scores = scores.drop(columns=JUDGMENT).assign(judgment=seqs)
        self._stage("score_rows", scores.assign(seq=self.writer.reserve(len(scores)) + np.arange(len(scores))))
        self._refuse(
            "SELECT name FROM current_selections WHERE role = 'judge' AND name IN (SELECT judge FROM judgment_rows)",
            "'{0}' is a judge that jcbench ran, and one judge's scores must not mix prompts. "
            "Give the imported judge another name.",
        )
        self._find_held()
        [(new_judgments,)] = self.connection.execute(
            """INSERT INTO stored_judgments BY NAME
               SELECT n.seq, item, model, judge, repeat, n.status, n.reply, n.read_by AS rubric, ? AS source,
                      a.text_hash, a.question, reference
               FROM judgment_rows n ANTI JOIN held USING (seq) LEFT JOIN current_references USING (item)
               LEFT JOIN (FROM current_answers WHERE text_hash IS NOT NULL OR question IS NOT NULL) a
               USING (item, model)""",
            [Path(self.dataset.name).name],
        ).fetchall()
        new = "SELECT * FROM score_rows"
        if new_judgments < len(judgments):
            new = """SELECT n.* REPLACE (coalesce(h.current, n.judgment) AS judgment)
                     FROM score_rows n LEFT JOIN held h ON h.seq = n.judgment
                     ANTI JOIN stored_scores s ON s.judgment = h.imported AND s.criterion = n.criterion
                     ANTI JOIN stored_scores t ON t.judgment = h.current AND t.criterion = n.criterion"""
        [(new_scores,)] = self.connection.execute(f"INSERT INTO stored_scores BY NAME {new}").fetchall()
        return new_judgments, new_scores

    def _find_held(self) -> None:
        """The judgments that the database has already, which must agree with what was first imported for them."""
        self.connection.execute(
            f"""CREATE OR REPLACE TEMP TABLE held AS
                SELECT n.seq, item, model, judge, n.status, j.seq AS current, first.seq AS imported,
                       first.status AS held_status, first.source
                FROM current_judgments j JOIN judgment_rows n USING ({", ".join(JUDGMENT)})
                JOIN stored_judgments first USING ({", ".join(JUDGMENT)})
                WHERE first.seq <= j.seq AND first.setup IS NOT DISTINCT FROM j.setup
                  AND first.text_hash IS NOT DISTINCT FROM j.text_hash
                  AND NOT starts_with(coalesce(first.source, ''), '{READ_AGAIN}')
                QUALIFY first.seq = max(first.seq) OVER (PARTITION BY n.seq)"""
        )
        self._refuse(
            "SELECT item, model, judge, status, held_status, source FROM held WHERE status <> held_status",
            "the judgment by '{2}' of '{1}' on item '{0}' is {3} here but {4} in {5}.",
        )
        self._refuse(
            """SELECT h.item, h.model, h.judge, n.criterion, n.score, n.scale_low, n.scale_high,
                      s.score, s.scale_low, s.scale_high, h.source
               FROM held h JOIN score_rows n ON n.judgment = h.seq
               JOIN stored_scores s ON s.judgment = h.imported AND s.criterion = n.criterion
               WHERE n.score <> s.score OR n.scale_low <> s.scale_low OR n.scale_high <> s.scale_high""",
            "'{2}' gives '{1}' {4:g} (on {5:g}-{6:g}) for {3} on item '{0}', but {10} gave {7:g} "
            "(on {8:g}-{9:g}). If it is a second rating, give it another number in a 'repeat' column.",
        )

    def _comparisons(self) -> int:
        if self.dataset.comparisons is None:
            return 0
        self._stage("comparison_rows", self.dataset.comparisons, "winner", "reply")
        self._refuse(
            """SELECT name FROM current_selections
               WHERE role = 'comparer' AND name IN (SELECT judge FROM comparison_rows)""",
            "'{0}' is a judge that jcbench ran on pairs, and one judge's verdicts must not mix prompts. "
            "Give the imported judge another name.",
        )
        on = f"USING ({', '.join(COMPARISON)})"
        self._refuse(
            f"""SELECT item, judge, model_first, model_second, coalesce(n.winner, n.status) AS here,
                       coalesce(c.winner, c.status) AS there
                FROM comparison_rows n JOIN comparisons c {on} WHERE here <> there""",
            "the verdict of '{1}' on '{2}' against '{3}' for item '{0}' is '{4}' here but '{5}' in the database. "
            "If it is a second verdict, give it another number in a 'repeat' column.",
        )
        return self._insert(
            "stored_comparisons",
            f"""SELECT n.*, a.text_hash AS first_hash, b.text_hash AS second_hash, r.reference
                FROM comparison_rows n ANTI JOIN comparisons c {on}
                LEFT JOIN current_references r ON r.item = n.item
                JOIN current_answers a ON a.item = n.item AND a.model = n.model_first
                JOIN current_answers b ON b.item = n.item AND b.model = n.model_second""",
        )
