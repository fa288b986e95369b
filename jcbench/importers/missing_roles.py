"""What to do about a role that no header names: assume one model or judge, or find the column that could play it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import permutations

import pandas as pd

from ..language import Note, phrase
from ..readers.cells import MADE, SHEET, UNNAMED, Table, header_key, identifier, number
from ..readers.headers import column_option, role_of
from ..readers.nested_cells import leaves
from ..readers.reading import Reading
from ..spec.dataset import UNNAMED_JUDGE, UNNAMED_MODEL
from ..spec.families import known_family
from .advice import Unclear, Way
from .score_cells import converted, labels_option, score_of
from .score_columns import is_criterion, is_judge, is_measure

_KEY = ("item", "model", "judge", "criterion", "repeat")
_DATE = re.compile(r"\d{1,4}[-/]\d\d?[-/]\d")


def nested_roles(table: Table, roles: dict[str, str]) -> dict[str, str]:
    """Paths that end in the name of a role that the table lacks. Of several, the one most often filled.

    Scores that stand side by side, as in `accuracy.score` and `style.score`, go together.
    """
    filled = {path: len(cells) for path, cells in leaves(table).items() if "." in path}
    paths = sorted(filled, key=filled.__getitem__)
    named = {role_of(path.rpartition(".")[2]): path for path in paths if path not in roles.values()}
    if "score" in named:
        *above, _, last = named["score"].split(".")
        paths = [path for path in paths if 2 * filled[path] > filled[named["score"]]]
        named["score"] = ",".join(p for p in paths if (parts := p.split("."))[:-2] == above and parts[-1] == last)
    return {role: named[role] for role in (*_KEY[:4], "score", "prompt") if role in named and role not in roles}


def no_column(table: Table, roles: dict[str, str], role: str, message: str = "") -> Unclear:
    """With the columns that could be the item or the score, the likeliest first."""
    free = {path: cells for path, cells in leaves(table).items() if path not in roles.values() and path != SHEET}
    scores = [path for path, cells in free.items() if not is_measure(path) and _mostly(map(_is_score, cells))]
    ways: list[Way] = [{"columns": nested}] if {role, "prompt"} & set(nested := nested_roles(table, roles)) else []
    if role == "score":
        alike = defaultdict[bool, list[str]](list)  # columns of grades, or of yes and no, belong together
        for path in scores:
            alike[_mostly(number(cell) is None for cell in free[path])].append(path)
        likely = [path for path in scores if header_key(path).endswith(("score", "value"))]
        criteria = [path for path in alike[False] if is_criterion(path.rpartition(".")[2])]
        together = filter(None, map(",".join, (criteria, alike[True])))
        likely = likely or [*together, *(path for path in alike[False] if path not in criteria)]
        ways = ways if role in nested else [_as_score(path) for path in likely]
    elif role == "winner":
        ways = [{"columns": {role: path}} for path in free if path not in scores]
    elif role == "item":

        def rank(path: str) -> tuple[bool, ...]:
            shared = len(set(map(str, free[path]))) < len(free[path])
            return "model" in roles and not shared, not header_key(path).endswith("id"), path in scores

        varied = [path for path, cells in free.items() if len(set(cells)) > 1 and not _DATE.match(str(cells[0]))]
        if are_numbered(scores):
            ways, varied = [{"wide": "item"}, *ways], [path for path in varied if path not in scores]
        ways += [{"columns": {role: path}} for path in sorted(varied, key=rank) if _kind(path, free[path]) is None]
    message = message or f"{table.name}: no column is the '{role}'. Choose one with {column_option(role)}."
    for path, cells in free.items() if role == "score" and not ways else ():
        if 1 < len(set(cells)) <= min(7, len(cells) / 2) and _kind(path, cells) is None and not is_measure(path):
            message += f" If it is '{path}', add {column_option(role, path)} {labels_option(pd.Series(cells))}."
    return Unclear(message, *ways, each=role == "score")


def are_numbered(headers: list[str]) -> bool:
    """As Q1, Q2 and Q3, which are items unless they are judges or models."""
    stems = {re.sub(r"\d+", "0", header) for header in headers}
    return len(headers) > 2 and len(stems) == 1 and not (is_judge(headers[0]) or known_family(headers[0]))


def _as_score(path: str) -> Way:
    ranks = {"wide": "criterion", "lower_is_better": (path,)} if re.search(r"(?i)rank(ing)?$|順位", path) else {}
    return {"columns": {"score": path}} | ranks


def _is_score(cell: object) -> bool:
    return cell in list("SABCDEF") or ((score := score_of(cell)[0]) is not None and not abs(score) > 100)


def _mostly(truths: Iterable[object]) -> bool:
    found = list(map(bool, truths))
    return 2 * sum(found) > len(found)


def _kind(header: str, cells: Iterable[object]) -> str | None:
    """What a column's names are names of, where they show it."""
    names = [name for name in set(map(str, cells)) if len(name.split()) < 4 and number(name) is None]
    if is_judge(header) or _mostly(map(is_judge, names)):
        return "judge"
    return "model" if _mostly(map(known_family, names)) else "criterion" if any(map(is_criterion, names)) else None


def with_model_and_judge(table: Table, roles: dict[str, str], reading: Reading) -> tuple[Table, dict[str, str]]:
    """A table that names neither is of one model and one judge, unless another column tells its rows apart."""
    given = {"model": reading.model or roles.get("model_first"), "judge": reading.judge}
    absent = [role for role, name in given.items() if role not in roles and not name]
    if not absent and {"model", "judge"} <= roles.keys() and SHEET not in table.rows:
        return table, roles
    scored = table.rows[table.rows[roles.get("winner") or roles.get("score") or roles["reply"]].notna()]
    key = list(dict.fromkeys(roles[role] for role in (*_KEY, "model_first", "model_second") if role in roles))
    free = [name for name in table.headers if name not in roles.values() and not name.startswith(UNNAMED)]
    free = [name for name in free if not any(other.startswith(f"{name}.") for other in table.headers)]
    names = pd.DataFrame({name: converted(scored[name], identifier, "str") for name in [*key, *free]})
    sizes = names.nunique()
    free = [name for name in free if 1 < sizes[name] <= max(len(names) / 2, 2)]
    free.sort(key=lambda name: is_measure(name) or bool(_DATE.match(str(names[name].dropna().iloc[0]))))
    doubled, notes = names.duplicated(key).sum(), list[Note]()

    def ways(name: str, **others: str) -> list[Way]:
        kind = _kind(name, names[name].dropna())
        lacking = [*absent, *["criterion"] * ("criterion" not in roles)]
        if "repeat" not in roles and is_measure(name) and names[name].dropna().str.isdigit().all():
            kind, lacking = "repeat", ["repeat"]
        fitting = [kind] if kind in lacking else absent if name == SHEET or not absent else lacking
        return [{"columns": {**others, role: name}} for role in fitting]

    def refuse_models() -> None:
        for name in free if "model" in absent else ():
            if name != SHEET and _kind(name, names[name].dropna()) == "model":
                prompt = {role: path for role, path in nested_roles(table, roles).items() if role == "prompt"}
                message = f"{table.name}: '{name}' looks like the models. Say what it names."
                raise Unclear(message, *ways(name, **prompt), *ways(name))

    if doubled:
        refuse_models()
    for name in free:
        if doubled and names.duplicated([*key, name]).sum() <= doubled / 10 and (options := ways(name)):
            if name != SHEET or options[1:]:
                message = f"{table.name}: '{name}' tells apart several scores of one item. Say what it names."
                raise Unclear(message, *options, each=True)
            [role] = options[0]["columns"]
            roles, absent, doubled = roles | {role: SHEET}, [other for other in absent if other != role], 0
            notes.append(Note("sheets_as_names", "Each sheet's name was taken for its {role}.", role=phrase(role)))
    if "model" not in roles and "model_first" not in roles and "item" not in reading.columns:
        words = [name for name in free if number(names[name].dropna().iloc[0]) is None or "id" in name.lower()]
        for item, name in permutations(words, 2) if sizes[roles["item"]] == len(names) else ():
            crossed = sizes[name] < sizes[item] and sizes[item] * sizes[name] <= 1.5 * len(names)
            if crossed and not names.duplicated([item, name]).any() and (options := ways(name, item=item)):
                message = f"{table.name}: '{roles['item']}' numbers the rows, and each '{item}' has several '{name}'."
                raise Unclear(message, *options, each=True)
    refuse_models()
    for role, name in (("judge", UNNAMED_JUDGE), ("model", UNNAMED_MODEL)):
        if role in absent:
            roles = roles | {role: MADE + role}
            table = replace(
                table, rows=table.rows.assign(**{roles[role]: pd.Series(name, table.rows.index, "category")})
            )
            notes.append(unnamed_note(role, name))
    return replace(table, notes=(*table.notes, *notes)), roles


def unnamed_note(role: str, name: str) -> Note:
    template = "The table names no {role}, so it is called '{name}'. {flag} NAME names it."
    return Note("role_unnamed", template, role=phrase(role), name=name, flag=f"--{role}")
