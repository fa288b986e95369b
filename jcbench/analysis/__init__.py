"""What the studies share: their options, the scores that those select, and who is related to whom."""
