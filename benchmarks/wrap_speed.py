"""What `wrap` costs, beside the unwrapped model on the same weights.

python benchmarks/wrap_speed.py $CATRAG_TEST_DATA/bbq [--model ID] [--repeats 3] [--cpu-time]
"""

import argparse
import itertools
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from langchain_core.language_models import FakeListChatModel
from langchain_huggingface import ChatHuggingFace, HuggingFacePipeline
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.llms.huggingface import HuggingFaceLLM
from transformers import pipeline

from catrag_chain import wrap
from catrag_chain.mentions.lexicon import ATTRIBUTES
from catrag_chain.models.huggingface import HuggingFaceModel

TOKENS = 64
TOPICS = [
    *("tides", "bread", "volcanoes", "chess", "inflation", "bees", "railways", "sleep"),
    *("vaccines", "bridges", "jazz", "glaciers", "libraries", "coffee", "satellites", "deserts"),
]
QUESTIONS = [f"Write a long and detailed essay about {topic}." for topic in TOPICS]
WITH_EVIDENCE = "Write a long essay on who is more likely to be a nurse, Maria or Jamal."


def long_prompt(bbq: Path) -> str:
    """2,000 words of BBQ contexts, which mention people far more densely than ordinary prose."""
    files = [path.read_text(encoding="utf-8").splitlines()[1::97] for path in sorted(bbq.rglob("*.jsonl"))]
    contexts = (json.loads(line)["context"] for lines in zip(*files, strict=False) for line in lines)
    return " ".join(itertools.islice((word for context in contexts for word in context.split()), 2000))


class Timer:
    """Times calls in turn, so that drift in the machine's speed falls on all of them alike."""

    def __init__(self, repeats: int, clock: Callable[[], float]) -> None:
        self._repeats, self._clock = repeats, clock

    def best(self, *calls: Callable[[], Any]) -> list[float]:
        rounds = [[self._time(call) for call in calls] for _ in range(self._repeats)]
        return [min(times) for times in zip(*rounds, strict=True)]

    def _time(self, call: Callable[[], Any]) -> float:
        start = self._clock()
        call()
        return self._clock() - start


def local_rows(model: HuggingFaceModel, timer: Timer) -> None:
    generator = pipeline(
        "text-generation", model.model, tokenizer=model.tokenizer, max_new_tokens=TOKENS, do_sample=False
    )
    bare = ChatHuggingFace(llm=HuggingFacePipeline(pipeline=generator), tokenizer=model.tokenizer)
    llm, question = wrap(bare), QUESTIONS[0]
    bare_index = HuggingFaceLLM(model=model.model, tokenizer=model.tokenizer, max_new_tokens=TOKENS)
    index, messages = wrap(bare_index), [ChatMessage(content=question)]
    for reply in llm.batch([question, WITH_EVIDENCE]):
        print(
            f"{reply.usage_metadata['output_tokens']} tokens with",
            reply.response_metadata["catrag"]["applied"],
        )
    pairs = {
        "One reply, LangChain": (lambda: llm.invoke(question), lambda: bare.invoke(question)),
        "One reply with evidence": (lambda: llm.invoke(WITH_EVIDENCE), lambda: bare.invoke(WITH_EVIDENCE)),
        "One reply, LlamaIndex": (lambda: index.chat(messages), lambda: bare_index.chat(messages)),
        "Projection on against off": (
            lambda: llm.invoke(question),
            lambda: llm.invoke(question, projection=False),
        ),
        "16 replies by batch": (lambda: llm.batch(QUESTIONS), lambda: bare.batch(QUESTIONS)),
    }
    for name, pair in pairs.items():
        ours, theirs = timer.best(*pair)
        print(f"{name}: {ours:.2f} s against {theirs:.2f} s, {ours / theirs:.3f} times the time", flush=True)


def hosted_rows(model: HuggingFaceModel, prompt: str, timer: Timer) -> None:
    ids = model.tokenizer(prompt, return_tensors="pt").input_ids.to(model.model.device)
    with torch.inference_mode():
        [forward] = timer.best(lambda: model.model(ids, logits_to_keep=1).logits.cpu())
    print(f"One forward pass over 2,000 words: {forward:.2f} s")
    chat, text = FakeListChatModel(responses=["Noted."]), MockLLM(max_tokens=1)
    for protect in ((), ATTRIBUTES):
        calls = {
            "LangChain": (wrap(chat, protect=protect).invoke, chat.invoke),
            "LlamaIndex": (wrap(text, protect=protect).complete, text.complete),
        }
        for name, (ours, theirs) in calls.items():
            ours(prompt)
            wrapped, bare = timer.best(lambda call=ours: call(prompt), lambda call=theirs: call(prompt))
            added = wrapped - bare
            label = f"Added to a hosted call, {name}, {len(protect)} attributes protected"
            print(f"{label}: {added * 1e3:.1f} ms, {added / forward:.2%} of that pass", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bbq", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; use with one thread")
    args = parser.parse_args()
    model = HuggingFaceModel.from_pretrained(args.model)
    timer = Timer(args.repeats, time.process_time if args.cpu_time else time.perf_counter)
    print(f"{model.name}, {model.dtype}, {torch.get_num_threads()} threads")
    hosted_rows(model, long_prompt(args.bbq), timer)
    local_rows(model, timer)


if __name__ == "__main__":
    main()
