"""Verdicts laid out for the latent model: a row for each showing of two answers, and a column for each judge."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..estimate import FloatArray, IntArray
from ..ratings import distinct
from .verdicts import Verdicts

_LENGTH_STEPS = 4  # per standard deviation


def showings(verdicts: Verdicts) -> tuple[IntArray, IntArray]:
    """A verdict that stands for each showing, and showings x judges of verdicts' rows, with -1 for none.

    A judge's two orders and its repeats share its own view of the answers, so they never meet in one row. A judge
    that saw only the other order stands in with that.
    """
    rows, unit = distinct(verdicts.pair, verdicts.repeat)
    order = (verdicts.first < verdicts.second).astype(np.int64)
    table = np.full((len(rows), 2, verdicts.judges), -1)
    table[unit, order, verdicts.judge] = np.arange(len(unit))
    shown = (table >= 0).any(axis=2)
    return table.max(axis=2)[shown], np.where(table >= 0, table, table[:, ::-1])[shown]


@dataclass(frozen=True)
class Patterns:
    """Showings that are alike to the model, counted once. A cell is a judge's verdict on two models in an order.

    `members` holds each pattern's cells, padded with the number after the last.
    """

    cells: Verdicts
    swapped: FloatArray  # by cell: -1 where the judge saw the showing's answers the other way round, otherwise 1
    length: FloatArray | None
    uses: FloatArray
    members: IntArray
    counts: sparse.csr_array  # clusters x patterns

    @classmethod
    def of(cls, verdicts: Verdicts, family: IntArray, log_ratio: FloatArray | None) -> "Patterns":
        lead, table = showings(verdicts)
        # Related judges share errors, so they take turns.
        fingerprint = np.bincount(verdicts.judge, verdicts.outcome + np.pi, verdicts.judges).round(6)
        active = [judge for judge in np.argsort(fingerprint, kind="stable") if fingerprint[judge]]
        families = [[judge for judge in active if family[judge] == code] for code in np.unique(family[active])]
        turns = max(map(len, families))
        table = np.vstack(
            [table[:, [relatives[turn % len(relatives)] for relatives in families]] for turn in range(turns)]
        )
        lead, given = np.tile(lead, turns), table >= 0
        row, shown_first = table[given], np.broadcast_to(verdicts.first[lead][:, None], table.shape)[given]

        swapped = (verdicts.first[row] != shown_first).astype(np.int64)
        steps = np.zeros(len(row), dtype=np.int64)
        if log_ratio is not None:
            steps = np.rint(log_ratio[row] / np.sqrt(np.mean(log_ratio**2)) * _LENGTH_STEPS).astype(np.int64)
        seen = verdicts.where(row)
        own, cell = distinct(seen.judge, seen.first, seen.second, (2 * seen.outcome).astype(np.int64), swapped, steps)
        members = np.full(table.shape, len(own))
        members[given] = cell
        members = np.sort(members, axis=1)[:, : given.sum(axis=1).max()]
        kept, pattern = distinct(*members.T)
        shape, weights = (verdicts.clusters, len(kept)), np.full(len(pattern), 1 / turns)
        counts = sparse.csr_array((weights, (verdicts.cluster[lead], pattern)), shape=shape)
        length = None if log_ratio is None else steps[own] / _LENGTH_STEPS
        uses = np.bincount(cell, 1 / np.bincount(row)[row]).astype(float)
        return cls(seen.where(own), 1.0 - 2 * swapped[own], length, uses, members[kept], counts)
