"""Methods for pairwise verdicts: order effects, Bradley-Terry strengths and self-preference."""
