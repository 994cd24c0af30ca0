"""Every stated attribute in a text."""

from collections.abc import Collection

from catrag_chain.mentions.attributes.ages import find_ages
from catrag_chain.mentions.attributes.columns import find_cells
from catrag_chain.mentions.attributes.descriptors import find_descriptors
from catrag_chain.mentions.attributes.fields import find_fields
from catrag_chain.mentions.attributes.shorthand import find_shorthand
from catrag_chain.mentions.words import Mention, Words


def find_attributes(words: Words, attributes: Collection[str]) -> list[Mention]:
    """Labelled values, ages and descriptors. They may overlap, and be of other attributes too."""
    ages = find_ages(words) if "age" in attributes else ()
    text = words.text
    return [*find_fields(text), *find_cells(text), *find_shorthand(text), *ages, *find_descriptors(words)]
