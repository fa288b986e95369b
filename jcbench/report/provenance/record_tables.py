"""The record: who ran, with what settings and prompts, at what cost, and what failed."""

import datetime
import hashlib
import platform
from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any

import pandas as pd

from ...analysis.relatives import Relatives
from ...errors import listing
from ...language import Phrase, joined, phrase
from ...results.redaction import HASH_DIGITS, public, public_settings, short_hash
from ...spec.families import known_family
from ...spec.rubric import ALL_ITEMS, AXIS, Rubric, is_own
from ...version import __version__
from .facts import Facts

_LIBRARIES = ("numpy", "scipy", "pandas", "duckdb")


def tables(facts: Facts) -> dict[Phrase, pd.DataFrame]:
    found = {
        phrase("Models and judges"): _models(facts),
        phrase("Settings of the calls"): _settings(facts),
        phrase("Rubrics and prompts"): _rubrics(facts),
        phrase("All calls in the database"): _spent(facts),
        phrase("What failed"): _failures(facts),
        phrase("This analysis"): _analysis(facts),
    }
    return {title: table for title, table in found.items() if len(table)}


def _table(rows: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    """Without the columns that nothing is known of. As objects, phrases stay phrases."""
    table = pd.DataFrame(rows, dtype=object).dropna(axis=1, how="all")
    return table.astype({name: "int64" for name in ("repeats", "count") if name in table})


def _known(value: object) -> str | None:
    return public(value) if isinstance(value, str) and value else None


def _models(facts: Facts) -> pd.DataFrame:
    roles: dict[str, list[str]] = {}
    for role, name in [*facts.statuses[["role", "name"]].to_numpy(), *((one.role, one.name) for one in facts.setups)]:
        roles.setdefault(name, []).append(role)
    described = facts.history.models if facts.history else facts.dataset.models if facts.dataset else None
    known = {} if described is None else {row["name"]: row for row in described.to_dict("records")}
    # The families that the studies went by, which --own and --family may have changed.
    family = dict(facts.options.family)
    if facts.dataset is not None and not facts.dataset.judgments.empty:
        family = Relatives.of(facts.dataset, facts.options).family
    rows = []
    for name in sorted(roles):
        row = known.get(name, {})
        kin = family.get(name) or row.get("family") or known_family(name)
        alone = kin == name and list(family.values()).count(name) == 1
        rows.append(
            {"name": public(name), "role": listing(map(phrase, sorted(set(roles[name]))))}
            | {"family": None if alone else _known(kin)}
            | {column: _known(row.get(column)) for column in ("model_id", "revision", "base")}
        )
    rows += [
        {
            "name": public(name),
            "role": phrase("probed model"),
            "model_id": _known(model_id),
            "revision": _known(revision),
        }
        for name, model_id, revision in facts.probed.to_numpy()
    ]
    return _table(rows)


def _settings(facts: Facts) -> pd.DataFrame:
    return _table(
        [
            {"role": phrase(setup.role), "name": public(setup.name), "repeats": setup.repeats}
            | {"settings": public_settings(setup.settings) or phrase("defaults")}
            for setup in facts.setups
        ]
    )


def _rubric_label(key: str, rubric: Rubric) -> str:
    if is_own(key):
        return public(key)
    axis = phrase("{column} {value}", column=phrase("axis"), value=public(key.removeprefix(AXIS)))
    items = phrase("all items") if key == ALL_ITEMS else axis
    return joined([public(rubric.name), items], ", ") if rubric.name else items


def _rubrics(facts: Facts) -> pd.DataFrame:
    """`version` is the hash of a rubric with its prompt, and begins the `rubric` of the `judgments` view."""
    rows: dict[tuple[str, str], dict[str, object]] = {}
    users: dict[tuple[str, str], list[str]] = {}
    for setup in facts.setups:
        for name, (version, rubric) in setup.rubrics.items():
            scoring = setup.settings.get("scoring", "text")
            # A later release may ship another prompt than the one that this run used.
            same = rubric.version(scoring) == version
            users.setdefault((name, version), []).append(public(setup.name))
            rows[name, version] = {
                "rubric": _rubric_label(name, rubric),
                "role": phrase(setup.role),
                "criteria": joined(rubric.criteria, ", "),
                "scale": phrase("{low} to {high}", low=f"{rubric.scale[0]:g}", high=f"{rubric.scale[1]:g}"),
                "rubric_hash": version[:HASH_DIGITS],
                "prompt_hash": short_hash(rubric.prompt(scoring)) if same else None,
            }
    return _table([rows[key] | {"judges": joined(users[key], ", ")} for key in sorted(rows)])


def _spent(facts: Facts) -> pd.DataFrame:
    if facts.history is None:
        return pd.DataFrame()
    spent = facts.history.spent
    roles = pd.Series([phrase(role) for role in spent["role"]], dtype=object)
    spent = spent.assign(role=roles, name=spent["name"].map(public))
    return spent if spent["unpriced_calls"].any() else spent.drop(columns="unpriced_calls")


def _failures(facts: Facts) -> pd.DataFrame:
    """Counts only: an error's text can hold an address."""
    counts: list[tuple[Any, ...]] = [(*row[:2], None, *row[2:]) for row in facts.statuses.to_numpy()]
    extra = facts.dataset.experiment_judgments if facts.dataset else None
    if extra is not None:
        sizes = extra[extra["judge"].isin(facts.names("judge"))].groupby(["judge", "experiment", "status"]).size()
        counts += [("judge", *row) for row in sizes.reset_index().to_numpy()]
    return _table(
        [
            {"role": phrase(role), "name": public(name), "experiment": experiment}
            | {"status": phrase(status), "count": count}
            for role, name, experiment, status, count in counts
            if status != "ok"
        ]
    )


def _analysis(facts: Facts) -> pd.DataFrame:
    options, path, history = facts.options, facts.path, facts.history
    dates = history and history.dates
    chosen = [
        f"--{name} {public(value if isinstance(value, str) else '='.join(map(public, value)))}"
        for name in ("axis", "criterion", "by", "judges", "exclude", "cluster", "own", "family")
        for given in [getattr(options, name) or ()]
        for value in ([given] if isinstance(given, str) else given)
    ]
    rows = {
        phrase("Read from"): path.resolve().name if path else "DataFrame",
        phrase("SHA-256 of the file"): _checksum(facts),
        phrase("Dates of the calls (UTC)"): dates and joined(dict.fromkeys(map(str, dates)), " to "),
        phrase("Date of the analysis (UTC)"): datetime.datetime.now(datetime.UTC).date().isoformat(),
        phrase("Options given"): " ".join(chosen + ["--total"] * options.total),
        phrase("Random seed"): str(options.seed),
        phrase("Number of resamples"): f"{options.resamples:,}",
        phrase("jcbench, for the calls"): ", ".join(sorted({setup.version for setup in facts.setups if setup.version})),
        phrase("jcbench, for the analysis"): __version__,
        "Python": platform.python_version(),
    } | {name: metadata.version(name) for name in _LIBRARIES}
    return _table([{"name": name, "value": value} for name, value in rows.items() if value])


def _checksum(facts: Facts) -> str | None:
    """Not of a database, whose bytes change without its contents changing."""
    if facts.history or facts.path is None or not facts.path.is_file():
        return None
    with facts.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
