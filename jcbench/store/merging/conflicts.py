"""What files must agree on, because a merge could show only one side of it."""

import json
from collections import defaultdict
from itertools import combinations
from typing import Any, NoReturn

from ...errors import InputError, listing
from ...spec.dataset import COMPARISON, JUDGMENT
from ...spec.rubric import axis_key
from .attached_files import Files
from .rows import latest

Record = dict[str, Any]

_WRONG_IMPORT = "Undo or replace the import that is wrong."


def check(files: Files) -> None:
    """Raises on the first disagreement. Causes go before their effects: other settings give other answers."""
    for one in (_items, _models, _addresses, _selections, _raters, _origins, _answers, _imported_scores, _comparisons):
        one(files)


def _refuse(files: Files, a: Record, b: Record, case: str, way_out: str, more: int = 0) -> NoReturn:
    others = f" There {'is' if more == 1 else 'are'} {more:,} more like it." if more else ""
    raise InputError(
        f"{files.paths[a['file']]} and {files.paths[b['file']]}: {case}.{others} {way_out} Nothing was merged."
    )


def _first(files: Files, rows: str, key: str, differ: str) -> tuple[Record, Record, int] | None:
    """The first rows `a` and `b` of two files that share a `key` and `differ`, and how many more keys do so."""
    names = key.split(", ")
    same = " AND ".join(f"a.{name} IS NOT DISTINCT FROM b.{name}" for name in names)
    own = ", ".join(f"a.{name}" for name in names)
    pairs = f"WITH claims AS ({rows}) FROM claims a JOIN claims b ON {same} AND a.file < b.file AND ({differ})"
    [(count,)] = files.connection.execute(f"{pairs} SELECT count(DISTINCT row({own}))").fetchall()
    if not count:
        return None
    [(a, b)] = files.connection.execute(f"{pairs} SELECT a, b ORDER BY {own}, a, b LIMIT 1").fetchall()
    return a, b, count - 1


def _excerpts(first: object, second: object) -> str:
    """Two values, from shortly before where they part."""
    texts = str(first), str(second)
    shared = next((n for n, (x, y) in enumerate(zip(*texts, strict=False)) if x != y), min(map(len, texts)))
    start = shared - 20 if shared > 50 else 0
    a, b = (
        "missing" if value is None else repr("…" * bool(start) + text[start : start + 60])
        for value, text in zip((first, second), texts, strict=True)
    )
    return f"{a} in the first and {b} in the second"


def _items(files: Files) -> None:
    # A file may lag behind a copy of itself, unless a run there has used the version that it has.
    used = " UNION ".join(
        f"SELECT file, item FROM {files.each(table)} WHERE setup IS NOT NULL"
        for table in ("stored_answers", "stored_judgments", "stored_comparisons")
    )
    rows = f"""SELECT file, item, version, fields FROM {latest(files, "stored_items")}
               LEFT JOIN (SELECT *, true AS used FROM ({used})) USING (file, item)
               WHERE (used OR NOT behind) AND item NOT IN (SELECT name FROM removed WHERE kind = 'item')"""
    if found := _first(files, rows, "item", "a.version IS DISTINCT FROM b.version"):
        a, b, more = found
        if a["version"] is None or b["version"] is None:
            case = f"item '{a['item']}' was withdrawn in the {'second' if a['version'] else 'first'} only"
            _refuse(files, a, b, case, "Run both with the same choice of questions.", more)
        x, y = json.loads(a["fields"]), json.loads(b["fields"])
        field = next((name for name in sorted({*x, *y}) if x.get(name) != y.get(name)), None)
        how = f": its {field} is {_excerpts(x.get(field), y.get(field))}" if field else ""
        way_out = "Run both with the same items, or give different items different ids."
        _refuse(files, a, b, f"item '{a['item']}' differs{how}", way_out, more)


def _models(files: Files) -> None:
    rows = f"""SELECT file, name, identity, model_id, revision, family, base
               FROM {latest(files, "stored_models")} WHERE NOT behind"""
    if found := _first(files, rows, "name", "a.identity <> b.identity"):
        a, b, more = found
        x, y = (f"{row['model_id']}{' at ' + row['revision'] if row['revision'] else ''}" for row in (a, b))
        how = f"{x} in the first and {y} in the second" if x != y else f"{x}, with other weights in each"
        _refuse(files, a, b, f"'{a['name']}' names two models: {how}", "Give each a name of its own.", more)
    for column in ("family", "base"):
        if found := _first(files, rows, "name", f"a.{column} <> b.{column}"):
            a, b, more = found
            case = f"the {column} of '{a['name']}' is {_excerpts(a[column], b[column])}"
            _refuse(files, a, b, case, f"Give it one {column} in both.", more)


def _addresses(files: Files) -> None:
    """Calls are shared by model id, so two servers that both say 'model' would be given each other's replies."""
    endpoints = defaultdict[tuple[str, str], set[str]](set)
    holders = defaultdict[tuple[str, str], set[int]](set)
    described = f"""SELECT file, coalesce(shown, name) AS name, identity, endpoints
                    FROM {files.each("stored_models")} LEFT JOIN renamed USING (name) WHERE identity IS NOT NULL"""
    for row in files.records(described):
        endpoints[row["name"], row["identity"]] |= set(json.loads(row["endpoints"] or "[]"))
        holders[row["name"], row["identity"]].add(row["file"])
    current = files.records(f"FROM {files.each('current_models')} WHERE identity IS NOT NULL ORDER BY file, name")
    for a, b in combinations(current, 2):
        x, y = (a["name"], a["identity"]), (b["name"], b["identity"])
        apart = endpoints[x] and endpoints[y] and not endpoints[x] & endpoints[y]
        if a["identity"] == b["identity"] and apart and not holders[x] & holders[y]:
            case = f"'{a['name']}' and '{b['name']}' are both {a['model_id']}, at different addresses"
            _refuse(files, a, b, case, "If they are different models, give each its own revision. If not, one name.")


def _selections(files: Files) -> None:
    way_out = (
        "One side's results would be hidden. Run the same study file on both, or one under another name. "
        "If one file is only an older state of the others, merge those into a new file."
    )
    rows = files.records(f"FROM {files.each('kept_selections')} ORDER BY role, name, file")
    for a, b in combinations(rows, 2):
        if a["name"] != b["name"] or a["file"] == b["file"]:
            continue
        if a["identity"] != b["identity"]:
            _refuse(files, a, b, f"'{a['name']}' names two models", "Give each a name of its own.")
        if a["role"] != b["role"]:
            continue
        if a["setup"] != b["setup"]:
            x, y = _settings(a), _settings(b)
            changed = [
                f"{name} is {_excerpts(x.get(name), y.get(name))}"
                for name in sorted({*x, *y})
                if x.get(name) != y.get(name)
            ]
            how = f" ({listing(changed, 3)})" if changed else ""
            _refuse(files, a, b, f"the {a['role']} '{a['name']}' has different settings{how}", way_out)
        x, y = json.loads(a["rubrics"]), json.loads(b["rubrics"])
        # Rubrics that items name can stand side by side; '*' is for all items, and so stands alone.
        overruled = x and y and ("*" in x) != ("*" in y) and set(x.values()) != set(y.values())
        overruled = overruled or (x != y and (_axis_overruled(files, a, y) or _axis_overruled(files, b, x)))
        if overruled or any(x[name] != y[name] for name in x.keys() & y.keys()):
            _refuse(files, a, b, f"the judge '{a['name']}' has different rubrics or judge prompts", way_out)
        x, y = json.loads(a["variants"] or "{}"), json.loads(b["variants"] or "{}")
        for arm in sorted(arm for arm in x.keys() & y.keys() if x[arm] != y[arm] and "/" in arm):
            _refuse(files, a, b, f"the judge '{a['name']}' was shown different things in the arm {arm}", way_out)


def _axis_overruled(files: Files, selection: Record, others: dict[str, str]) -> bool:
    """Whether another file's rubric for an axis would replace the one that this file's items on it have."""
    file = selection["file"]
    query = f"""SELECT DISTINCT axis, rubric FROM {files.name(file, "current_rubrics")}
                JOIN {files.name(file, "items")} USING (item) WHERE role = ? AND name = ?"""
    used = files.connection.execute(query, [selection["role"], selection["name"]]).fetchall()
    return any(others.get(axis_key(axis), rubric) != rubric for axis, rubric in used)


def _settings(selection: Record) -> Record:
    settings = json.loads(selection["settings"] or "{}")
    return {name: settings.get(name) for name in ("system", "dtype")} | settings.get("params", {})


def _raters(files: Files) -> None:
    rows = f"""SELECT r.file, qid, rater, key FROM {files.each("relevance")} r
               JOIN {files.each("stored_calls")} c ON c.file = r.file AND c.seq = r.call"""
    if found := _first(files, rows, "rater, qid", "a.key <> b.key"):
        a, b, more = found
        case = f"'{a['rater']}' rated the JamC-QA question '{a['qid']}' under different settings or prompts"
        _refuse(files, a, b, case, "Run the same study file on both.", more)


def _origins(files: Files) -> None:
    for role, table, column in (
        ("answerer", "kept_answers", "model"),
        ("judge", "kept_judgments", "judge"),
        ("comparer", "kept_comparisons", "judge"),
    ):
        rows = f"""SELECT DISTINCT file, {column} AS name, true AS imported FROM {files.each(table)} WHERE setup IS NULL
                   UNION ALL SELECT file, name, false FROM {files.each("kept_selections")} WHERE role = '{role}'"""
        if found := _first(files, rows, "name", "a.imported <> b.imported"):
            a, b, more = found
            how = "imported in the first and run" if a["imported"] else "run in the first and imported"
            way_out = "Give the imported one another name, or import its table straight into the other file."
            _refuse(files, a, b, f"the {role} '{a['name']}' was {how} in the second", way_out, more)


def _answers(files: Files) -> None:
    # A failed or cut-off answer that nobody has rated gives way to a complete one.
    rows = f"""
        SELECT file, item, model, status, text_hash, chars, seq FROM {files.each("current_answers")}
        LEFT JOIN (SELECT DISTINCT file, item, model, true AS rated FROM {files.each("current_judgments")})
            USING (file, item, model)
        WHERE rated OR status NOT IN ('error', 'truncated')"""
    differ = """a.status <> b.status
                OR (a.status <> 'refused' AND coalesce(a.text_hash <> b.text_hash, a.chars <> b.chars))"""
    if found := _first(files, rows, "item, model", differ):
        a, b, more = found
        texts = [
            files.records(f"SELECT text FROM {files.name(row['file'], 'stored_answers')} WHERE seq = {row['seq']}")[0]
            for row in (a, b)
        ]
        if a["status"] != b["status"]:
            how = _excerpts(a["status"], b["status"])
        else:
            how = _excerpts(
                *(text["text"] or f"{row['chars']} characters" for text, row in zip(texts, (a, b), strict=True))
            )
        way_out = "Scores of different texts are not scores of one answer: give one of the two models another name."
        _refuse(files, a, b, f"the answer of '{a['model']}' to item '{a['item']}' is {how}", way_out, more)


def _imported_scores(files: Files) -> None:
    key, way_out = ", ".join(JUDGMENT), _WRONG_IMPORT
    judgments = f"SELECT file, {key}, status, seq FROM {files.each('current_judgments')} WHERE setup IS NULL"
    if found := _first(files, judgments, key, "a.status <> b.status"):
        a, b, more = found
        case = f"the imported judgment by '{a['judge']}' of '{a['model']}' on item '{a['item']}' is"
        _refuse(files, a, b, f"{case} {_excerpts(a['status'], b['status'])}", way_out, more)
    scores = f"""SELECT file, {key}, criterion, score, scale_low, scale_high FROM {files.each("current_scores")}
                 WHERE imported"""
    differ = "a.score <> b.score OR a.scale_low <> b.scale_low OR a.scale_high <> b.scale_high"
    if found := _first(files, scores, f"{key}, criterion", differ):
        a, b, more = found
        x, y = ("{score:g} (on {scale_low:g}-{scale_high:g})".format(**row) for row in (a, b))
        case = f"for {a['criterion']} on item '{a['item']}', '{a['judge']}' gives '{a['model']}'"
        _refuse(files, a, b, f"{case} {x} in the first and {y} in the second", way_out, more)


def _comparisons(files: Files) -> None:
    key = ", ".join(COMPARISON)
    rows = f"""SELECT file, {key}, list_sort(list(concat_ws(' ', status, winner))) AS verdicts,
                      min(first_hash) AS first_hash, min(second_hash) AS second_hash
               FROM {files.each("kept_comparisons")} WHERE setup IS NULL GROUP BY ALL"""
    differ = """NOT (list_has_all(a.verdicts, b.verdicts) OR list_has_all(b.verdicts, a.verdicts))
                OR a.first_hash <> b.first_hash OR a.second_hash <> b.second_hash"""
    if found := _first(files, rows, key, differ):
        a, b, more = found
        case = (
            f"'{a['judge']}' compares '{a['model_first']}' with '{a['model_second']}' on item '{a['item']}' "
            f"{'on different texts' if a['verdicts'] == b['verdicts'] else 'with different verdicts'}"
        )
        _refuse(files, a, b, case, _WRONG_IMPORT, more)
