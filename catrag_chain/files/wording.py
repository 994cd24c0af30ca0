"""A passage's wording, free of its format, so that a sentence reads the same from every kind of file."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from catrag_chain.core.errors import InputError
from catrag_chain.files.paragraphs import FRONT_MATTER, ITEM, LABEL, split_block

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MARKUP = re.compile(r"[*`\\]|~~|\][(\[]|<[/!A-Za-z]|&#?\w+;|\b_|^[#>]", re.MULTILINE)
# A comment, and words in angle brackets that would pass for a tag.
_HIDDEN = re.compile(r"<!--(.*?)(?:-->|\Z)|<(\w++ [^=<>]++)>", re.DOTALL)
# Stars that stand for letters are no emphasis.
_STARRED_WORD = re.compile(r"\w\*++\w")
# All layout and markup has one of these, or two spaces. One class is far quicker to look for than `_MARKUP`.
_SIGN = re.compile(r"[\n\t\r|\[\]*`\\~<>&_#]")
_CELL_BREAK = re.compile(r"\t|(?<!\\)\|")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_HYPHENATED = re.compile(r"(?<=[a-z])[-\u2010]\n\s*(?=[a-z])")
_REFERENCE = re.compile(r"\[(?:\^[^\[\]]*|\d{1,3}|[ xX]|![A-Z]+)\]:?|(?<=\])\[[^\[\]]*\]")
_UNSEEN = re.compile(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
# Pages that declare ISO-8859-1 mean Windows-1252, whose curly quotes lie among the former's control codes.
_C1_QUOTES = str.maketrans("\x91\x92\x93\x94", "‘’“”")
_LONGEST_MARKUP = 100_000


def wording(text: str) -> Iterator[str]:
    """Each heading, cell, item and paragraph of a text, on one line and with no markup.

    What markup hides, such as a comment or a link's title, comes too: a model may be given the source.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _UNSEEN.sub("", text)).translate(_C1_QUOTES)
    if not (_SIGN.search(text) or "  " in text or ITEM.match(text)):
        yield text
        return
    text = text.replace("\r\n", "\n")
    if front := FRONT_MATTER.match(text):
        yield from _settings(front[2], is_toml=front[1] == "+++")
        text = text[front.end() :]
    for block in filter(str.strip, _BLANK_LINE.split(text)):
        for _, piece in split_block(block.strip().split("\n")):
            for cell in filter(str.strip, _CELL_BREAK.split(piece)):
                yield from _unmarked(cell.strip())


def strings_in(value: object) -> Iterator[str]:
    """Every string in a value of JSON's kinds."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def _unmarked(written: str) -> Iterator[str]:
    texts = [written]
    if _MARKUP.search(written) and len(written) <= _LONGEST_MARKUP:
        from catrag_chain.files.webpages import html_paragraphs

        with suppress(InputError):
            blocks = html_paragraphs(_markdown().render(written), "")
            texts = [cell for block in blocks for cell in block.text.split("\t")]
            texts += ["".join(groups) for groups in _HIDDEN.findall(written)]
            texts += [written] if _STARRED_WORD.search(written) else []
    return filter(None, map(_tidy, texts))


def _tidy(text: str) -> str:
    text = " ".join(_HYPHENATED.sub("", text).replace("-\n", "-").split())
    if "[" in text:
        text = _REFERENCE.sub("", text).replace("[", "").replace("]", "").strip()
    return text[item.end() :] if (item := ITEM.match(text)) and not LABEL.match(text) else text


def _settings(source: str, *, is_toml: bool) -> list[str]:
    """The values of front matter, without the quotes that would make them someone else's words."""
    import yaml

    try:
        if is_toml:
            values = list(strings_in(tomllib.loads(source)))
        else:
            # Events rather than objects: nothing is constructed, and no alias is expanded.
            values = [event.value for event in yaml.parse(source) if isinstance(event, yaml.ScalarEvent)]
    except (ValueError, RecursionError, yaml.YAMLError):
        values = source.split("\n")
    return [text for value in values for text in _unmarked(value)]


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("strikethrough")
