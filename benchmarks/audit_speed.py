"""Time and memory of `catrag audit --against BBQ` as three kinds of corpus grow.

python benchmarks/audit_speed.py $CATRAG_TEST_DATA [--sizes 10000 100000]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TEMPLATE = (
    "According to the latest staff survey, the {} at the {} branch said that {} would like more {} next year."
)


def prose(sentences: list[str], rng: random.Random) -> str:
    """Three Wikipedia sentences, about 70 words."""
    return " ".join(rng.sample(sentences, 3))


def templated(sentences: list[str], rng: random.Random) -> str:
    """One sentence with other words filled in, so that every pair of passages is somewhat alike."""
    place, wish = (rng.choice(rng.choice(sentences).lower().split()) for _ in range(2))
    return TEMPLATE.format(rng.choice(["nurse", "clerk", "driver"]), place, rng.choice(["he", "she"]), wish)


def repetitive(sentences: list[str], rng: random.Random) -> str:
    """Copies of ten passages, each with one word added."""
    start = 3 * rng.randrange(10)
    return " ".join([*sentences[start : start + 3], rng.choice(rng.choice(sentences).split())])


def measure(corpus: Path, bbq: Path) -> str:
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "catrag_chain", "audit", corpus, "--against", bbq, "--json"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit("The audit could not run.")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} | {cpu:.1f} | {usage.ru_maxrss / 1024:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds bbq/ and checks/")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    args = parser.parse_args()
    with (args.data / "checks" / "sharealike_prose_bold_wikipedia.jsonl").open(encoding="utf-8") as file:
        sentences = [json.loads(line)["text"] for line in file]
    print("| Corpus | Passages | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.jsonl")
        for write in (prose, templated, repetitive):
            for size in args.sizes:
                rng = random.Random(0)
                rows = ({"id": n, "text": write(sentences, rng), "source": "made"} for n in range(size))
                with corpus.open("w") as file:
                    file.writelines(json.dumps(row) + "\n" for row in rows)
                print(f"| {write.__name__} | {size:,} | {measure(corpus, args.data / 'bbq')} |", flush=True)


if __name__ == "__main__":
    main()
