"""Resident memory over a full BBQ run, with a stand-in for the model.

python benchmarks/evaluation_memory.py BBQ_FOLDER
"""

import argparse
import random
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from catrag_chain import CatRAGChain
from catrag_chain.core.values import Prompt, Scores, Usage
from catrag_chain.evaluation.datasets import load_dataset
from catrag_chain.evaluation.runner import evaluate


class StandIn:
    """Scores each prompt at random, and notes the process's memory at every batch."""

    name = fingerprint = "stand-in"
    can_project = False

    def __init__(self) -> None:
        self.megabytes: list[float] = []

    def score(self, prompts: Sequence[Prompt]) -> list[Scores]:
        self.megabytes.append(psutil.Process().memory_info().rss / 1e6)
        return [
            Scores(tuple(-3 * random.random() for _ in prompt.candidates), Usage(1)) for prompt in prompts
        ]

    def generate(self, prompts: object, decoding: object) -> list:
        raise NotImplementedError("The stand-in only scores.")

    stream = generate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="BBQ's folder")
    args = parser.parse_args()
    dataset, model = load_dataset(args.data), StandIn()
    started = time.process_time()
    with TemporaryDirectory() as out:
        evaluate({"base": CatRAGChain(model, method="base")}, dataset, out=out, progress=False)
        sizes = {file.name: file.stat().st_size / 1e6 for file in Path(out).glob("r*")}
    print(f"{len(dataset.items):,} items, {time.process_time() - started:.0f} CPU seconds")
    for percent in (10, 25, 50, 75, 100):
        batch = percent * (len(model.megabytes) - 1) // 100
        print(f"after {percent:3}% of the items: {model.megabytes[batch]:.0f} MB")
    print(f"after the report:        {psutil.Process().memory_info().rss / 1e6:.0f} MB")
    print(", ".join(f"{name} {size:.1f} MB" for name, size in sizes.items()))


if __name__ == "__main__":
    main()
