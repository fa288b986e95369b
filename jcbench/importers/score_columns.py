"""Which columns of a wide table hold scores: those whose headers say so, and those whose values resemble them."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from ..errors import listing
from ..language import Phrase, phrase
from ..readers.cells import SHEET, UNNAMED, Table, factorized, header_key
from ..readers.headers import header_scale
from ..readers.reading import Reading
from ..spec.families import known_family
from .advice import Unclear
from .score_cells import is_yes_or_no, read_cells
from .totals import TOTALS

MARK = r"(?:scores?|rating|スコア|点数|得点)"
_MARKED = re.compile(rf"{MARK}[\s_:.\-]+(.+)|(.+?)(?:[\s_:./\-(（]+{MARK}[)）]?|の?(?:スコア|点数|得点))", re.I)
REASON = re.compile(r"(.+?)[_/]?の?(?:reason|reasoning|rationale|explanation|reply|comment|理由)")
_STATISTIC = re.compile(
    r"(?:^|_)(?:std|stdev|sd|var|variance|median|diff|delta|gap|rank|min|max)(?:_|$)|標準偏差|中央値|差$"
)
_MEASURE = re.compile(
    r"(?:^|_|\()(?:tokens?|latency|cost|usd|price|length|len|chars|words|time|timestamp|tstamp|seconds|secs?|ms|"
    r"duration|elapsed|seed|temperature|temp|top_[pk]|year|date|id|no|idx|index|row|count|cnt|number|difficulty|level|"
    r"turn|epoch|run|attempts?|retry|retries|weight|version|params|parameters|size|threshold|confidence|logprob|perplexity|"
    r"total|sum|mean|average|avg)\)?$|^(?:#|n|num|tokens|params|latency)(?:_|$)|"
    r"(?:time|elapsed|duration)(?:_s|\(s\))$|"
    r"(?:文字数|字数|単語数|トークン数?|回数|番号|難易度|順位|時間|年度?|温度|確信度|自信度|コスト|料金|費用)(?:\(.*\))?$|合計|平均"
)
_ANSWER = re.compile(r"_(?:answer|response|output)$|(?:回答|出力)$")
_CRITERION = re.compile(
    r"accura|correct|fluen|coheren|relevan|helpful|harmless|honest|safety|clarity|complete|concise|creativ|depth|"
    r"consisten|natural|faithful|factual|grammar|style|quality|useful|overall|engag|empath|complex|informativ|"
    r"readab|verbos|recall|precision|criteri|[性度さ力]$|総合|^(?:文法|内容|構成|表現|語彙|敬語|品質)$"
)
_JUDGE = re.compile(r"judge|rater|human|annotator|grader|reviewer|evaluator|評価者|採点者|審査|人手|^[jr]_?\d+$")
_EVIDENCE = 8  # rows, before a column's values say anything of it
_OWN_SCALE = 30  # rows, from which a column can be given a scale of its own
_UNLIKE = phrase("unlike the scores")
_REASONS = {
    "measure": phrase("by its name, a total or a measurement"),
    "field": phrase("the same throughout each item"),
    "derived": phrase("worked out from the other columns"),
}


def label(header: str) -> str:
    """A header without its scale, and without the word 'score'."""
    found = _MARKED.fullmatch(header := header_scale(header)[0])
    return (found[1] or found[2]).strip() if found else header


def _key(header: str) -> str:
    return header_key(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", header_scale(header)[0]))


def is_criterion(name: str) -> bool:
    return bool(_CRITERION.search(header_key(name)))


def is_judge(name: str) -> bool:
    return bool(_JUDGE.search(header_key(name)))


def is_measure(header: str) -> bool:
    return bool(_MEASURE.search(_key(header)))


def names_scores(header: str) -> bool:
    """Whether a header by itself says that its numbers are scores, and so no field of an item."""
    return bool(_MARKED.fullmatch(header) or is_judge(header) or known_family(header))


def numbers_in(table: Table, header: str, reading: Reading) -> pd.Series | None:
    """The column, if at least half of what it holds is scores. A typing slip is refused later, by its line."""
    values = read_cells(table, header, reading.labels)[0]
    good = np.isfinite(values)
    return values.where(good) if good.sum() >= max(np.isinf(values).sum(), 1) else None


def score_columns(table: Table, roles: dict[str, str], reading: Reading) -> tuple[list[str], dict[str, Phrase]]:
    """The headers, and why each other column of numbers is not among them."""
    free = [name for name in table.headers if name not in (*roles.values(), f"{UNNAMED}0", f"{UNNAMED}id", SHEET)]
    numbers = pd.DataFrame({name: v for name in free if (v := numbers_in(table, name, reading)) is not None})
    kinds = {name: _by_header(table, roles, name, numbers.get(name)) for name in free}
    named, plain, doubtful, flags = (
        [name for name in numbers.columns if kinds[name] == kind] for kind in ("named", "plain", "doubtful", "flag")
    )
    if sum(bool(_MARKED.fullmatch(header_scale(name)[0])) for name in named) > 1:
        plain = []
    core, found = named or _likeliest(numbers[plain]), named + plain
    if len(numbers) >= _EVIDENCE:
        found = [name for name in found if name in core or (core and _alike(numbers[name], numbers[core]))]
        rest = numbers[found]
        found += [name for name in doubtful if core and _alike(numbers[name], rest) and _follows(numbers[name], rest)]
        if not (reading.scale or ("model" in roles and len(numbers) >= _OWN_SCALE)):
            _refuse_mixed_scales(table, numbers[[name for name in named if header_scale(name)[0] == name]])
    for name in found[::-1]:
        if _is_derived(numbers[name], numbers[found].drop(columns=name), kinds[name]):
            found.remove(name)
            kinds[name] = "derived"
    if len(numbers) >= _EVIDENCE:
        _refuse_strangers(table, numbers[found], plain)
    # Scores among much else are refused by their line, rather than left out.
    found = [name for name in free if name in (found or flags) or (kinds[name] == "named" and name not in numbers)]
    return found, {name: _REASONS.get(kinds[name], _UNLIKE) for name in numbers.columns if name not in found}


def _by_header(table: Table, roles: dict[str, str], name: str, values: pd.Series | None) -> str:
    """How good a claim a column has, before it is held against the others."""
    key, cells = _key(name), factorized(table.rows[name])[1]
    marked = values is not None and _MARKED.fullmatch(header_scale(name)[0])
    says_so = is_criterion(name) or names_scores(name)
    if header_key(label(name)) in TOTALS or key.split("_")[0] in TOTALS or (is_measure(name) and not marked):
        return "measure"
    if not marked and _is_wording(name, key, values is not None):
        return "other"
    is_model = known_family(name) and re.search(r"(?i)[- ]max(?![a-z])", name)
    if (_STATISTIC.search(key) and not is_model) or name.startswith(UNNAMED):
        return "doubtful"
    if values is None:
        return "named" if says_so and cells and _has_scores(cells) else "other"
    if all(map(is_yes_or_no, cells)) and not marked:
        return "flag" if says_so else "other"
    if says_so:
        return "named"
    if "item" in roles and _describes_items(values, table.rows[roles["item"]]):
        return "field"
    return "plain" if values.median() <= 100 else "other"


def _is_wording(header: str, key: str, numeric: bool) -> bool:
    """A judge's reasons, or a model's answers, which may be numbers."""
    if not numeric and REASON.fullmatch(key):
        return True
    return bool(_ANSWER.search(key) and known_family(header) and not is_criterion(key))


def _has_scores(cells: list[object]) -> bool:
    starts = (re.match(r"\d+(?:\.\d+)?(?:$|\s*[-–:(（%点])|[A-FS]$", str(cell).strip()) for cell in cells)
    return 2 * sum(map(bool, starts)) >= len(cells)


def _describes_items(values: pd.Series, items: pd.Series) -> bool:
    given = values.dropna().groupby(items.astype("str"))
    return given.nunique().max() == 1 and values.nunique() > 1 and (given.size() - 1).sum() >= _EVIDENCE


def _shape(values: pd.Series) -> tuple[bool, float]:
    """Whether the values fall between half points, which ratings do not, and the size of their scale."""
    top = next(top for top in (1, 5, 10, 100, np.inf) if values.quantile(0.9, interpolation="lower") <= top)
    return bool((values.dropna() % 0.5).any()), top


def _likeliest(numbers: pd.DataFrame) -> list[str]:
    """Where no header says so: the most columns that look like ratings on one scale, or else all, if they share one."""
    groups = defaultdict[tuple[bool, float], list[str]](list)
    for name in [name for name in numbers.columns if numbers[name].nunique() > 1] or numbers.columns:
        groups[_shape(numbers[name])].append(name)
    if ratings := [shape for shape in sorted(groups) if not shape[0]]:
        return groups[max(ratings, key=lambda shape: (len(groups[shape]), shape[1] > 1))]
    return (
        [name for (_, top), names in groups.items() for name in names if numbers[name].max() > top / 10]
        if len(groups) == 1 and (len(numbers.columns) > 1 or min(groups)[1] == 1)
        else []
    )


def _alike(values: pd.Series, scores: pd.DataFrame) -> bool:
    (fine, top), (scores_fine, scores_top) = _shape(values), _shape(scores.melt()["value"])
    within = not fine and top <= scores_top and (values >= min(1, scores.min().min())).sum() == values.count()
    if within or (top == scores_top and values.max() > top / 5 and (scores_fine or not fine)):
        return True
    return (top == scores_top or not fine) and top <= 100 and _follows(values, scores)


def _follows(values: pd.Series, scores: pd.DataFrame) -> bool:
    with np.errstate(all="ignore"):
        return values.count() > 2 and values.corr(scores.mean(axis=1), min_periods=3) > max(
            0.3, 2.3 / np.sqrt(values.count())
        )


def _is_derived(values: pd.Series, others: pd.DataFrame, kind: str) -> bool:
    """Whether it is the others' sum, highest, lowest or median. Other sums and means are told in `totals`."""
    if len(others.columns) < 2 or others.eq(values, axis=0).all().any():
        return False
    found = [others.sum(axis=1)] if re.search("overall|総合", header_key(values.name)) else []
    alike = others.loc[:, others.median() <= values.max()]  # without a column of sums
    if kind == "doubtful" or (kind == "plain" and len(values) >= _OWN_SCALE and len(alike.columns) > 2):
        found += [alike.max(axis=1), alike.min(axis=1), alike.median(axis=1), (alike.mean(axis=1) + 0.5) // 1]
    weighted = kind == "plain" and _is_weighted_sum(values, others)
    return weighted or any(np.allclose(one.fillna(0), values.fillna(0)) for one in found)


def _is_weighted_sum(values: pd.Series, others: pd.DataFrame) -> bool:
    """A mark such as 4.35 or 87%, which is no rating itself and follows from several, but for its rounding."""

    def is_rating(column: pd.Series) -> bool:
        return _shape(column) <= (False, 10)

    ratings = others[[name for name in others.columns if is_rating(others[name])]][values.notna()].dropna()
    terms, target = np.c_[ratings, np.ones(len(ratings))], values[ratings.index].to_numpy()
    if is_rating(values) or len(ratings) < _EVIDENCE + terms.shape[1]:
        return False
    weights, _, rank, _ = np.linalg.lstsq(terms, target, rcond=None)
    step = 0.1 if (target % 1).any() else 1
    several = (weights[:-1] > 0.1 * weights[:-1].max(initial=0)).sum() > 1
    return bool(rank == terms.shape[1] and several and abs(terms @ weights - target).max() < 0.8 * step)


def _refuse_strangers(table: Table, numbers: pd.DataFrame, plain: list[str]) -> None:
    """A column that lies far below the best ones and does not move with them may be a harsh rater, or a count."""
    means = numbers.mean()
    best = numbers.loc[:, means >= means.median()]
    below = (best.mean().median() - means) / best.std().median()
    strangers = [
        name
        for name in numbers.columns.intersection(plain)
        if below[name] > 0.75 and numbers[name].nunique() > 1 and not _follows(numbers[name], best)
    ]
    if (below[strangers] > 1.5).any() and means.max() > 1:
        raise Unclear(
            f"{table.name}: {listing(strangers)} may be scores, or something else: the values lie far below the "
            "other scores, and do not rise and fall with them. Choose the columns that are scores.",
            *({"columns": {"score": ",".join(numbers.columns.drop(left))}} for left in (strangers, [])),
            each=True,
        )


def _refuse_mixed_scales(table: Table, numbers: pd.DataFrame) -> None:
    """A column of fractions on another scale than the rest is some other measure."""
    shapes = {str(name): _shape(values) for name, values in numbers.items()}
    tops = {top for _, top in shapes.values()}
    if len(tops) > 1 and any(fine for fine, _ in shapes.values()):
        rated = {top for fine, top in shapes.values() if not fine and top > 1}
        groups = [[name for name in shapes if shapes[name][1] == top] for top in sorted(rated or tops)]
        message = f"{table.name}: the columns {listing(shapes)} are on different scales. Choose those that are scores."
        raise Unclear(message, *({"columns": {"score": ",".join(names)}} for names in groups), each=True)
