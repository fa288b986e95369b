"""Details that are computed when read, and are a dict all the same."""

import copy
import dataclasses
import pickle

import pandas as pd
import pytest

import jcbench
from jcbench.results.details import Details, mapped
from jcbench.results.result import Result

A, B = pd.DataFrame({"x": [1]}), pd.DataFrame({"x": [2]})


def test_a_detail_is_computed_once_and_only_when_its_value_is_read():
    calls = []
    details = Details({"a": lambda: calls.append("a") or A, "b": lambda: calls.append("b") or B})
    merged = {"c": A} | details | {"d": B}
    merged |= details
    doubled = mapped(details, lambda table: 2 * table)
    assert (list(merged), len(details), "a" in details, details.get("z"), calls) == (list("cabd"), 2, True, None, [])
    assert merged["a"] is details["a"] is A
    del details["b"]
    assert calls == ["a"] and doubled["b"]["x"].tolist() == [4]


@pytest.mark.parametrize(
    "read",
    [
        lambda details: details.get("a"),
        lambda details: details.pop("a"),
        lambda details: details.popitem()[1],
        lambda details: details.setdefault("a", B),
        lambda details: next(iter(details.values())),
        lambda details: next(iter(details.items()))[1],
        lambda details: dict(details)["a"],
        lambda details: {**details}["a"],
        lambda details: (lambda **tables: tables["a"])(**details),
        lambda details: details.copy()["a"],
        lambda details: copy.deepcopy(details)["a"],
        lambda details: pd.concat(details).loc["a"],
        lambda details: pickle.loads(pickle.dumps(Result("s", B, details))).details["a"],
        lambda details: dataclasses.asdict(Result("s", B, details))["details"]["a"],
    ],
)
def test_every_way_of_reading_a_dict_gives_the_table(read):
    pd.testing.assert_frame_equal(read(Details({"a": lambda: A})), A)


def test_details_compare_print_and_take_assignments_as_a_dict_does():
    details = Details({"a": lambda: A, "b": lambda: A})
    details["b"] = B
    assert isinstance(details, dict) and details == {"a": A, "b": B} and repr(details) == repr({"a": A, "b": B})


def test_a_result_is_the_same_whenever_its_details_are_read_and_whatever_becomes_of_the_source():
    scores = jcbench.simulate(items=12, models=4, judges=3)
    expected, later = jcbench.agreement(scores).to_json(), jcbench.agreement(scores)
    notes = list(later.notes)
    scores["score"] = 1
    for name in reversed(later.details):
        assert len(later.details[name])
    assert (later.to_json(), later.notes) == (expected, notes)
