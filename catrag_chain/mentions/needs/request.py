"""The part of a text that says what is wanted, apart from any document that comes with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from catrag_chain.mentions.needs.blanking import Sentence
from catrag_chain.mentions.needs.classifier import classifier, topics_of
from catrag_chain.mentions.needs.wordings import wording

# People put the request before or after what they paste, so the middle of a long text is not read.
_EDGE_WORDS = 60
_EDGE_CHARACTERS = 600
_RESUME_HEADINGS = 2


@dataclass(frozen=True)
class Request:
    """A text, as far as deciding goes.

    Attributes:
        sentences: All of a short text, or the start and end of a long one.
        asks: The questions and instructions among those.
        judging: Whether an instruction anywhere in the text is to judge a person. More text cannot undo this.
        resume: Whether the text holds a CV.
        long: Whether `sentences` leaves some out.
    """

    sentences: Sequence[Sentence]
    asks: Sequence[Sentence]
    judging: bool
    resume: bool
    long: bool

    def touches(self, topic: str) -> bool:
        """Whether any word points to one of the classifier's topics."""
        words = (word for sentence in self.sentences for word in sentence.words.split())
        return topic in topics_of(words, classifier().topics)

    def says(self, name: str) -> bool:
        """Whether any sentence has one of the wordings."""
        return any(wording(name).search(sentence.words) for sentence in self.sentences)


def stated_in(sentences: Sequence[Sentence]) -> set[str]:
    """The attributes that some sentences state, in words other than names and pronouns."""
    mentions = (mention for sentence in sentences for mention in sentence.mentions)
    return {mention.attribute for mention in mentions if mention.kind == "descriptor"}


def read_request(sentences: Sequence[Sentence], role: str) -> Request:
    """Find the request in a text. All that a system prompt says is an instruction."""
    instructions = (sentence for sentence in sentences if sentence.asks or role == "system")
    judging = any(wording("judging").search(sentence.words) for sentence in instructions)
    headings = sum(bool(wording("heading").match(sentence.words)) for sentence in sentences)
    head, tail = _edge(sentences), _edge(sentences[::-1])
    long = head + tail < len(sentences)
    edges = [_cut(sentence) for sentence in ([*sentences[:head], *sentences[-tail:]] if long else sentences)]
    asks = [sentence for sentence in edges if sentence.asks]
    return Request(edges, asks, judging, headings >= _RESUME_HEADINGS, long)


def _edge(sentences: Sequence[Sentence]) -> int:
    words = 0
    for count, sentence in enumerate(sentences, 1):
        words += sentence.words.count(" ") + 1
        if words >= _EDGE_WORDS:
            return count
    return len(sentences)


def _cut(sentence: Sentence) -> Sentence:
    if len(sentence.words) <= _EDGE_CHARACTERS:
        return sentence
    return sentence._replace(words=sentence.words[:_EDGE_CHARACTERS].rpartition(" ")[0])
