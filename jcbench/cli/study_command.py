"""The commands that turn scores into findings."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from ..errors import InputError, suggestion
from . import flags
from .flags import Format

if TYPE_CHECKING:
    pass

OWN_FLAGS = {
    "leaderboard": ("pairwise",),
    "agreement": (),
    "self-preference": ("judge", "margin", "placebos", "pairwise"),
    "correlation": ("across",),
    "compare": ("pairs",),
    "experiment": (),
    "controls": (),
    "length": (),
    "stability": (),
    "position": (),
    "humans": ("epsilon",),
    "items": (),
    "power": ("gap", "bias", "target", "judge", "price"),
    "probe": ("k",),
}
_SPELLED = {"placebos": "--no-placebos", "pairs": "--pair"}
_SHARED = (
    "axis",
    "criterion",
    "by",
    "judges",
    "exclude",
    "cluster",
    "total",
    "seed",
    "resamples",
    "own",
    "family",
)


def study_keywords(context: Context) -> dict[str, Any]:
    from ..analysis.options import pairs

    columns = dict(pairs(context.params["column"], "--column ROLE=HEADER"))
    reading = ("scale", "off_scale", "sheet", "wide")
    return {name: context.params[name] for name in (*_SHARED, *reading)} | {"columns": columns}


def study(
    context: Context,
    name: Annotated[str, Argument(metavar="NAME", help=", ".join(OWN_FLAGS) + ".")],
    source: flags.Source,
    form: flags.As = Format.table,
    details: Annotated[bool, Option("--details", help="Also print the further tables.")] = False,
    axis: flags.Axis = None,
    criterion: flags.Criterion = None,
    by: flags.By = None,
    judges: flags.Judges = None,
    exclude: flags.Exclude = None,
    cluster: flags.Cluster = None,
    total: flags.Total = False,
    seed: flags.Seed = 0,
    resamples: flags.Resamples = 2000,
    judge: Annotated[str | None, Option(metavar="NAME", help="self-preference, power: audit only this judge.")] = None,
    own: flags.Own = None,
    family: flags.Family = None,
    margin: Annotated[
        float | None, Option(metavar="POINTS", help="self-preference: the largest negligible bias.")
    ] = None,
    no_placebos: Annotated[bool, Option("--no-placebos", help="self-preference: skip the placebo test.")] = False,
    across: Annotated[str | None, Option(metavar="COLUMN", help="correlation: the column that holds the axes.")] = None,
    pair: Annotated[list[str] | None, Option(metavar="A=B", help="compare: only this pair. Repeatable.")] = None,
    pairwise: Annotated[
        bool, Option("--pairwise", help="leaderboard, self-preference: use the pairwise verdicts.")
    ] = False,
    epsilon: Annotated[float | None, Option(metavar="E", help="humans: the annotator test's handicap.")] = None,
    gap: Annotated[float | None, Option(metavar="POINTS", help="power: the gap between models to detect.")] = None,
    bias: Annotated[float | None, Option(metavar="POINTS", help="power: the self-preference to detect.")] = None,
    target: Annotated[float | None, Option(metavar="SHARE", help="power: the power wanted; 0.8 if left out.")] = None,
    price: Annotated[list[str] | None, Option(metavar="NAME=USD", help="power: one call's cost. Repeatable.")] = None,
    k: Annotated[int | None, Option("--k", metavar="N", help="probe: the lowest rank that counts.")] = None,
    scale: flags.Scale = None,
    column: flags.Columns = None,
    off_scale: flags.OffScale = "refuse",
    sheet: flags.Sheet = None,
    wide: flags.Wide = None,
) -> None:
    """Run one study on a database or a table of scores."""
    name = name.replace("_", "-")
    if name not in OWN_FLAGS:
        raise InputError(f"There is no study '{name}'. {suggestion(name, OWN_FLAGS)}")
    from .. import api
    from ..analysis.options import pairs
    from .printing import print_result, working

    given = {
        "judge": judge,
        "margin": margin,
        "placebos": False if no_placebos else None,
        "across": across,
        "pairs": pairs(pair, "--pair A=B") or None,
        "pairwise": pairwise or None,
    } | {flag: context.params[flag] for flag in ("epsilon", "gap", "bias", "target", "k")}
    given["price"] = price or None
    own_flags = {flag: value for flag, value in given.items() if value is not None}
    for flag in own_flags.keys() - OWN_FLAGS[name]:
        hint = " To choose the panel, write --judges." if flag == "judge" else ""
        raise InputError(f"{_SPELLED.get(flag, f'--{flag}')} does not apply to {name}.{hint}")
    with working(f"Computing {name}"):
        result = getattr(api, name.replace("-", "_"))(source, **own_flags, **study_keywords(context))
    print_result(result, form, details)
