"""The rows that one file adds to a database. They carry its origin, and the names that it gives."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError, option
from ..spec.dataset import JUDGMENT, Dataset, group_codes
from ..spec.families import known_family
from ..spec.items import Item
from . import schema
from .changes import Effective, ImportedFile
from .ledger import item_row, text_hash
from .records import Name
from .schema import Connection
from .writer import Writer

_ONE_VALUE = ("prompt", "reference", "axis", "theme")


class ImportRows:
    def __init__(
        self, connection: Connection, writer: Writer, dataset: Dataset, file: ImportedFile, effective: Effective
    ) -> None:
        self.connection, self.writer, self.dataset, self.file = connection, writer, dataset, file
        self.shown = effective.shown
        # Items are written once it is known what the file replaces, but come before its scores in time.
        self._first_item = writer.reserve(2 * len(dataset.items))

    def add_results(self) -> Counter[str]:
        """How many rows of each kind were stored."""
        self._rubrics()
        return Counter(answers=self._answers(), **self._judgments(), comparisons=self._comparisons())

    def add_descriptions(self, overrule: bool) -> Counter[str]:
        """How many items and names are new, or now better known. With `overrule`, a run's item gives way."""
        return Counter(items=0 if self.dataset.of_stored_answers else self._items(overrule), names=self._models())

    def note_references(self) -> None:
        """Once the items are known. The file's scores and verdicts are stale whenever their item has another."""
        for table in ("stored_judgments", "stored_comparisons"):
            self.connection.execute(
                f"""UPDATE {table} t SET reference = r.reference FROM kept_items JOIN kept_references r USING (seq)
                    WHERE t.origin = ? AND t.item = r.item AND r.reference IS NOT NULL""",
                [self.file.origin],
            )

    def discard(self) -> None:
        """Of a file that turns out to add nothing, before the transaction ends."""
        own = "SELECT seq FROM stored_judgments WHERE origin = $1"
        conditions = {
            "scores": f"judgment IN ({own})",
            **dict.fromkeys(("judgments", "answers", "comparisons"), "origin = $1"),
            **dict.fromkeys(("items", "models"), "(origins ->> '$[0]') = $1"),
        }
        for table, condition in conditions.items():
            self.connection.execute(f"DELETE FROM stored_{table} WHERE {condition}", [self.file.origin])

    def _stage(self, name: str, rows: pd.DataFrame, *texts: str) -> None:
        """Makes the rows a table for SQL to read. `texts` are its columns of text that may be wholly empty."""
        empty = [column for column in texts if column not in rows or rows[column].isna().all()]
        table = pa.Table.from_pandas(rows.drop(columns=empty, errors="ignore"), preserve_index=False)
        for column in empty:
            table = table.append_column(column, pa.nulls(len(rows), pa.string()))
        self.connection.register(name, table)

    def _insert(self, table: str, query: str) -> int:
        statement = f"INSERT INTO {table} BY NAME SELECT *, ? AS source, ? AS origin FROM ({query})"
        [(count,)] = self.connection.execute(statement, [self.file.source, self.file.origin]).fetchall()
        return int(count)

    def _numbered(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(seq=self.writer.reserve(len(rows)) + np.arange(len(rows)))

    def _append(self, table: str, rows: list[dict[Any, object]]) -> None:
        schema.append(self.connection, table, self._numbered(pd.DataFrame(rows, dtype="str")))

    def _refuse(self, query: str, message: str) -> None:
        """`message` is filled in with the first row that `query` finds."""
        found = self.connection.execute(f"SELECT *, count(*) OVER () FROM ({query}) ORDER BY ALL LIMIT 1").fetchone()
        if found:
            more = f" {found[-1] - 1:,} more rows conflict in this way." if found[-1] > 1 else ""
            raise InputError(f"{self.dataset.name}: {message.format(*found)}{more} Nothing was imported.")

    def _origins(self, earlier: str | None = None) -> dict[str, object]:
        return {"origins": json.dumps([self.file.origin, *json.loads(earlier or "[]")])}

    def _items(self, overrule: bool) -> int:
        query = "SELECT item, fields, origins FROM kept_items WHERE version IS NOT NULL"
        known = {row[0]: row[1:] for row in self.connection.execute(query).fetchall()}
        used = " UNION ".join(
            f"SELECT item FROM {table} WHERE setup IS NOT NULL"
            for table in ("stored_answers", "stored_judgments", "stored_comparisons")
        )
        in_use = {item for (item,) in self.connection.execute(used).fetchall()}
        rows, items, bare, own = [], self.dataset.items, item_row(Item("")), self._origins()
        columns = list(items.columns)
        for values in items.to_numpy(dtype=object).tolist():
            record = dict(zip(columns, values, strict=True))
            name = record.pop("item")
            new = {key: value for key, value in record.items() if isinstance(value, list | dict) or pd.notna(value)}
            item = Item(name, new)
            row = (item_row(item) if new else bare | {"item": name, "version": item.version}) | own
            if name not in known:
                self._check_id(item, known)
                rows.append(row)
                continue
            rows.append(row | {"spare": "true"})
            old, origins = json.loads(known[name][0]), known[name][1]
            both = [key for key in _ONE_VALUE if key in old and key in new]
            mended = {key: new[key] for key in both if str(old[key]).strip() != str(new[key]).strip()}
            if mended and not (overrule and origins is None):
                key = next(iter(mended))
                other = "Replace every file that has the old one" if overrule else "If this is the mended file, pass"
                raise InputError(
                    f"{self.dataset.name}: item '{name}' has the {key} {str(new[key])[:60]!r}, but the database "
                    f"has {str(old[key])[:60]!r}. {other} {'at once' if overrule else option('replace', True)}, or "
                    f"give different items different ids, as {option('prefix', 'TEXT')} does. Nothing was imported."
                )
            # A new version of an item that a run has used would hide that run's results.
            if mended or (new.keys() - old.keys() and name not in in_use):
                rows.append(item_row(Item(name, new | old | mended)) | self._origins(origins))
        frame = pd.DataFrame(rows, dtype="str")
        schema.append(self.connection, "stored_items", frame.assign(seq=self._first_item + np.arange(len(rows))))
        return sum("spare" not in row for row in rows)

    def _check_id(self, item: Item, known: dict[str, Any]) -> None:
        axis = item.fields.get("axis")
        twin = item.fields.get("source_item", f"{axis}/{item.id}")
        if twin in known and json.loads(known[twin][0]).get("axis") == axis:
            raise InputError(
                f"{self.dataset.name}: item '{item.id}' is called '{twin}' in the database, since one table repeats "
                "its ids across axes and the other does not. Give each item an id of its own. Nothing was imported."
            )

    def _models(self) -> int:
        columns, models = Name._fields, self.dataset.models
        stored = self.connection.execute(f"SELECT name, origins, {', '.join(columns)} FROM kept_models").fetchall()
        known = {row[0]: (row[1], dict(zip(columns, row[2:], strict=True))) for row in stored}
        if self.dataset.of_stored_answers:
            models = models[models["name"].isin(self.dataset.judgments["judge"])]
        rows = []
        for record in models.to_dict("records"):
            name = record.pop("name")
            declared = {key: value for key, value in record.items() if pd.notna(value)}
            own = {"name": name, "family": known_family(name)} | declared | self._origins()
            if self.shown(name) not in known:
                rows.append(own)
                continue
            rows.append(own | {"spare": "true"})
            origins, old = known[self.shown(name)]
            if old["identity"] not in (None, declared.get("identity", old["identity"])):
                raise InputError(
                    f"{self.dataset.name}: in the database, '{name}' is another model ({old['model_id']}). "
                    "Import into a new database. Nothing was imported."
                )
            if old | declared != old:
                rows.append({"name": name} | old | declared | self._origins(origins))
        self._append("stored_models", rows)
        return sum("spare" not in row for row in rows)

    def _rubrics(self) -> None:
        known = {version for (version,) in self.connection.execute("SELECT version FROM stored_rubrics").fetchall()}
        new = {version: rubric for version, rubric in self.dataset.rubrics.items() if version not in known}
        self._append("stored_rubrics", [{"version": v, "rubric": found.model_dump_json()} for v, found in new.items()])

    def _answers(self) -> int:
        """Also fills `rated`: for each answer, the name and the text that the file's judgments of it are stored with.

        An answer that a run made, or that a rating sheet was drawn with, is not the file's own.
        """
        answers, borrowed = self.dataset.answers, self.dataset.of_stored_answers
        hashes = answers["text"].dropna().map(text_hash)
        rows = self._numbered(answers.assign(text_hash=hashes))
        self._stage("answer_rows", rows, "item", "model", "text", "text_hash", "status")
        self.connection.execute(
            f"""CREATE OR REPLACE TEMP TABLE rated AS
                WITH named AS (
                    SELECT n.seq, item, model, n.text_hash, {"model" if borrowed else "coalesce(shown, model)"} AS shown
                    FROM answer_rows n LEFT JOIN renamed ON name = model)
                SELECT n.seq, n.item, n.model, a.seq AS theirs, coalesce(s.model, n.model) AS stored_model,
                       coalesce(a.text_hash, n.text_hash) AS text_hash, a.question,
                       shown IN (SELECT name FROM kept_selections WHERE role = 'answerer') AS ran
                FROM named n
                LEFT JOIN (FROM current_answers WHERE {borrowed} OR setup IS NOT NULL) a
                    ON a.item = n.item AND a.model = shown
                LEFT JOIN stored_answers s ON s.seq = a.seq"""
        )
        theirs = "answer_rows n JOIN rated r USING (seq) LEFT JOIN stored_answers a ON a.seq = r.theirs"
        self._refuse(
            f"""SELECT n.item, n.model, coalesce(left(n.text, 60), n.chars::BIGINT || ' characters'), left(a.text, 60)
                FROM {theirs} WHERE coalesce(n.text_hash <> a.text_hash, n.chars <> a.chars)""",
            "the answer of '{1}' to item '{0}' is {2!r} here but {3!r} in an earlier run. Scores of different "
            "texts are not scores of one answer: give one of the two models another name, or import with "
            f"{option('prefix')}.",
        )
        self._refuse(
            f"SELECT n.item, n.model FROM {theirs} WHERE ran AND a.text IS NULL",
            "'{1}' is a model that jcbench ran, and it has no answer to item '{0}'. "
            "Give the imported model another name.",
        )
        return self._insert(
            "stored_answers",
            """SELECT seq, item, model, status, text, text_hash, chars::BIGINT AS chars FROM answer_rows
               SEMI JOIN (FROM rated WHERE theirs IS NULL) USING (seq)""",
        )

    def _judgments(self) -> dict[str, int]:
        judgments, scores = self.dataset.judgments, self.dataset.scores
        if judgments.empty:
            return {}
        # Each judgment is given its row number here, so that a million scores need no join to find theirs.
        seqs = self.writer.reserve(len(judgments)) + np.arange(len(judgments))
        self._stage("judgment_rows", judgments.assign(seq=seqs), "reply", "read_by")
        if not scores[JUDGMENT].equals(judgments[JUDGMENT]):
            seqs = seqs[group_codes(pd.concat([judgments[JUDGMENT], scores[JUDGMENT]]), *JUDGMENT)[len(judgments) :]]
        self._stage("score_rows", self._numbered(scores.drop(columns=JUDGMENT).assign(judgment=seqs)))
        self._insert(
            "stored_judgments",
            """SELECT n.seq, item, coalesce(stored_model, model) AS model, judge, repeat, n.status, n.reply,
                      n.read_by AS rubric, a.text_hash, a.question
               FROM judgment_rows n
               LEFT JOIN (FROM rated WHERE text_hash IS NOT NULL OR theirs IS NOT NULL) a USING (item, model)""",
        )
        self.connection.execute("INSERT INTO stored_scores BY NAME FROM score_rows")
        return {"judgments": len(judgments), "scores": len(scores)}

    def _comparisons(self) -> int:
        if self.dataset.comparisons is None:
            return 0
        self._stage("comparison_rows", self._numbered(self.dataset.comparisons), "winner", "reply")
        return self._insert(
            "stored_comparisons",
            """SELECT n.* REPLACE (
                          a.stored_model AS model_first, b.stored_model AS model_second,
                          CASE winner WHEN a.model THEN a.stored_model WHEN b.model THEN b.stored_model
                                      ELSE winner END AS winner),
                      a.text_hash AS first_hash, b.text_hash AS second_hash
               FROM comparison_rows n
               JOIN rated a ON a.item = n.item AND a.model = n.model_first
               JOIN rated b ON b.item = n.item AND b.model = n.model_second""",
        )
