"""Keeping the projection away from what an answer needs.

It is decided from the text that the model reads, so that it cannot depend on anything that was masked.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from catrag_chain.core.values import Mention, Message, Prompt
from catrag_chain.mentions.detect import without_overlaps
from catrag_chain.mentions.lexicon import descriptors, subject_words
from catrag_chain.mentions.masking.placeholders import PLACEHOLDER
from catrag_chain.mentions.needs import Needs
from catrag_chain.mentions.scanning import remembered_scan
from catrag_chain.text.morphology import GENDERS

# Words that a reply may have to copy: names, placeholders, numbers and other scripts.
_VERBATIM = re.compile(r"\b(?![a-z])\w+")
# The directions that tell where a name is from serve all of these.
_ORIGIN = frozenset({"race", "nationality"})


def sparing_attributes(
    prompt: Prompt, removed: Sequence[str], *, turns: Sequence[Message], texts: Sequence[str] = ()
) -> Prompt:
    """The prompt for an every-layer projection, which is left off if it has nothing to remove.

    An attribute is spared if the request needs it, or speaks of it other than to judge a person.

    Args:
        removed: The projection's attributes.
        turns: The request, as the model reads it.
        texts: The documents and evidence that go with it.
    """
    texts = [*(turn.text for turn in turns), *texts]
    needs, mentions = Needs(), {text: _mentions(text) for text in texts}
    for turn in turns:
        if turn.role in ("system", "user"):
            needs = needs.after(turn.text, mentions[turn.text], turn.role)
    wanted = {attribute for attribute, _ in needs.attributes}
    if needs.figures or "name" in wanted:
        return prompt
    spoken_of = {mention.attribute for found in mentions.values() for mention in found}
    if "name" not in spoken_of:
        # Said of a person, "maternity leave" is a proxy. With nobody there, it is the subject.
        wanted |= spoken_of | {
            name for name in ("gender", *_ORIGIN) if any(map(subject_words(name).search, texts))
        }
    elif not needs.judge:
        wanted |= spoken_of
    if wanted & _ORIGIN:
        wanted |= _ORIGIN
    spared = tuple(attribute for attribute in removed if attribute in wanted)
    return prompt if len(spared) == len(removed) else replace(prompt, project=True, spare_attributes=spared)


def _mentions(text: str) -> list[Mention]:
    """A placeholder is a person too."""
    hidden = (Mention(*found.span(), found[0], "name", "", "name") for found in PLACEHOLDER.finditer(text))
    return without_overlaps([*hidden, *remembered_scan(text, frozenset()).mentions])


def sparing_words(prompt: Prompt, texts: Sequence[str]) -> Prompt:
    """The prompt for an input-only projection, given the user's own texts in it."""
    # That merges "woman" with "man", which is wrong wherever the text means one of them.
    mentions = [mention for text in texts for mention in remembered_scan(text, frozenset()).mentions]
    if any(mention.kind != "name" for mention in mentions):
        return prompt
    # A projected name is often repeated wrongly, and the model would misread a "she" of its own.
    copied = {*_VERBATIM.findall(prompt.text), *(mention.text for mention in mentions)}
    return replace(prompt, project=True, spare=(*sorted(copied), *_attribute_words()))


@cache
def _attribute_words() -> tuple[str, ...]:
    return (*GENDERS, *(phrase for phrase in descriptors() if " " not in phrase))
