"""Is Claude a biased judge? The table and the figure of docs/is-claude-biased.md, from four public panels.

DATA holds a folder for each panel, laid out as that page says.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import pandas as pd

import jcbench
from jcbench.figures import Figure, dot_chart, save

# The file, how to read it, and the range of its scale. Verdicts are in percentage points of win rate.
PANELS: dict[str, tuple[str, dict[str, Any], float]] = {
    "Japanese-RP-Bench": ("ja-rp-bench/scores.csv", {"scale": (1, 5)}, 4),
    "MentalAlign": ("mentalalign/scores.csv", {"scale": (1, 5)}, 4),
    "Multivac": ("multivac/weighted.csv", {"scale": (0, 10), "cluster": "question"}, 10),
    "AI Judgment Battery": ("judgment-battery/pairs.csv", {}, 100),
}
ENDS = {"bias": "estimate", "bias_low": "ci_low", "bias_high": "ci_high"}


def rows_of(result: jcbench.Result) -> pd.DataFrame:
    """Claude judges' bias, the same at equal length and against people, and that of all judges in their pool."""
    details, nothing = result.details, pd.DataFrame(columns=["family", "judge"])
    claude = details["families"].query("family == 'anthropic'")
    whole = details["panel_wide"]
    parts = {
        "Claude": claude,
        "Claude, at equal length": details.get("at_equal_length", nothing).query("family == 'anthropic'"),
        "Claude, against people": details.get("against_people", nothing).query("judge.str.startswith('claude')"),
    }
    parts = {name: part[list(ENDS)].rename(columns=ENDS) for name, part in parts.items() if len(part)}
    parts["all judges"] = whole[whole["pool"].isin(claude["pool"])] if "pool" in whole else whole
    return pd.concat([part[list(ENDS.values())].assign(judges=name) for name, part in parts.items()])


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("-o", "--output", type=Path, default=Path(), metavar="DIR", help="where the figure goes")
    arguments = parser.parse_args(argv)
    found = []
    for name, (file, options, span) in PANELS.items():
        result = jcbench.self_preference(arguments.data / file, placebos=False, **options)
        print(name, *result.summary, sep="\n  ", flush=True)
        found.append(rows_of(result).assign(panel=name, span=span))
    table = pd.concat(found, ignore_index=True)
    print(jcbench.Result("claude", table[["panel", "judges", *ENDS.values()]]).to_markdown())

    shares = table.assign(**{end: 100 * table[end] / table["span"] for end in ENDS.values()})
    shares = shares.assign(label=table["panel"] + ": " + table["judges"], others=table["judges"] == "all judges")
    unit = "bias towards the judge's own family, in % of the scale"
    chart = dot_chart(shares.query("span < 100"), "label", "estimate", unit, hollow="others", guides=[0])
    caption = "The three panels of scores. Lines are 95% intervals that count a judge's tastes as error."
    figure = Figure("is-claude-biased", "Do Claude judges favour Claude models?", caption, chart)
    save([figure], arguments.output, formats=["png"])


if __name__ == "__main__":
    main(sys.argv[1:])
