"""What may not stand side by side in one database, since the views could show only one side of it."""

from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

from ..errors import InputError
from ..spec.dataset import COMPARISON, JUDGMENT
from .changes import Effective
from .rereading import READ_AGAIN
from .schema import Connection


class Contradiction(InputError):
    """Says what disagrees. The command that met it adds the way out."""

    def __init__(self, case: str, kind: str, origins: tuple[str | None, ...] = ()) -> None:
        super().__init__(case)
        self.kind, self.origins = kind, origins  # the earlier side's, then the later's


_SLOT = ", ".join(JUDGMENT)
REPEATED_JUDGMENTS = f"""(
    SELECT * FROM kept_judgments WHERE setup IS NULL AND NOT starts_with(source, '{READ_AGAIN}') AND hash({_SLOT}) IN (
        SELECT hash({_SLOT}) FROM kept_judgments WHERE setup IS NULL GROUP BY ALL HAVING count(*) > 1))"""
_ONE_TEXT = "a.question IS NOT DISTINCT FROM b.question AND coalesce(a.text_hash = b.text_hash, true)"

# By kind: imported rows, their key, when the earlier `a` and the later `b` differ, and how to say so.
_RULES = {
    "item": (
        """(SELECT seq, item, origins ->> '$[0]' AS origin, trim(fields ->> 'prompt') AS prompt
            FROM kept_item_versions WHERE json_array_length(origins) = 1)""",
        ["item"],
        "a.prompt <> b.prompt",
        "item '{a[item]}' has the prompt {b[prompt]!r:.60} in one import but {a[prompt]!r:.60} in another",
    ),
    "answer": (
        """(SELECT *, coalesce(left(text, 60), chars || ' characters') AS opening FROM kept_answers
            WHERE setup IS NULL AND status NOT IN ('error', 'truncated'))""",
        ["item", "model"],
        "coalesce(a.text_hash <> b.text_hash, a.chars <> b.chars)",
        "the answer of '{a[model]}' to item '{a[item]}' is {b[opening]!r} {here} but {a[opening]!r} in {a[source]}",
    ),
    "judgment": (
        REPEATED_JUDGMENTS,
        JUDGMENT,
        f"a.status <> b.status AND {_ONE_TEXT}",
        "the judgment by '{a[judge]}' of '{a[model]}' on item '{a[item]}' is {b[status]} {here} "
        "but {a[status]} in {a[source]}",
    ),
    "score": (
        f"(SELECT j.*, s.* EXCLUDE (seq) FROM {REPEATED_JUDGMENTS} j JOIN stored_scores s ON s.judgment = j.seq)",
        [*JUDGMENT, "criterion"],
        f"(a.score, a.scale_low, a.scale_high) <> (b.score, b.scale_low, b.scale_high) AND {_ONE_TEXT}",
        "'{a[judge]}' gives '{a[model]}' {b[score]:g} (on {b[scale_low]:g}-{b[scale_high]:g}) for {a[criterion]} on "
        "item '{a[item]}', but {a[source]} gave {a[score]:g} (on {a[scale_low]:g}-{a[scale_high]:g})",
    ),
    "verdict": (
        "(SELECT *, coalesce(winner, status) AS verdict FROM kept_comparisons WHERE setup IS NULL)",
        COMPARISON,
        "a.verdict <> b.verdict AND coalesce(a.first_hash = b.first_hash, true) "
        "AND coalesce(a.second_hash = b.second_hash, true)",
        "the verdict of '{a[judge]}' on '{a[model_first]}' against '{a[model_second]}' for item '{a[item]}' is "
        "'{b[verdict]}' {here} but '{a[verdict]}' in {a[source]}",
    ),
}
_RUN_AND_IMPORTED = {
    "judge": ("judgments", "judge", "a judge that jcbench ran, and one judge's scores must not mix prompts"),
    "comparer": (
        "comparisons",
        "judge",
        "a judge that jcbench ran on pairs, and one judge's verdicts must not mix prompts",
    ),
    "answerer": ("answers", "model", "a model that jcbench ran, and imported answers must not mix with its own"),
}


def check_imported(connection: Connection, origins: Collection[str], names: Collection[str] | None = None) -> None:
    """Raises on the first contradiction in which these imports or these names have a part.

    Without `names`, the imports are those being made.
    """
    concerned = {"origins": list(origins), "names": list(names or ())}

    def among(values: list[str]) -> str:
        return f"list_has_any($origins::VARCHAR[] || $names::VARCHAR[], [{', '.join(values)}])"

    for role, (table, column, case) in _RUN_AND_IMPORTED.items():
        query = f"""SELECT {column}, origin FROM (
                        SELECT DISTINCT {column}, origin FROM kept_{table} WHERE setup IS NULL
                        AND {column} IN (SELECT name FROM kept_selections WHERE role = '{role}'))
                    WHERE {among([column, "origin"])} ORDER BY ALL"""
        if found := connection.execute(query, concerned).fetchone():
            raise Contradiction(f"'{found[0]}' is {case}.", role, (None, found[1]))
    [(imports,)] = connection.execute("SELECT count(DISTINCT origin) FROM kept_answers").fetchall()
    [(judging,)] = connection.execute("SELECT count(DISTINCT origin) FROM kept_judgments").fetchall()
    for kind, (rows, key, differ, case) in _RULES.items() if names or max(imports, judging) > 1 else ():
        named = [f"a.{column}" for column in key if column.startswith(("model", "judge"))]
        query = f"""WITH claims AS MATERIALIZED {rows}
                    SELECT a, b, count(DISTINCT b.seq) OVER ()
                    FROM claims a JOIN claims b ON {" AND ".join(f"a.{one} = b.{one}" for one in key)}
                    WHERE a.seq < b.seq AND {differ} AND {among(["a.origin", "b.origin", *named])}
                    ORDER BY b.seq, a.seq LIMIT 1"""
        if found := connection.execute(query, concerned).fetchone():
            a, b, count = found
            more = f" {count - 1:,} more rows conflict in this way." if count > 1 else ""
            here = "here" if names is None else f"in {b.get('source')}"
            raise Contradiction(f"{case.format(a=a, b=b, here=here)}.{more}", kind, (a["origin"], b["origin"]))


# What keeps the names $a and $b from being one.
_APART = {
    "they are different models, {0} and {1}": """
        SELECT a.model_id || coalesce(' at ' || a.revision, ''), b.model_id || coalesce(' at ' || b.revision, '')
        FROM kept_models a, kept_models b WHERE a.name = $a AND b.name = $b AND a.identity <> b.identity""",
    "they were run in the role of {0} with different settings, rubrics or experiments": """
        SELECT role FROM kept_selections a JOIN kept_selections b USING (role)
        WHERE a.name = $a AND b.name = $b AND role <> 'rewriter'
          AND (a.setup, a.repeats, a.rubrics::VARCHAR, coalesce(a.variants::VARCHAR, '{}'))
           <> (b.setup, b.repeats, b.rubrics::VARCHAR, coalesce(b.variants::VARCHAR, '{}'))""",
    "their answers to item '{0}' differ": """
        SELECT item FROM current_answers a JOIN current_answers b USING (item)
        WHERE a.model = $a AND b.model = $b AND coalesce(a.text_hash <> b.text_hash, a.chars <> b.chars)""",
    "'{0}' compared them with each other": """
        SELECT judge FROM kept_comparisons WHERE model_first IN ($a, $b) AND model_second IN ($a, $b)""",
}


def move_on(connection: Connection, before: Effective, after: Effective) -> None:
    """Puts `after` in force, unless the names that it joins or the imports that it brings back contradict others."""
    joined = defaultdict[str, set[str]](set)
    for (name,) in connection.execute("SELECT DISTINCT name FROM stored_models").fetchall():
        joined[after.shown(name)].add(before.shown(name))
    for a, b in (pair for names in joined.values() for pair in combinations(sorted(names), 2)):
        for case, query in _APART.items():
            if found := connection.execute(f"{query} ORDER BY ALL LIMIT 1", {"a": a, "b": b}).fetchone():
                raise Contradiction(f"'{a}' and '{b}' cannot be one: {case.format(*found)}.", "names")
    after.put_in_force(connection)
    restored = before.withdrawn_by.keys() - after.withdrawn_by.keys()
    if (shared := [name for name, names in joined.items() if len(names) > 1]) or restored:
        check_imported(connection, restored, shared)
