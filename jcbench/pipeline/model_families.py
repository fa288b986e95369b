"""The family of each of a study's models."""

import pandas as pd

from ..analysis.relatives import family_notes, family_table
from ..language import Note
from ..spec.families import family_in
from ..store.ledger import Ledger
from .resolved_study import ResolvedStudy


def family_of(resolved: ResolvedStudy, ledger: Ledger, name: str) -> str | None:
    def recorded(one: str) -> str | None:
        """By its maker or, for a model that only the database has, by that."""
        if one in resolved.backends:
            return resolved.backends[one].family()
        return ledger.names[one].family if one in ledger.names and one not in resolved.models else None

    return family_in(resolved.models, name, recorded)


def planned_families(resolved: ResolvedStudy, ledger: Ledger) -> tuple[pd.DataFrame, list[Note]]:
    names = dict.fromkeys([*resolved.judged, *resolved.study.judges])
    ids = {name: model.model for name, model in resolved.models.items()}
    table = family_table({name: family_of(resolved, ledger, name) for name in names}, ids)
    members = table.dropna(subset="family").groupby("family", sort=False)["name"].agg(", ".join)
    listed = "; ".join(f"{family} ({names})" for family, names in members.items())
    notes = [Note("families", "Families: {families}.", families=listed)] if listed else []
    return table, notes + family_notes(table)
