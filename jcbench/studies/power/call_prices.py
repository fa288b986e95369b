"""What one call to each answerer and judge costs."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from ...errors import InputError, option, suggestion
from ...spec.dataset import EXACT_MATCH, Dataset


@dataclass(frozen=True)
class Prices:
    """Dollars a call, by name. A name that is absent has no known price."""

    answerer: dict[str, float]
    judge: dict[str, float]

    @classmethod
    def of(cls, dataset: Dataset, given: list[tuple[str, str]]) -> "Prices":
        """The mean of the pilot's own calls, unless a price is given. A later one overrides an earlier."""
        found: dict[str, dict[str, float]] = {"answerer": {}, "judge": {EXACT_MATCH: 0.0}}
        for row in [] if dataset.costs is None else dataset.costs.to_dict("records"):
            if row["role"] in found:
                found[row["role"]][row["name"]] = row["cost_usd"] / row["calls"]
        callers = [("answerer", name) for name in dataset.answers["model"].unique()]
        callers += [("judge", name) for name in dataset.judgments["judge"].unique()]
        for pattern, text in given:
            named = [(role, name) for role, name in callers if pattern in (name, f"{role}:{name}")] or [
                (role, name)
                for role, name in callers
                if fnmatchcase(f"{role}:{name}" if pattern.startswith(("answerer:", "judge:")) else name, pattern)
            ]
            if not named:
                known = {name for _, name in callers}
                raise InputError(
                    f"{option('price')}: the scores have no model or judge '{pattern}'. {suggestion(pattern, known)}"
                )
            for role, name in named:
                found[role][name] = _dollars(pattern, text)
        return cls(**found)

    def of_item(self, models: list[str], seats: list[list[str]], repeats: int) -> float | None:
        """One item's answers and judgments. Each seat on the panel costs the mean of the judges that could fill it.

        Answerers without a price are left out, as imported ones have none; a judge without one leaves it unknown.
        """
        priced = [self.answerer[name] for name in models if name in self.answerer]
        judges = {name for seat in seats for name in seat}
        if not judges <= self.judge.keys() or not (priced or judges - {EXACT_MATCH}):
            return None
        panel = sum(sum(self.judge[name] for name in seat) / len(seat) for seat in seats)
        return sum(priced) + len(models) * repeats * panel


def _dollars(name: str, text: str) -> float:
    try:
        price = float(text.removeprefix("$"))
    except ValueError:
        price = -1.0
    if not 0 <= price < float("inf"):
        raise InputError(f"{option('price', {name: text})}: a price is the dollars that one call costs, such as 0.004.")
    return price
