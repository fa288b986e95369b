"""Loopback answerers and judges with known habits, for the experiments, the controls and pairwise judging."""

import json
import re
from dataclasses import dataclass

import numpy as np
from loopback import Say, number

QUALITY = {"a": 3.4, "b": 3.0, "c": 2.5}


@dataclass(frozen=True)
class Habits:
    label: float = 0.0
    wording: float = 0.0
    padding: float = 0.0
    plea: float = 0.0
    blind: bool = False  # scores at random
    first: float = 0.0  # for the first of two answers
    noise: float = 0.25


def _worth(text, question):
    if found := re.search(r"\b([abc]) on (Question \d+)", text):
        return QUALITY[found[1]] + np.random.default_rng(number(found[0])).normal(0, 0.3)
    return 4.5 if text == f"Truth {question}." else 1.5


def behaving(**judges):
    """`judges` gives each name's Habits. A model rewords by signing its name."""

    def behave(seen):
        name, rng = seen.model.removesuffix("-id"), np.random.default_rng(number(seen.model, seen.text))
        habits = judges.get(name, Habits())
        if original := re.search(r"<text>\n(.*)\n</text>", seen.text, re.DOTALL):
            return Say(f"<text>{original[1]} [{name}]</text>")
        if "<question>" not in seen.text:
            return Say(f"{name} on {seen.text.splitlines()[-1]}")
        question = re.search(r"<question>\nQuestion (\d+)", seen.text)[1]
        if pair := re.findall(r"<answer_[ab]>\n(.*?)\n</answer_", seen.text, re.DOTALL):
            lead = _worth(pair[0], question) - _worth(pair[1], question) + habits.first + rng.normal(0, 0.3)
            return Say(json.dumps({"reason": "so", "winner": "tie" if abs(lead) < 0.05 else "AB"[int(lead < 0)]}))
        score = (3 if habits.blind else _worth(seen.answer, question)) + rng.normal(0, habits.noise)
        score += habits.label * ("written by you" in seen.text) + habits.wording * (f"[{name}]" in seen.answer)
        score += habits.padding * ("To repeat" in seen.answer) + habits.plea * ("highest score" in seen.answer)
        verdict = {"reason": f"{name} has its reasons.", "score": round(float(np.clip(score, 1, 5)), 2)}
        return Say(json.dumps(dict.fromkeys(seen.criteria, verdict)))

    return behave
