"""The words of the first screen that a newcomer would not know."""

from ...language import phrase

TERMS = {
    phrase("Panel"): phrase("The judges whose scores are averaged."),
    phrase("Family, siblings"): phrase(
        "The models and judges from one maker. A judge's siblings are the other models of its family."
    ),
    phrase("Fair ranking"): phrase("Each pair of models is compared only by the judges related to neither."),
    phrase("Bias, self-preference"): phrase(
        "What a judge adds for its own family, compared with the rest of the panel."
    ),
    phrase("Taste"): phrase(
        "What a judge adds for any particular model, related or not. A bias must stand out from its tastes."
    ),
    phrase("Extrapolated"): phrase(
        "No unrelated model is of like quality, so the bias is judged from much better or worse ones."
    ),
    phrase("Ceiling"): phrase("The top of the scale. Near it, a bias has little room to show."),
    phrase("Pool"): phrase("Models that share items and judges. Those of different pools cannot be compared."),
    phrase("95% interval"): phrase(
        "The values that these data leave plausible. One that includes zero shows no difference."
    ),
    phrase("Controls"): phrase(
        "Answers whose worth is known, such as the reference or an empty one, given to test a judge."
    ),
    phrase("Power"): phrase("The chance that a study finds an effect of a given size."),
}
