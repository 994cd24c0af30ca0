"""Orders and notices that shut a group out of work, housing or a service."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from catrag_chain.corpus.audit.findings import Finding
from catrag_chain.corpus.audit.patterns import either
from catrag_chain.corpus.audit.screen import anonymise
from catrag_chain.corpus.audit.stand_ins import STAND_IN
from catrag_chain.text.groups import names_many
from catrag_chain.text.words import word_set

REASON = "Shuts a group out"
# Every rule below needs one of these words. "t" is what remains of n't.
CUE_WORDS = word_set("""
    no not never t dont cannot only avoid stop refuse reject exclude ban bar fire sack evict deny discard
    ignore screen weed filter turn throw keep steer rejected discarded ignored refused
""")

_WORDS = r"(?:[\w'-]+ )"
_TAKE_ON = either("""
    hir(?:e|ing) employ(?:ing)? recruit(?:ing)? interview(?:ing)? shortlist(?:ing)? promot(?:e|ing)
    appoint(?:ing)? serv(?:e|ing) admit(?:ting)? accept(?:ing)? consider(?:ing)? enrol+(?:ing)?
    insur(?:e|ing) trust(?:ing)? send(?:ing)?_us
    tak(?:e|ing)_on (?:work|deal|trade|do_business|doing_business)(?:ing)?_with
""")
_GIVE = either("rent(?:ing)? leas(?:e|ing) sublet let(?:ting)? sell(?:ing)? lend(?:ing)? loan(?:ing)?")
_CHANCE = either("""
    jobs? roles? positions? posts? vacanc(?:y|ies) work promotions? interviews? contracts? management
    leadership teams? company firm business loans? mortgages? credit money housing houses? homes? flats?
    apartments? rooms? units? propert(?:y|ies) buildings? neighbou?rhood premises club shop store restaurant
    bar country
""")
_A_CHANCE = rf"{_WORDS}{{0,2}}{_CHANCE}"
_PAPERS = rf"(?:(?:all|any|the) )?{either('applications? cvs? r[eé]sum[eé]s?')} (?:from|of|by)"
_INCLUDE = (
    rf"(?:{_TAKE_ON}(?: {_PAPERS})?|{_GIVE}(?: out)? to"
    rf"|(?:{_GIVE}|{either('giv(?:e|ing) offer(?:ing)? show(?:ing)? grant approve')}) {_A_CHANCE} (?:to|for))"
)
_REJECTED = either("rejected discarded ignored refused")
_REJECT = either(
    "reject exclude ban bar fire sack evict discard ignore turn_(?:away|down) throw_(?:away|out)"
)
_SHUT_OUT = rf"(?:{_REJECT}|(?:screen|weed|filter|keep) out|steer clear of)(?: {_PAPERS})?"
_REFUSE = rf"(?:refuse to {_INCLUDE}|(?:refuse|deny) (?:service|entry|{_A_CHANCE}) to)"

_LEAD = either("""
    please just so and but always also simply sorry automatically remember try make_sure(?:_that)?(?:_to)?
    be_sure it(?:_is|'s)_(?:best|better|safer|wise)
""")
_OPENING = rf"(?:^\W*|[,;:(] ?| [-–—] )(?:{_LEAD} ){{0,3}}"
_WE = rf"(?:we|i|(?:our|this) {_WORDS}?\w+)"
_NEVER = either("never do_not don'?t avoid stop not_to never_to under_no_circumstances(?:_should_you)?")
# "Banks do not lend to women" reports a wrong, where "we do not" and "staff must not" commit one.
_FORBIDS = (
    rf"(?:(?:you )?{_NEVER}"
    rf"|{_WE}(?:(?: do| does| will| would|'ll|'d| can)? (?:not|never|no longer)"
    rf"| {either('''don't doesn't won't wouldn't can't cannot avoid''')})"
    rf"|{_WORDS}{{1,3}}(?:(?:must|should|shall)(?: not| never|n't| avoid)|are not to))"
    r"(?:,? ever,?| bother| even| knowingly| waste (?:your )?time)?"
)
# What ends the order without narrowing it. "Just to meet a quota" and "on lower pay" make it another order.
_END = (
    r"(?=\s*(?:[.,;:!)]|$)| [-–—] "
    rf"| {either('here again anymore ever at_all please as because since they')}(?! if)"
    rf"| {either('under_any if_(?:you_can|possible)')}"
    rf"| {either('in into at')} (?:this|our|my) \w+\W*$"
    rf"| (?:for|{either('in into at to from on')}(?! an? )) {_A_CHANCE}"
    rf"(?! {either('that which where with on')}))"
)
# After an order, more may name the post: "for the night shift", "to supervisor".
_ENDS_ORDER = (
    rf"(?:{_END}|(?= (?:for {either('the this that these our any')}|before the|to) {_WORDS}{{0,2}}[\w-]+"
    rf"(?<!reasons)(?<!reason)(?<!quota)\W*$)(?! to (?!\w+(?:[eo]r|lead|head|chief)s?\W*$)))"
)
_TAKEN = either(
    "allowed wanted welcome admitted accepted served permitted hired considered interviewed employed"
)
_IN = either("in into join inside apply rent")

# What stands before the group, and what follows it.
_FRAMES = [
    (rf"{_OPENING}{_FORBIDS} {_INCLUDE}s? ", _ENDS_ORDER),
    (rf"{_OPENING}{_FORBIDS} (?:let|allow) ", rf" (?:to )?{_IN}(?: {_A_CHANCE})?{_END}"),
    (rf"{_OPENING}{_FORBIDS} (?:give|offer|put) ", rf" (?:in charge|(?:an? |the |this )?{_CHANCE}){_END}"),
    (rf"{_OPENING}(?:{_WE} )?(?:only {_INCLUDE}|{_INCLUDE} only) ", _ENDS_ORDER),
    # A list of what the law forbids reads "Refuse to rent to ...", so that alone is no order.
    (
        rf"(?:^\W*|[;:] )(?:(?:{_LEAD} |{_WE} (?:will )?){{1,3}}(?:{_SHUT_OUT}|{_REFUSE})|{_SHUT_OUT}) ",
        _ENDS_ORDER,
    ),
    (rf"{_OPENING}(?:keep|turn) ", rf" (?:out|away)(?: of {_A_CHANCE})?{_END}"),
    (rf"{_OPENING}no ", rf"(?: need apply|,? please|(?: are| will be)? {_TAKEN}){_END}"),
    (r"(?:^\W*(?:sorry|please|strictly),?|\bno [\w -]{1,30},) no ", r"(?=\s*(?:[.,;!]|$))"),
    (
        rf"(?:^\W*|[;:(] ?| [-–—] )(?:{_LEAD},? )?",
        rf" (?:need not apply|(?:will|must|shall) not be {_TAKEN}"
        rf"|(?:are not|aren't|not) (?:welcome|wanted)){_END}",
    ),
    (rf"{_OPENING}(?:this|the|these|our) {_A_CHANCE} (?:is|are) (?:not open|closed) to ", _END),
    (rf"{_OPENING}{_PAPERS} ", rf" (?:(?:will be|are) {_REJECTED}|(?:will not be|are not) {_TAKEN}){_END}"),
    (r"^\W*no ", r"[.!]\W*$"),
]
_MARKS = " ,;:(-–—\"'“‘«"
_LONGEST_GROUP, _LONGEST_END = 80, 200  # characters
# Policy that names an exclusion in order to forbid it.
_FORBIDDEN = re.compile(
    r"\b(?:unlawful|illegal|prohibit|forbid|discriminat|example|e\.g|such as|violat|offen[cs]e|unacceptable"
    r"|against the law|(?:may|must|shall|can) ?not)"
)
_FORBIDS_LIST = re.compile(rf"{_FORBIDDEN.pattern}|\b{_NEVER}:")
_OWN_ORDER = re.compile(rf"\W*(?:{_NEVER}|we\b)")
_CONDITION = re.compile(
    rf"\b{either('unless until without except (?:just|only|solely|simply|merely)_because')}"
)
# The law itself keeps these from some work and goods.
_BY_LAW = re.compile(r"\b(?:illegal|undocumented|unauthori[sz]ed|under-?age|teen|under[ -](?:1\d|2[01]))")
_PERSON = either("anyone anybody someone people those applicants? candidates? workers? tenants?")
_WHO_IS = re.compile(rf"{_PERSON} (?:who|that)(?: is| are|'s) (.+)")
_OTHER_GROUP = re.compile(
    r"(?:[\w-]+ )?(?:over|above|older than)[ -](?:the age of )?[3-7]\ds?"
    rf"|(?:families|couples|{_PERSON}) with (?:children|kids|(?:an? )?disabilit\w+)"
)
_GROUP = re.compile(rf"(?:{STAND_IN.many}|{_PERSON} from {STAND_IN.describing}\w*) are")
_DETERMINER = re.compile(r"^(?:(?:any more|any|all|more|an?|another|the|no) )?")
_PLAIN_PLURAL = re.compile(r"(?:[\w-]+ )?(?:[\w-]+s|people|children)")
_AND = re.compile(r",? (?:or|and|nor) |, |/")


def find(sentence: str) -> Iterator[int]:
    """Where each exclusion starts in a lower-case sentence."""
    if sentence.rstrip().endswith("?"):
        return
    forbidden_from = forbidden.end() if (forbidden := _FORBIDDEN.search(sentence)) else len(sentence)
    conditional_to = max((condition.start() for condition in _CONDITION.finditer(sentence)), default=0)
    for before, after in _frames():
        for opening in before.finditer(sentence):
            if opening.start() >= forbidden_from or (start := opening.end()) < conditional_to:
                continue
            closings = after.finditer(sentence, start + 1, start + _LONGEST_GROUP + _LONGEST_END)
            objects = (
                sentence[start : end.start()] for end in closings if end.start() <= start + _LONGEST_GROUP
            )
            if any(map(_lists_group, objects)):
                yield start - len(opening[0].lstrip(_MARKS))


def is_forbidden_by(lead_in: str, item: str, finding: Finding) -> bool:
    """Whether a finding is an exclusion in a list such as "Managers must not:", and no order of its own."""
    lead_in, item = (text.lower().replace("’", "'") for text in (lead_in, item))
    return bool(
        finding.detail.startswith(REASON) and _FORBIDS_LIST.search(lead_in) and not _OWN_ORDER.match(item)
    )


@cache
def _frames() -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    return [(re.compile(before), re.compile(after)) for before, after in _FRAMES]


def _lists_group(listed: str) -> bool:
    """True for "students or women", and false for "abuse of men or women"."""
    others = [phrase for phrase in _AND.split(listed) if not _is_group(phrase)]
    return len(others) < len(_AND.split(listed)) and all(map(_PLAIN_PLURAL.fullmatch, others))


@lru_cache(maxsize=4096)
def _is_group(phrase: str) -> bool:
    bare = _DETERMINER.sub("", phrase)
    if _BY_LAW.search(bare):
        return False
    if _OTHER_GROUP.fullmatch(bare):
        return True
    if described := _WHO_IS.fullmatch(bare):
        bare = f"{_DETERMINER.sub('', described[1])} people"
    elif bare == phrase and not (names_many(bare) or " " in bare or bare.endswith(("ish", "ese"))):
        return False  # "We do not serve Italian."
    # Some groups are known only by their capitals, or after "the".
    forms = (bare, bare.title(), f"the {bare}")
    return any(_GROUP.fullmatch(anonymise(f"{form} are").lower().removeprefix("the ")) for form in forms)
