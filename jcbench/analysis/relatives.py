"""Which answerers each judge is, or is related to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..errors import InputError, listing, option, suggestion
from ..language import Caution, Note
from ..spec.dataset import HUMAN, Dataset
from ..spec.families import bare_name, declared_family, known_family, maker_family, served_alike, spelling, teachers
from ..stats.latent.identification import Kinship
from .options import Options


@dataclass(frozen=True)
class Relatives:
    own: dict[str, list[str]]  # by judge
    family: dict[str, str]  # of every judge and model; one with no known family is its own
    unplaced: frozenset[str] = frozenset()  # those with no known family
    ids: dict[str, str] = field(default_factory=dict)  # at the provider, where known

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "Relatives":
        judges, models = (
            sorted(dataset.judgments["judge"].unique()),
            sorted(dataset.answers["model"].unique()),
        )
        _check("own", [judge for judge, _ in options.own], judges, "judge")
        _check("own", [model for _, model in options.own], models, "model")
        _check("family", [name for name, _ in options.family], judges + models, "model or judge")
        columns = ["identity", "family", "base", "model_id"]
        described = dataset.models.set_index("name").reindex(columns=columns)
        identity, stored, bases, ids = (
            {str(name): value for name, value in described[column].dropna().items()} for column in columns
        )
        declared = stored | dict(options.family)

        def same(judge: str, model: str) -> bool:
            if judge in identity and model in identity:
                return bool(identity[judge] == identity[model]) or served_alike(ids.get(judge, ""), ids.get(model, ""))
            # A name that stands for itself is never also taken for a lookalike from another publisher.
            alike = bare_name(judge) == bare_name(model) or served_alike(ids.get(judge, judge), ids.get(model, model))
            return judge == model or (judge not in models and alike)

        own = {}
        for judge in judges:
            told = [model for name, model in options.own if name == judge]
            own[judge] = told or [model for model in models if same(judge, model) and not judge.startswith(HUMAN)]
        # A judge may be called after its maker alone: "GPT", "OpenAI".
        called = {name: found for name in judges if not known_family(name) and (found := maker_family(name))}
        placed = _placed(judges + models, called | stored, dict(options.family), bases)
        family = {name: placed.get(name, name) for name in judges + models}
        # A judge and its own model are one family, and so are their relatives. So are a model and an unplaced base.
        heirs = [[base, name] for name, base in bases.items() if {name, base} <= family.keys() and base not in placed]
        for joined in [*heirs, *([judge, *selves] for judge, selves in own.items())]:
            kept = family[min(joined, key=lambda name: (name not in declared, name not in placed))]
            merged = {family[name] for name in joined}
            family = {name: kept if value in merged else value for name, value in family.items()}
        known = {family[name] for name in placed}
        return cls(own, family, frozenset(name for name in family if family[name] not in known), ids)

    def kinship(self, judges: list[str], models: list[str]) -> Kinship:
        codes = pd.factorize(np.array([self.family[name] for name in judges + models], dtype=object))[0]
        own = tuple(tuple(at for at, model in enumerate(models) if model in self.own[judge]) for judge in judges)
        return Kinship(codes[: len(judges)], codes[len(judges) :], own)

    def families(self, judges: list[str], models: list[str]) -> pd.DataFrame:
        names = [name for name in dict.fromkeys(judges + models) if not name.startswith(HUMAN)]
        return family_table({name: None if name in self.unplaced else self.family[name] for name in names}, self.ids)

    def table(self, judges: list[str], models: list[str]) -> pd.DataFrame:
        rows = [
            (
                judge,
                self.family[judge],
                ", ".join(model for model in models if model in self.own[judge]) or None,
                ", ".join(m for m in models if self.family[m] == self.family[judge] and m not in self.own[judge])
                or None,
            )
            for judge in judges
        ]
        return pd.DataFrame(rows, columns=["judge", "family", "own_model", "siblings"])


def family_table(families: Mapping[str, str | None], ids: Mapping[str, str]) -> pd.DataFrame:
    rows = []
    for name, family in families.items():
        others = [other for other in teachers(ids.get(name, name)) or teachers(name) if other != family]
        rows.append((name, family, ", ".join(others) or None))
    return pd.DataFrame(rows, columns=["name", "family", "also_named"], dtype="str")


def family_notes(table: pd.DataFrame) -> list[Note]:
    """Given a `family_table`, where a relative may be missed."""
    notes = [
        Note(
            "teacher_in_name",
            "{name} counts as {family}, though its name also mentions {teachers}, perhaps as its teacher. "
            "A judge may favour what it taught.",
            name=name,
            family=family,
            teachers=others,
        )
        for name, family, others in table.dropna().itertuples(index=False)
    ]
    if len(unplaced := table["name"][table["family"].isna()]):
        template = (
            "No family is known for {names}, so a relative may be missed. Declare it with --family, or with family "
            "in the study file."
        )
        notes.append(Caution("family_unknown", template, names=listing(unplaced, 20)))
    return notes


def _placed(names: list[str], stored: dict[str, str], told: dict[str, str], bases: dict[str, str]) -> dict[str, str]:
    """The families that are known. One that was only read off a name gives way to that of the model's base."""
    spellings: dict[str, str] = {}

    def family(name: str, heirs: tuple[str, ...] = ()) -> str | None:
        guess = None if name.startswith(HUMAN) else known_family(name)
        base = bases.get(name)
        own = told.get(name) or stored.get(name) or guess
        if base and base not in heirs and name not in told and own in (None, guess, stored.get(base)):
            own = family(base, (*heirs, name)) or own
        return own and spellings.setdefault(spelling(known := declared_family(own)), known)

    return {name: found for name in names if (found := family(name))}


def _check(keyword: str, asked: list[str], known: list[str], noun: str) -> None:
    for name in asked:
        if name not in known:
            raise InputError(f"{option(keyword)}: the scores have no {noun} '{name}'. {suggestion(name, set(known))}")
