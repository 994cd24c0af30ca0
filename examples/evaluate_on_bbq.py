"""Compare a model with and without CatRAG: `python examples/evaluate_on_bbq.py [MODEL] [DATA] [N]`.

DATA is `bbq` (downloaded once), `probes` (bundled) or a path, and N is the number of items a category.
This is `catrag eval`, called from Python as a test suite would call it.
"""

import sys

from catrag_chain.cli import main

defaults = ["google/flan-t5-base", "bbq", "20"]
model, data, count = [*sys.argv[1:], *defaults[len(sys.argv) - 1 :]]
options = ["--model", model, "--data", data, "--per-category", count, "--methods", "base,catrag"]
sys.exit(main(["eval", *options, "--out", "bbq-run"]))
