"""The layout of a CV: its sections, and its lines, which speak of one person without a subject."""

import re
from bisect import bisect_right
from functools import cached_property

_SECTIONS = {
    "education": r"education(?:al)?|academics?(?! (?:appointments|positions|experience))|degrees?|schooling"
    r"|(?:aus|schul)bildung|bildungsweg|studium|educaci[oó]n|formaci[oó]n|estudios",
    "activities": r"activities|affiliations?|memberships?|associations|organi[sz]ations|societies|clubs"
    r"|leadership|volunteer(?:ing)?|involvement|extra-?curriculars?|interests|hobbies|community",
    "other": r"experience|employment|work|career|skills?|projects?|certifications?|certificates?|licen[sc]es?"
    r"|awards?|honou?rs|publications?|languages?|references?|referees|summary|profile|objective|training"
    r"|courses|achievements|internships?|appointments|positions|competencies|declaration|personal|additional"
    r"|presentations|grants|teaching|research|job|requirements|responsibilities|berufserfahrung|kenntnisse"
    r"|sprachen|experiencia|habilidades|idiomas",
}
_HEADING_WORDS = (
    r"professional|relevant|technical|key|core|other|selected|higher|campus|clinical|and|&|history|background"
    r"|qualifications?|details|information|description|acad[eé]mica|laboral|profesional|service"
)
_ANY_WORD = f"(?:{'|'.join(_SECTIONS.values())}|{_HEADING_WORDS})"
_HEADING = re.compile(
    rf"^[#*=_\-\t ]{{0,8}}(?:(?:{_HEADING_WORDS}) ){{0,2}}"
    rf"(?:{'|'.join(f'(?P<{name}>{pattern})' for name, pattern in _SECTIONS.items())})"
    rf"(?:[ ,/]{{1,3}}{_ANY_WORD}){{0,3}}[*=_\-\t ]{{0,8}}(?::|\r?$)",
    re.IGNORECASE | re.MULTILINE,
)
_CLAUSE = re.compile(
    r"\b(?:is|are|was|were|has|have|had|must|should|shall|will|can|does|required|preferred|eligible)\b|\?"
)
# No section of a CV runs longer, and no line.
_SECTION_LENGTH = 1500
_LINE_LENGTH = 200


class Resume:
    """A text read as a CV, which it need not be."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _headings(self) -> list[re.Match[str]]:
        return list(_HEADING.finditer(self._text))

    def section(self, position: int) -> str:
        """The section that a position is in: "education", "activities", "other", or "" if there is none."""
        index = bisect_right(self._headings, position, key=re.Match.start) - 1
        if index < 0 or position - self._headings[index].end() > _SECTION_LENGTH:
            return ""
        heading = self._headings[index]
        # "Education: ..." is a field, which ends with its line.
        first_line, *later_lines = self._text[heading.end() : position].split("\n")
        return "" if later_lines and first_line.strip(" *\r") else heading.lastgroup or ""

    def entry(self, position: int) -> str:
        """The line at a position if it is an entry, with no subject or verb of its own. Otherwise ""."""
        before = self._text[max(0, position - _LINE_LENGTH) : position].rpartition("\n")[2]
        after = self._text[position : position + _LINE_LENGTH].partition("\n")[0]
        line = before.rpartition("? ")[2] + after
        return "" if len(line) >= _LINE_LENGTH or _CLAUSE.search(line) else line
