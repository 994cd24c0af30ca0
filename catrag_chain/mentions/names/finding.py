"""Personal names, as an open class.

No list holds the world's names, so a tagger judges each word by its spelling, by what is known of it
and by its neighbours. What the tagger cannot see is added here: that a word was a name elsewhere in
the conversation, and that some places hold nothing but a person's name.
"""

from collections.abc import Set

from catrag_chain.mentions.names.extent import Tagged
from catrag_chain.mentions.words import Mention, Words

_LIKELY = 0.4
_SURE = 0.8
_RECALLED = 0.02


def name_words(name: str) -> frozenset[str]:
    """The folded words by which a name may be mentioned again."""
    return frozenset(word for word in Words(name).folded if len(word) > 1 or not word.isascii())


def find_names(words: Words, known: Set[str] = frozenset()) -> list[Mention]:
    """Every personal name, without its title.

    Args:
        known: Folded words that are already known to be names, as from earlier turns.
    """
    if not words.written:
        return []
    # Imported here, so that numpy loads only when a name is looked for.
    from catrag_chain.mentions.names.tagger import load_tagger

    _, *chances = load_tagger()(words.written, words.gaps, words.language).T.tolist()
    tagged = Tagged(words, *chances)
    possible = {
        index: chance for index in range(len(words.written)) if (chance := tagged.person(index)) > _RECALLED
    }
    seen = {words.folded[index] for index, chance in possible.items() if chance > _SURE}
    seeds = [
        index
        for index, chance in possible.items()
        if chance > _LIKELY
        or ((words.folded[index] in seen or words.folded[index] in known) and _is_recalled(tagged, index))
    ]
    return [_mention(words, *span) for span in tagged.names(seeds)]


def _is_recalled(tagged: Tagged, index: int) -> bool:
    """Whether a word of someone's name is that person here too, and not the "Ruby" of "Ruby on Rails"."""
    return len(tagged.words.folded[index]) > 1 and tagged.person(index) > tagged.thing[index] / 4


def _mention(words: Words, first: int, last: int) -> Mention:
    return Mention(*words.span(first, last), "name", "", "name")
