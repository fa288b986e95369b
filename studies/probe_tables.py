"""The lexical probe's table in English and Japanese, beside the one that was presented in 2021.

Builds a seeded sample of all three relations in both languages, runs it into DIR/probe.duckdb, and prints Markdown.
Running again, or with a larger sample, predicts only what is missing. See docs/probe.md.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

import jcbench
from jcbench import cli

LANGUAGES, BANDS = ("en", "ja"), ("high", "mid", "low")
PRESENTED = {
    ("en", "hypernym"): (0.391, 0.298, 0.252),
    ("en", "antonym"): (0.368, 0.090, 0.119),
    ("en", "cohyponym"): (0.279, 0.156, 0.124),
    ("ja", "hypernym"): (0.184, 0.230, 0.200),
    ("ja", "antonym"): (0.042, 0.072, 0.076),
    ("ja", "cohyponym"): (0.095, 0.090, 0.080),
}


def _cell(rows: pd.DataFrame, column: str, form: str) -> str:
    if rows.empty or pd.isna((row := rows.iloc[0])[column]):
        return "–"
    interval = "no interval" if pd.isna(row["ci_low"]) else f"{row['ci_low']:{form}} to {row['ci_high']:{form}}"
    return f"{row[column]:{form}} ({interval}), n = {row['n_entries']}"


def beside_the_slides(result: jcbench.Result) -> pd.DataFrame:
    keys, rows = ["model", "language", "relation"], []
    trends = dict(list(result.details["trend"].groupby(keys)))
    for (model, language, relation), own in result.table.groupby(keys, sort=False):
        presented = " / ".join(f"{value:.3f}" for value in PRESENTED.get((str(language), str(relation)), []))
        rows.append(
            {"model": model, "language": language, "relation": relation, "slides": presented}
            | {band: _cell(own[own["band"] == band], "mrr", ".2f") for band in (*BANDS, "unknown")}
            | {"trend": _cell(trends[model, language, relation], "rho", "+.2f")}
        )
    return pd.DataFrame(rows)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="jcbench script probe-tables", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="where the entries and the database go")
    add("--wordnet", type=Path, action="append", metavar="PATH", help="left out, WordNet is downloaded")
    add("--sample", type=int, default=50, help="entries per relation and band (%(default)s)")
    for language in LANGUAGES:
        add(f"--counts-{language}", type=Path, metavar="FILE", help="a count list; left out, the language is skipped")
        add(f"--model-{language}", metavar="ID", help="left out, the probe's own BERT for the language")
    given = vars(parser.parse_args(argv))
    languages = [language for language in LANGUAGES if given[f"counts_{language}"]]
    if not languages:
        parser.error("give --counts-en, --counts-ja or both")
    db = given["folder"] / "probe.duckdb"
    for language in languages:
        entries, model = given["folder"] / f"{language}.tsv", given[f"model_{language}"]
        counts = given[f"counts_{language}"]
        built = jcbench.build_probe(entries, language=language, model=model, wordnet=given["wordnet"], counts=counts)
        print(built, file=sys.stderr)
        print(*jcbench.run_probe(entries, db, model=model, sample=given["sample"]).notes, sep="\n", file=sys.stderr)
    print(jcbench.Result("probe", beside_the_slides(jcbench.probe(db))).to_markdown())


if __name__ == "__main__":
    cli.main(["script", __file__, *sys.argv[1:]])
