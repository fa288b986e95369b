"""An audited judge that was not asked what its references were asked."""

from ...analysis.panel import Panel, Target
from ...analysis.selection import Selection
from ...errors import listing
from ...language import Caution, Note, phrase


def prompt_warnings(selection: Selection, panel: Panel, targets: list[Target]) -> list[Note]:
    """For each such judge, the doubt and its cure: the same model, or its family, under the panel's prompt."""
    asked = selection.judgments[["item", "judge", "rubric"]].drop_duplicates(["item", "judge"])
    if asked["rubric"].nunique(dropna=False) < 2:
        return []
    prompts = asked.fillna({"rubric": "imported"}).pivot(index="item", columns="judge", values="rubric")
    family = panel.relatives.family

    def differs(judge: str) -> bool:
        """Whether, on some item, other families judged too and none of them had this judge's prompt."""
        others = prompts[[name for name in prompts.columns if family[name] != family[judge]]]
        alone = others.notna().any(axis=1) & ~others.eq(prompts[judge], axis=0).any(axis=1)
        return bool((alone & prompts[judge].notna()).any())

    warnings: list[Note] = []
    for judge in (target.judge for target in targets if differs(target.judge)):
        imported = (prompts[judge] == "imported").any()
        doubt = Caution(
            "own_prompt",
            "{judge} was imported, and may have had another prompt than the panel."
            if imported
            else "{judge} has had another prompt than the panel.",
            judge=judge,
        )
        cure: str = Caution(
            "prompt_unchecked",
            "To rule it out, add the same model to the study's judges under a new name, and run again.",
        )
        if cured := [name for name in prompts.columns if family[name] == family[judge] and not differs(name)]:
            cure = phrase(
                "{judges}, of its family, had the panel's prompt, and is free of that doubt.", judges=listing(cured)
            )
        warnings.append(doubt.then(phrase("That alone can look like bias, or hide it."), cure))
    return warnings
