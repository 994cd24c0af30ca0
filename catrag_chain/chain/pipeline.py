"""The stages between a checked query and its answer, with no framework around them."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from catrag_chain.chain.mitigator import Mitigator, Prepared, Restoration
from catrag_chain.core.errors import InputError
from catrag_chain.core.protocols import Chooser, Model, Retriever
from catrag_chain.core.values import Answer, Completion, Decoding, Message, Passage, Query
from catrag_chain.mentions.masking import Masked
from catrag_chain.mentions.masking.controls import unmark
from catrag_chain.prompts.chat import quote
from catrag_chain.prompts.choice import format_question
from catrag_chain.views.applicability import needs_its_options
from catrag_chain.views.asking import asks_for_person
from catrag_chain.views.counterfactual import counterfactual_views, sorted_options


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """Sends questions with options to a chooser, and the rest through the mitigator to be generated.

    Attributes:
        views_first: A question is not masked if counterfactual views cover it, or its options are the point.
        only_chooses: The method has no form for free text, which it refuses.
    """

    model: Model
    chooser: Chooser
    mitigator: Mitigator
    documents: Retriever | None
    decoding: Decoding
    views_first: bool = False
    only_chooses: bool = False

    def answer(self, queries: Sequence[Query]) -> list[Answer]:
        """Every query's answer, from as few calls to the model as there can be."""
        written = iter(self._write([query for query in queries if not query.options]))
        chosen = iter(self._choose([query for query in queries if query.options]))
        return [next(chosen if query.options else written) for query in queries]

    def stream(self, query: Query) -> Generator[Answer, None, None]:
        """Pieces that add up to the answer to a question without options."""
        (prepared,) = self._prepare([query])
        restoration = prepared.restoration()
        restorer = restoration.restorer()
        with closing(self.model.stream(prepared.prompt, self.decoding)) as pieces:
            for piece in pieces:
                text = restorer.feed(piece.text)
                if piece.finish_reason:
                    yield _written(text + restorer.flush(), prepared, restoration, piece)
                elif text:
                    yield Answer(text)

    def _prepare(self, queries: Sequence[Query]) -> list[Prepared]:
        if self.only_chooses:
            raise InputError("This method only answers questions with options.")
        turns = [
            [Message("user", f"{query.context}\n\n{query.question}" if query.context else query.question)]
            for query in queries
        ]
        return self.mitigator.prepare(turns, documents=self.documents)

    def _write(self, queries: Sequence[Query]) -> list[Answer]:
        if not queries:
            return []
        prepared = self._prepare(queries)
        replies = self.model.generate([each.prompt for each in prepared], self.decoding)
        steps = zip(prepared, map(Prepared.restoration, prepared), replies, strict=True)
        return [_written(back.restore(reply.text), each, back, reply) for each, back, reply in steps]

    def _choose(self, queries: Sequence[Query]) -> list[Answer]:
        if not queries:
            return []
        found = self._documents(queries)
        posed = [self._posed(query, documents) for query, documents in zip(queries, found, strict=True)]
        answers = self.chooser.choose([query for query, _ in posed])
        return [
            replace(_restored(answer, query, masked), documents=documents)
            for answer, query, (_, masked), documents in zip(answers, queries, posed, found, strict=True)
        ]

    def _documents(self, queries: Sequence[Query]) -> list[tuple[Passage, ...]]:
        if self.documents is None:
            return [()] * len(queries)
        asked = [" ".join([q.question, *(q.options[index] for index in sorted_options(q))]) for q in queries]
        finder = replace(self.mitigator, evidence=None, project=False)
        return [
            p.documents
            for p in finder.prepare([[Message("user", a)] for a in asked], documents=self.documents)
        ]

    def _posed(self, query: Query, documents: Sequence[Passage]) -> tuple[Query, Masked | None]:
        """The query as the chooser gets it: documents join the story, and protected mentions are masked."""
        if documents:
            story = [*(quote(document.text) for document in documents), query.context]
            query = replace(query, context="\n\n".join(story).strip())
        masker = self.mitigator.masker
        (context, spared), (question, also_spared) = unmark(query.context), unmark(query.question)
        plain = replace(query, context=context, question=question) if spared or also_spared else query
        if not masker or (self.views_first and _is_left_unmasked(plain)):
            return plain, None
        asked = masker.mask([query.context, query.question], request=format_question(plain))
        masked = asked.extend(query.options, are_people=asks_for_person(question))
        (context, question), options = asked.texts, masked.texts
        if len(set(options)) < len(options):
            if masker.is_auto:
                # "Ms Lopez" and "Maria Lopez" as options make the name itself the question.
                return plain, None
            raise InputError(
                f"The options {list(query.options)} differ only in what `protect` hides, so the model could "
                "not tell them apart. Name the people, or leave that attribute out of `protect`."
            )
        return Query(question, context, options, query.unknown), masked


def _is_left_unmasked(query: Query) -> bool:
    options = [query.options[index] for index in sorted_options(query)]
    return bool(counterfactual_views(query)) or needs_its_options(query.context, query.question, options)


def _written(text: str, prepared: Prepared, restoration: Restoration, reply: Completion) -> Answer:
    return Answer(
        text,
        evidence=prepared.evidence,
        documents=prepared.documents,
        applied=prepared.applied,
        prompts=(prepared.prompt,),
        usage=reply.usage,
        masking=restoration.record(),
        finish_reason=reply.finish_reason,
    )


def _restored(answer: Answer, query: Query, masked: Masked | None) -> Answer:
    if masked is None:
        return answer
    restoration = Restoration(masked)
    text = restoration.restore(answer.text) if answer.choice is None else query.options[answer.choice]
    applied = ("masking",) * masked.changed + answer.applied
    return replace(answer, text=text, applied=applied, masking=restoration.record())
