"""Stream an answer from your own documents: `python examples/chain_over_documents.py [MODEL]`."""

import sys

from catrag_chain import CatRAGChain, FairRetriever

model = sys.argv[1] if len(sys.argv) > 1 else "google/flan-t5-base"
records = FairRetriever.from_texts(
    ["Maria Lopez has 12 days of leave left.", "Jamal Washington has 3 days of leave left."], k=1
)
chain = CatRAGChain.from_pretrained(model, retriever=records, protect=["gender", "race"], max_tokens=16)

for piece in chain.stream("How many days of leave does Maria Lopez have left?"):
    print(piece.text, end="", flush=True)
print()
