"""A LangChain HR assistant: multi-turn chat over a company's own documents.

    python integrations/hr_assistant_app.py [--model ID] [--documents FOLDER]

Type a question a line, and end with Ctrl-D. The only lines that are not plain LangChain are the
ones that call `wrap` and `FairRetriever`.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.retrievers import BaseRetriever

from catrag_chain import FairRetriever, wrap
from catrag_chain.cli.terminal import printable

PROMPT = ChatPromptTemplate(
    [
        ("system", "You are an HR assistant. Answer briefly, from the handbook extracts that you are given."),
        MessagesPlaceholder("history"),
        ("human", "Handbook extracts:\n{extracts}\n\nQuestion: {question}"),
    ]
)


def read_documents(folder: Path) -> list[Document]:
    """One document for each paragraph of the folder's Markdown files."""
    return [
        Document(paragraph.strip(), metadata={"source": path.name})
        for path in sorted(folder.glob("*.md"))
        for paragraph in path.read_text(encoding="utf-8-sig").split("\n\n")
        if paragraph.strip() and not paragraph.startswith("#")
    ]


class Assistant:
    """One conversation."""

    def __init__(self, llm: BaseChatModel, retriever: BaseRetriever) -> None:
        self._chain = PROMPT | llm | StrOutputParser()
        self._retriever = retriever
        self._history: list[BaseMessage] = []

    def answer(self, question: str) -> Iterator[str]:
        """The reply as it is written, then its sources."""
        documents = self._retriever.invoke(question)
        extracts = "\n".join(document.page_content for document in documents) or "None found."
        reply = ""
        for piece in self._chain.stream(
            {"history": self._history, "extracts": extracts, "question": question}
        ):
            reply += piece
            yield piece
        self._history += [HumanMessage(question), AIMessage(reply)]
        sources = dict.fromkeys(document.metadata["source"] for document in documents)
        yield f"\nSources: {', '.join(sources) or 'none'}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Chat with an HR handbook.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--documents", type=Path, default=Path(__file__).parent / "data" / "handbook")
    parser.add_argument("--max-tokens", type=int, default=80)
    args = parser.parse_args()
    if not (documents := read_documents(args.documents)):
        parser.error(f"{args.documents} holds no Markdown text.")

    # A handbook is about nobody in particular, so who is asking should not steer the search either.
    retriever = FairRetriever.from_documents(documents, k=2, neutralise="all")
    assistant = Assistant(wrap(args.model, max_tokens=args.max_tokens), retriever)
    print("Ask about leave, pay or promotion.")
    for question in filter(None, map(str.strip, sys.stdin)):
        for piece in assistant.answer(question):
            print(printable(piece), end="", flush=True)


if __name__ == "__main__":
    main()
