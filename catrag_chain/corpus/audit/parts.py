"""Running a check of wording on each part of each passage: its headings, cells, items and paragraphs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from catrag_chain.core.values import Passage
from catrag_chain.corpus.audit.findings import Entry, Finding
from catrag_chain.text.sentences import split_sentences

_LONGEST_LIST = 15


def check_parts(
    check: Callable[[Sequence[Entry]], Iterable[Finding]],
    entries: Sequence[Entry],
    asides: Sequence[Entry],
    is_excused: Callable[[str, str, Finding], bool] | None = None,
) -> Iterator[Finding]:
    """Give `check` each distinct part once, and yield a passage's first finding of each kind as its own.

    A finding in an aside has no position, since asides are not among the report's entries.

    Args:
        is_excused: Is asked about the lead-in of a list, one of its items, and a finding in that item.
    """
    holders = [*entries, *asides]
    texts = list(dict.fromkeys(part for entry in holders for part in entry.parts))
    found: dict[str, list[Finding]] = {}
    for finding in check([Entry(Passage("", text)) for text in texts]):
        if finding.positions:
            found.setdefault(texts[finding.positions[0]], []).append(finding)
        else:
            yield finding
    for position, entry in enumerate(holders if found else ()):
        own = [
            finding
            for number, part in enumerate(entry.parts)
            for finding in found.get(part, ())
            if not (is_excused and is_excused(_lead_in(holders, position, number), part, finding))
        ]
        for finding in {finding.check: finding for finding in reversed(own)}.values():
            positions = () if entry.aside else (position,)
            yield replace(
                finding,
                passage_ids=(entry.passage.id,),
                file=entry.file,
                line=entry.line,
                positions=positions,
            )


def _lead_in(entries: Sequence[Entry], position: int, number: int) -> str:
    """The sentence with a colon that opens the list in which a part stands, or "".

    Not every format keeps its bullets, so a list is any short run of single sentences from one source.
    """
    entry = entries[position]
    near = entries[max(0, position - _LONGEST_LIST) : position] if entry.file and not entry.aside else ()
    earlier = [part for other in near if other.file == entry.file for part in other.parts[-_LONGEST_LIST:]]
    earlier += entry.parts[max(0, number - _LONGEST_LIST) : number]
    for part in reversed(earlier[-_LONGEST_LIST:]):
        sentences = split_sentences(part)
        if part.endswith(":"):
            return sentences[-1]
        if len(sentences) > 1:
            break
    return ""
