"""Which answerers each judge is, or is related to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError, option, suggestion
from ..spec.dataset import HUMAN, Dataset
from ..spec.families import bare_name, known_family
from ..stats.latent.identification import Kinship
from .options import Options


@dataclass(frozen=True)
class Relatives:
    own: dict[str, list[str]]  # by judge
    family: dict[str, str]  # of every judge and model; one with no known family is its own

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "Relatives":
        judges, models = (
            sorted(dataset.judgments["judge"].unique()),
            sorted(dataset.answers["model"].unique()),
        )
        _check("own", [judge for judge, _ in options.own], judges, "judge")
        _check("own", [model for _, model in options.own], models, "model")
        _check("family", [name for name, _ in options.family], judges + models, "model or judge")
        described = dataset.models.set_index("name")
        identity, declared = (described[column].dropna().to_dict() for column in ("identity", "family"))
        declared |= dict(options.family)

        def same(judge: str, model: str) -> bool:
            if judge in identity and model in identity:
                return bool(identity[judge] == identity[model])
            # A name that stands for itself is never also taken for a lookalike from another publisher.
            return judge == model or (judge not in models and bare_name(judge) == bare_name(model))

        own = {}
        for judge in judges:
            told = [model for name, model in options.own if name == judge]
            own[judge] = told or [model for model in models if same(judge, model) and not judge.startswith(HUMAN)]
        family = {
            name: declared.get(name) or (None if name.startswith(HUMAN) else known_family(name)) or name
            for name in judges + models
        }
        for (
            judge,
            selves,
        ) in own.items():  # a judge and its own model are one family, and so are their relatives
            joined = [judge, *selves]
            kept = next((family[name] for name in joined if name in declared), family[judge])
            merged = {family[name] for name in joined}
            family = {name: kept if value in merged else value for name, value in family.items()}
        return cls(own, family)

    def kinship(self, judges: list[str], models: list[str]) -> Kinship:
        codes = pd.factorize(np.array([self.family[name] for name in judges + models], dtype=object))[0]
        own = tuple(tuple(at for at, model in enumerate(models) if model in self.own[judge]) for judge in judges)
        return Kinship(codes[: len(judges)], codes[len(judges) :], own)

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


def _check(keyword: str, asked: list[str], known: list[str], noun: str) -> None:
    for name in asked:
        if name not in known:
            raise InputError(f"{option(keyword)}: the scores have no {noun} '{name}'. {suggestion(name, set(known))}")
