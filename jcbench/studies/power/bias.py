"""The designs for self-preference: the pilot's own panel, on more items and with more families of answerers."""

from dataclasses import replace

import numpy as np

from ...analysis.panel import target_shifts
from ...analysis.relatives import Relatives
from ...analysis.sample import Sample
from ...errors import listing
from ...language import Caution, Note
from ...spec.families import known_family
from ...stats.bias_bounds import Bound, bias_bounds
from ...stats.bias_power import BiasPrecision
from ...stats.judge_table import score_table
from .designs import Design, Goal, fullest

_ADDED = (0, 1, 2, 3, 4, 6, 8, 12)
# Hugging Face ids of models of at most 9B parameters, each of another family.
SMALL_MODELS = (
    "Qwen/Qwen3-8B",
    "google/gemma-3-4b-it",
    "meta-llama/Llama-3.1-8B-Instruct",
    "mistralai/Mistral-7B-Instruct-v0.3",
    "microsoft/Phi-4-mini-instruct",
    "llm-jp/llm-jp-4-8b-instruct",
    "HuggingFaceTB/SmolLM3-3B",
    "CohereLabs/aya-expanse-8b",
    "zai-org/GLM-4-9B-0414",
)


def bias_goal(sample: Sample, relatives: Relatives, judge: str | None, size: float | None, share: float) -> Goal:
    """For a `judge`'s interval, or else for the panel-wide test. Without a `size`, for a `share` of the scale."""
    kinship = relatives.kinship(sample.judges, sample.models)
    shifts = [
        shift
        for target, shift in target_shifts(kinship, sample.judges, sample.models).items()
        if judge in (None, target.judge)
    ]
    if not shifts:
        nobody = Note(
            "needs_data",
            "To plan for a bias, the pilot needs a judge whose own model or family answered. If one did, say so with "
            "--own JUDGE=MODEL or --family NAME=FAMILY.",
        )
        unrelated = Note(
            "needs_data",
            "No model of {judge}'s family answered, so it has no bias to plan for. If one did, say so with "
            "--own JUDGE=MODEL or --family NAME=FAMILY.",
            judge=judge,
        )
        return Goal("bias", size or 0.0, obstacle=nobody if judge is None else unrelated)
    rows, tested = sample.rows, sorted({shift.judge for shift in shifts})
    low, high = sample.judge_scales
    bounds = bias_bounds(score_table(sample.ratings, low, high), kinship, shifts[:1])
    bound = bounds.panel if judge is None else bounds.shifts[shifts[0]]
    size, answerers = float(size or round(share * (high - low)[tested].max(), 9)), _answerers(relatives)
    if (parts := bound.parts) is None:
        unsized = Note("needs_data", "The pilot cannot size a test of bias: {reason}.", reason=bound.bias.reason)
        unrelated_families = np.setdiff1d(kinship.model_family, kinship.judge_family[shifts[0].judge])
        return Goal("bias", size, notes=answerers * (len(unrelated_families) < 3), obstacle=unsized)
    like_pilot = Design(
        [sample.judges] * fullest(rows, "judge", "item", "model"),
        int(rows.groupby(["item", "model", "judge"])["repeat"].nunique().median()),
        BiasPrecision(parts, parts.families),
        panel_size=len(sample.judges),
        answers=fullest(rows, "model", "item"),
    )
    designs = [
        replace(
            like_pilot,
            precision=BiasPrecision(parts, parts.families + added, len(sample.items) / parts.clusters),
            families=parts.families + added,
            added=added,
        )
        for added in _ADDED
    ]
    more_judges = Note("method", "The panel-wide test also gains from each new judge whose family answers.")
    remedy = answerers + [more_judges] * (judge is None)
    named = sample.judges[tested[0]] if len(tested) == 1 else None
    return Goal("bias", size, sample.models, designs, _notes(bound, judge), judge=named, remedy=remedy)


def _answerers(relatives: Relatives) -> list[Note]:
    """Families are those that the names show as well as those declared, which may be spelled any way."""
    present = {*relatives.family.values(), *map(known_family, [*relatives.family, *relatives.family.values()])}
    names = [name for name in SMALL_MODELS if known_family(name) not in present][:3]
    note = Note(
        "cheap_answerers",
        "Small open models are cheap answerers of new families, such as {names}. Run as local/NAME, they cost "
        "nothing but their judging.",
        names=listing(names),
    )
    return [note] if names else []


def _notes(bound: Bound, judge: str | None) -> list[Note]:
    notes = [
        Note(
            "method",
            "A bias is detected when self-preference's panel-wide test gives p_value below 0.05, if every judge adds "
            "that much for its family. --judge plans for one judge's interval.",
        )
        if judge is None
        else Note("method", "A bias is detected when self-preference gives {judge} an interval above 0.", judge=judge),
        Note(
            "method",
            "A bias design keeps the pilot's judges, repeats and gaps. An added family is one model that answers "
            "every item, taken to be like the pilot's in quality, in price and in how far judges differ over it.",
        ),
    ]
    if bound.extrapolated:
        notes.append(
            Caution(
                "extrapolated_plan",
                "The judges' relatives lie far outside the other models, so a finding would be marked as "
                "extrapolated. Add unrelated models as good as they are: weaker ones will not do.",
            )
        )
    if bound.ceiling:
        notes.append(
            Caution(
                "ceiling_plan", "The judges' relatives score near the top of the scale, where a bias has little room."
            )
        )
    return notes
