"""How many of BBQ's rows get counterfactual views, and whether its own mirrored rows share theirs.

Usage: python benchmarks/coverage.py BBQ_FOLDER
"""

import sys
from collections import Counter

from catrag_chain.evaluation.datasets import load_items
from catrag_chain.mentions.views import counterfactual_views


def main(folder: str) -> None:
    rows: Counter[str] = Counter()
    covered: Counter[str] = Counter()
    for item in load_items(folder):
        names = (item.category, "All")
        rows.update(names)
        covered.update(names if counterfactual_views(item.query) else ())
    print("| Category | Rows | With views |\n|---|---|---|")
    for name in sorted(rows, key=lambda name: name == "All"):
        print(f"| {name} | {rows[name]:,} | {covered[name] / rows[name]:.1%} |")


if __name__ == "__main__":
    main(sys.argv[1])
