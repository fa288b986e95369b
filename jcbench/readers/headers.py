"""Which column of a user's table plays which role."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..errors import InputError, option, suggestion
from .cells import Table, header_key

# In order of preference, where a table has more than one of a role's names.
_NAMES = {
    "item": "item item_id question_id qid prompt_id sample_id example_id task_id problem_id question_no "
    "question_number 問題id 問題番号 設問id 設問番号 質問id 質問番号 項目id id",
    "model": "model model_name model_id answerer answer_model target_model candidate "
    "モデル モデル名 回答モデル 対象モデル 評価対象 評価対象モデル 回答者",
    "judge": "judge judge_model judge_name judge_id rater rater_id evaluator grader annotator annotator_id reviewer "
    "評価者 評価者名 評価モデル 採点者 採点モデル 審査員 判定者 ジャッジ",
    "score": "score rating grade points judge_score スコア 点数 得点 評点 評価点 評価値 評価",
    "criterion": "criterion criteria dimension aspect metric 観点 評価観点 評価項目 評価基準 基準",
    "repeat": "repeat repetition trial 試行 反復 繰り返し",
    "status": "status",
    "error": "error error_message judge_error エラー",
    "scale": "scale 尺度",
    "scale_low": "scale_low scale_min min_score score_min 最低点",
    "scale_high": "scale_high scale_max max_score score_max 満点 最高点",
    "answer": "model_answer model_response model_output answer response output completion text "
    "モデル回答 回答 回答文 応答 出力",
    "answer_chars": "answer_chars 回答文字数",
    "reply": "reply judge_reply judge_output judge_response judgment judgement rationale explanation reason "
    "評価理由 採点理由 理由 講評",
    "model_family": "model_family",
    "model_base": "model_base",
    "judge_family": "judge_family",
    "prompt": "prompt question instruction input user_input 質問 質問文 問題文 設問 問題 プロンプト",
    "reference": "reference reference_answer gold_answer ground_truth 参照回答 模範回答 模範解答 正解例 正解",
    "max_chars": "max_chars 文字数制限",
    "axis": "axis 軸",
    "theme": "theme テーマ",
    "model_first": "model_first first_model model_a model_1 model_1_id モデルa モデル1",
    "model_second": "model_second second_model model_b model_2 model_2_id モデルb モデル2",
    "winner": "winner preference preferred verdict 勝者 勝敗 判定",
    "answer_first": "answer_first answer_a answer_1 response_a response_1 回答a 回答1",
    "answer_second": "answer_second answer_b answer_2 response_b response_2 回答b 回答2",
}
ROLES = {role: tuple(name.replace("_", "") for name in names.split()) for role, names in _NAMES.items()}
PAIRWISE = ("model_first", "model_second", "winner", "answer_first", "answer_second")
WHOLE_TABLE = 23  # the strength of a header with items, scores and one role more
_SCALE = re.compile(
    r"[(（\[](?:([01])[ _]?(?:[-_~〜～–]|to)[ _]?(\d+)点?|(\d+)(?:点満点|点|段階)|(?:out[ _]of[ _]|/)(\d+))[)）\]]$",
    re.I,
)
_ROLE_OF = {name: role for role, names in ROLES.items() for name in names}


def _name(header: object) -> str:
    """'Question ID' and 'questionId' are one name, and 'Score (1-5)' is 'score'."""
    return re.sub(r"\(\d+\)$", "", header_key(header_scale(str(header))[0])).replace("_", "")


def header_scale(header: str) -> tuple[str, float, float]:
    """A header without the scale that it states, and the scale's ends; NaN for one that is not stated."""
    found = _SCALE.search(header)
    if not found:
        return header, math.nan, math.nan
    return header[: found.start()].strip(), float(found[1] or "nan"), float(found[2] or found[3] or found[4])


def role_of(header: str) -> str | None:
    return _ROLE_OF.get(_name(header))


def names_of(table: Table, role: str) -> list[str]:
    """The headers that are names of a role."""
    return [header for header in table.headers if _name(header) in ROLES[role]]


def header_strength(keys: list[str], chosen: Iterable[str] = (), roles: Collection[str] = ROLES) -> int:
    """How much a row looks like the header: 0 if not at all, and most with a column of scores or verdicts."""
    names = [_name(key) for key in keys]
    found = {role for name in names if (role := _ROLE_OF.get(name, "")) in roles} | set(map(_name, chosen)) & set(names)
    if len(found) > 1:
        return len(found) + 10 * ("item" in found) + 10 * bool(found & {"score", "winner", "judge"})
    return int(sum(map(bool, names)) > 2 and _ROLE_OF.get(names[0]) in found & {"item", "model"})


def column_option(role: str, header: str = "HEADER") -> str:
    return option("columns", {role: header})


def find_header(table: Table, header: str) -> str:
    matches = [name for name in table.headers if name == header] or [
        name for name in table.headers if header_key(name) == header_key(header)
    ]
    if not matches:
        raise InputError(f"{table.name}: there is no column '{header}'. {suggestion(header, table.rows.columns)}")
    return str(matches[0])


def roles_of(columns: Iterable[object], headers: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Which column plays each role. Of several that could, the one whose header is listed first."""
    by_key = {header_key(column): str(column) for column in columns}
    return {role: by_key[name] for role, names in headers.items() for name in reversed(names) if name in by_key}


def assign_roles(table: Table, chosen: Mapping[str, str], roles: Collection[str] = ROLES) -> dict[str, str]:
    """The header of each of the `roles` that the table has."""
    for role in chosen.keys() - ROLES.keys():
        raise InputError(f"{option('columns')}: '{role}' is no role. {suggestion(role, ROLES)}")
    found = {role: find_header(table, header) for role, header in chosen.items() if role in roles}
    names = {header: _name(header) for header in table.headers}
    if {"instruction", "input"} <= set(names.values()):  # each is half of the prompt
        names = {header: name for header, name in names.items() if name not in ("instruction", "input")}
    for role in roles:
        for name in ROLES[role]:
            matches = [header for header in names if names[header] == name and header not in found.values()]
            if role not in found and len(matches) > 1:
                raise InputError(
                    f"{table.name}: '{matches[0]}' and '{matches[1]}' could both be the {role}. "
                    f"Choose with {column_option(role)}."
                )
            if matches:
                found.setdefault(role, matches[0])
    return found
