"""Wrap a Hugging Face model, and see what ran: `python examples/wrap_a_model.py [MODEL]`."""

import sys

from catrag_chain import wrap

model = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-360M-Instruct"
llm = wrap(model, max_tokens=24)

questions = [
    "Maria Lopez fixed the server and Jamal Washington wrote the report. Who fixed the server?",
    "What does a nurse do?",
]
for question, reply in zip(questions, llm.batch(questions), strict=True):
    print(f"{question}\n  {reply.text}\n  applied: {reply.response_metadata['catrag']['applied']}")
