"""Could a judge take a person's place? People against each other, and the alternative annotator test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import counted, listing
from ...language import Caution, Note, phrase
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...stats import rater_pair
from ...stats.annotators import FEWEST_RANKED, FEWEST_TESTED, AnnotatorTest, annotator_test, left_out, likeness
from ...stats.estimate import Estimate, FloatArray
from .matched_scores import Comparison, Matched

PEOPLE = "people"
COLUMNS = ["judge", "criterion", "spearman", "ci_low", "ci_high", "n_units"]
_BESIDE = ["judge", "spearman", "people_spearman", "difference", "ci_low", "ci_high", "n_units"]
_TEST = ["judge", "criterion", "passes", "winning_rate", "advantage", "ci_low", "ci_high", "n_people", "epsilon"]
_BY_PERSON = ["judge", "person", "wins", "p_value", "n_units"]


@dataclass(frozen=True)
class Rated:
    """The answers that people rated, by criterion, with the panel as one more judge."""

    comparison: Comparison
    parts: dict[str, Matched]
    panel: str | None

    @property
    def main(self) -> tuple[str, Matched]:
        return next(iter(self.parts.items()))

    def raters(self, part: Matched) -> dict[str, FloatArray]:
        return ({self.panel: part.panel} if self.panel else {}) | part.judges


def between_people(rated: Rated) -> Result:
    """Each person against the mean of the others, and each judge against the same means."""
    (main, part), rows, labelled = rated.main, [], []
    for criterion, one in rated.parts.items():
        if found := likeness(None, one.people, one.cluster, one.bootstrap):
            rows.append([PEOPLE, criterion, *cells(found.person).values(), found.answers])
            labelled.append((f"{PEOPLE} ({criterion})", found.person))
    for person, shared, others in left_out(part.people, np.isfinite(part.panel), FEWEST_RANKED):
        rho = rater_pair.spearman(part.people[shared, person], others, part.cluster[shared], part.bootstrap)
        rows.append([rated.comparison.persons[person], main, *cells(rho).values(), len(shared)])
        labelled.append((rated.comparison.persons[person], rho))
    beside = {
        name: found
        for name, scores in rated.raters(part).items()
        if (found := likeness(scores, part.people, part.cluster, part.bootstrap))
    }
    pairs = [
        [name, one.judge.value, one.person.value, *cells(one.difference).values(), one.answers]
        for name, one in beside.items()
    ]
    details = {
        key: frame((dict(zip(columns, row, strict=True)) for row in table), columns).astype({"spearman": float})
        for key, table, columns in (("between_people", rows, COLUMNS), ("beside_people", pairs, _BESIDE))
    }
    first = next(iter(beside.values()), None)
    if first is None:
        summary = Note(
            "needs_data",
            "How well people agree with each other is unknown: that needs two people who rated the same {count} "
            "answers or more.",
            count=FEWEST_RANKED,
        )
    elif first.person.value is None:
        summary = Note("undefined", "The panel cannot be set beside a person: {reason}.", reason=first.person.reason)
    else:
        summary = Note(
            "beside_people",
            "A person's correlation with the other people is {person}. In that person's place the panel's is {panel}, "
            "a difference of {difference}.",
            person=spoken(first.person),
            panel=spoken(first.judge),
            difference=spoken(first.difference, "+"),
        )
    return Result("humans", pd.DataFrame(), details, reasons(labelled), [summary])


def annotator_tests(rated: Rated, epsilon: float) -> Result:
    comparison, (main, part) = rated.comparison, rated.main
    obstacle = phrase("it needs two people who rated the same {count} answers or more", count=FEWEST_TESTED)
    if len(part.panel) and not comparison.same_scale:
        obstacle = phrase("the judges and people used different scales")

    def tested(scores: FloatArray, one: Matched) -> AnnotatorTest | None:
        return (
            annotator_test(scores, one.people, one.cluster, one.bootstrap, epsilon) if comparison.same_scale else None
        )

    tests = {
        (name, criterion): tested(scores, one)
        for criterion, one in rated.parts.items()
        for name, scores in rated.raters(one).items()
    }
    rows = [
        {"judge": name, "criterion": criterion, "epsilon": epsilon, "n_people": 0, "reason": obstacle}
        | (_verdict(test) if test else {"passes": None})
        for (name, criterion), test in tests.items()
    ]
    ran = {name: test for (name, criterion), test in tests.items() if test and criterion == main}
    by_person = (
        dict(zip(_BY_PERSON, (name, comparison.persons[person], *rest), strict=True))
        for name, test in ran.items()
        for person, *rest in zip(test.persons, test.wins, test.p_values, test.answers, strict=True)
    )
    details = {
        "annotator_test": frame(rows, [*_TEST, "reason"]).astype({"winning_rate": float, "advantage": float}),
        "annotator_test_by_person": frame(by_person, _BY_PERSON),
    }
    if not ran:
        summary = [Note("needs_data", "The alternative annotator test cannot run: {reason}.", reason=obstacle)]
        return Result("humans", pd.DataFrame(), details, [], summary)
    summary, notes = [_outcome(ran, epsilon)], _test_notes(ran, comparison.persons)
    idle = tested(np.full(len(part.panel), part.consensus.mean()), part)
    if idle and idle.passes and any(test.passes for test in ran.values()):
        summary.append(
            Caution(
                "annotator_test_weak",
                "So does a judge that gives every answer people's average score: these people differ too much for a "
                "pass to mean much.",
            )
        )
    return Result("humans", pd.DataFrame(), details, notes, summary)


def _verdict(test: AnnotatorTest) -> dict[str, object]:
    found: Estimate = test.advantage
    outcome = {"passes": test.passes, "winning_rate": test.wins.mean(), "n_people": len(test.persons)}
    return {**outcome, **cells(found, "advantage"), "reason": found.reason}


def _outcome(ran: dict[str, AnnotatorTest], epsilon: float) -> Note:
    if passed := [name for name, test in ran.items() if test.passes]:
        return Note(
            "annotator_test",
            "These pass the alternative annotator test (epsilon {epsilon:g}) as a stand-in for a person: {names}.",
            epsilon=epsilon,
            names=listing(passed),
        )
    return Note(
        "annotator_test",
        "No judge passes the alternative annotator test (epsilon {epsilon:g}), so none is shown to be a stand-in "
        "for a person.",
        epsilon=epsilon,
    )


def _test_notes(ran: dict[str, AnnotatorTest], persons: list[str]) -> list[Note]:
    notes = [
        Note(
            "method",
            "In the annotator test, epsilon is the handicap that a judge gets for being cheaper. The test's authors "
            "suggest 0.1 against crowd workers, 0.15 against trained raters and 0.2 against experts (--epsilon).",
        )
    ]
    tested = {persons[person] for test in ran.values() for person in test.persons}
    if untested := [name for name in persons if name not in tested]:
        notes.append(
            Note(
                "people_untested",
                "The annotator test has no comparison with {names}, who shared fewer than {answers} with others.",
                names=listing(untested),
                answers=counted(FEWEST_TESTED, "answer"),
            )
        )
    if len(persons) == 2:
        notes.append(
            Note(
                "two_people", "With two people the annotator test has no consensus to go by. Three or more are advised."
            )
        )
    return notes
