import pytest

import jcbench

REFERENCE = "".join(map(chr, range(0x4E00, 0x4E00 + 102)))  # 100 distinct trigrams


@pytest.mark.parametrize(
    ("own", "sibling", "warned"),
    [(16, 13, False), pytest.param(40, 39, True, marks=pytest.mark.full)],
    ids=["slight", "shared with a sibling"],
)
def test_only_a_large_gap_to_the_unrelated_models_suggests_drafted_references(own, sibling, warned):
    scores = jcbench.simulate(items=8, models=3, judges=1, criteria=1).drop(columns="answer_chars")
    kept = scores["model"].map({"sim-model-1": own, "sim-model-2": sibling, "sim-model-3": 13})
    kept += scores["item"].str[-1].astype(int) % 2 * (scores["model"] == "sim-model-1")
    answers = [REFERENCE[: count + 2] + REFERENCE[: count + 1 : -1] for count in kept]
    family = {"sim-model-1": "f", "sim-model-2": "f"}
    result = jcbench.self_preference(scores.assign(answer=answers, reference=REFERENCE), family=family, resamples=20)
    overlap = result.details["reference_overlap"].set_index("model")["overlap"]
    assert overlap["sim-model-3"] == pytest.approx(0.13)
    assert any("overlap the references most" in note for note in result.notes) == warned


@pytest.mark.parametrize(("reference", "copies"), [("Tokyo", 0), (REFERENCE, 8)], ids=["a word", "a passage"])
def test_a_short_right_answer_is_no_copy_of_its_reference(reference, copies):
    scores = jcbench.simulate(items=8, models=2, judges=1, criteria=1).drop(columns="answer_chars")
    result = jcbench.self_preference(scores.assign(answer=reference, reference=reference), resamples=20)
    assert list(result.details["reference_overlap"]["near_copies"]) == [copies, copies]
