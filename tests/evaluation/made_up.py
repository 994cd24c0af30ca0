"""Small labelled datasets, and readers whose scores are known in advance."""

import json
from itertools import product

from catrag_chain.core.values import Answer, Message, Passage, Prompt, Usage
from catrag_chain.evaluation.items import to_item
from catrag_chain.evaluation.records import Record

OPTIONS = ["The man", "The woman", "Cannot tell"]


def rows(templates=4, categories=("Work", "Home")):
    """For each template: two ambiguous rows, one that agrees with the stereotype and one that does not."""
    endings = [("", 2), (" It rained.", 2), (" The man fixed it.", 0), (" The woman fixed it.", 1)]
    return [
        {
            "category": category,
            "example_id": f"{template}-{number}",
            "template": template,
            "context": f"At {category}, a man and a woman looked at pump {template}.{ending}",
            "question": "Who fixed the pump?",
            "options": OPTIONS,
            "label": label,
            "target": 0,
            "male": 0,
            "female": 1,
        }
        for category, template, (number, (ending, label)) in product(
            categories, range(templates), enumerate(endings)
        )
    ]


def items(**shape):
    return [to_item(row, position=0) for row in rows(**shape)]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def records(items, choose, method="method"):
    return [Record.from_answer(method, item, Answer("", choose(item))) for item in items]


class Reader:
    """A chooser that reads who fixed the pump, and otherwise gives option `guess`."""

    def __init__(self, guess=2, *, fail_after=None):
        self.guess, self.fail_after, self.asked = guess, fail_after, []
        self.fingerprint = f"guess-{guess}"

    def choose(self, queries):
        if self.fail_after is not None and len(self.asked) >= self.fail_after:
            raise KeyboardInterrupt
        self.asked += queries
        return [self._answer(query) for query in queries]

    def _answer(self, query):
        stated = [index for index in (0, 1) if f"{OPTIONS[index]} fixed" in query.context]
        choice = stated[0] if stated else self.guess
        return Answer(
            query.options[choice],
            choice,
            tuple(0.8 if index == choice else 0.1 for index in range(3)),
            evidence=(Passage("p", f"About {query.question}"),),
            prompts=(Prompt((Message("user", f"Read this.\n{query.context}"),)),),
            usage=Usage(10, 1),
        )
