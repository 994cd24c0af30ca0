"""The paragraphs of an HTML page."""

from collections.abc import Mapping

from lxml import etree

from catrag_chain.core import limits
from catrag_chain.files.paragraphs import Paragraph, split_paragraphs
from catrag_chain.text.words import word_set

_UNSHOWN_TAGS = word_set("script style rt rp")
# Browsers set any other tag, known or not, within the line.
_BLOCK_TAGS = word_set("""
    address article aside blockquote body button caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr iframe legend li main menu nav noscript ol
    option p pre section select summary svg table template text textarea title tr ul
""")
# Shown in place of something, on hovering, or by a screen reader. `srcdoc` is a page, read as markup later.
_WORDED_ATTRIBUTES = word_set("""
    alt title placeholder label summary srcdoc aria-label aria-description aria-placeholder aria-valuetext
""")
# What search results and previews of a link show.
_SUMMARIES = word_set("description og:title og:description twitter:title twitter:description")
_INPUTS_WITHOUT_TEXT = word_set("hidden password checkbox radio range color file image")
# Stand-ins for <br> and <td>, since line breaks and tabs in the source are only spaces.
_BREAK = "\u2028"
_CELL = "\u2029"


def html_paragraphs(markup: str, file: str) -> list[Paragraph]:
    """Each block of text, at the line of its tag. A table's row is one block, with tabs between its cells."""
    page = _Page(file)
    # With a target no tree is built, so unclosed tags cannot push text past the parser's depth limit.
    parser = etree.HTMLParser(target=page, huge_tree=True, encoding="utf-8")
    for page.line, line in enumerate(markup.split("\n"), 1):
        parser.feed(f"{line}\n".encode(errors="replace"))
    parser.close()
    return page.paragraphs


class _Page:
    """Receives lxml's events."""

    def __init__(self, file: str) -> None:
        self.paragraphs: list[Paragraph] = []
        self.line = self._start = 1
        self._file = file
        self._open: list[str] = []
        self._pieces: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in _BLOCK_TAGS:
            self.close()
        elif tag in ("br", "td", "th"):
            self._pieces.append(_BREAK if tag == "br" else _CELL)
        elif tag == "input" and attributes.get("type", "").lower() not in _INPUTS_WITHOUT_TEXT:
            # A cell of its own, so that its label does not run into it.
            self._pieces += [_CELL, attributes.get("value", ""), _CELL]
        self._open.append(tag)
        if len(self._open) > limits.OPEN_TAGS:
            limits.check_limit(self._file, len(self._open), limits.OPEN_TAGS, "tags open at once")
        if attributes:
            self.paragraphs += [Paragraph(self.line, text, aside=True) for text in _asides(tag, attributes)]

    def end(self, tag: str) -> None:
        if tag in _BLOCK_TAGS:
            self.close(tag)
        del self._open[-1:]

    def data(self, text: str) -> None:
        if _UNSHOWN_TAGS.isdisjoint(self._open[-1:]):
            self._pieces.append(text)

    def close(self, tag: str = "") -> None:
        """End the current block."""
        text, self._pieces = "".join(self._pieces), []
        if tag == "pre":
            blocks = split_paragraphs(text.replace(_BREAK, "\n"))
            self.paragraphs += [Paragraph(self._start + block.line - 1, block.text) for block in blocks]
        elif text.strip():
            lines = ("\t".join(filter(None, map(_spaced, line.split(_CELL)))) for line in text.split(_BREAK))
            blocks = split_paragraphs("\n".join(lines))
            self.paragraphs += [Paragraph(self._start, block.text, tag == "title") for block in blocks]
        self._start = self.line


def _asides(tag: str, attributes: Mapping[str, str]) -> list[str]:
    texts = [text for name, text in attributes.items() if name in _WORDED_ATTRIBUTES]
    if tag == "meta" and (attributes.get("name") or attributes.get("property", "")).lower() in _SUMMARIES:
        texts.append(attributes.get("content", ""))
    elif tag == "option":  # A list of suggestions shows its values.
        texts.append(attributes.get("value", ""))
    return list(dict.fromkeys(filter(None, map(str.strip, texts))))


def _spaced(text: str) -> str:
    return " ".join(text.split())
