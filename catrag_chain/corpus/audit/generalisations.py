"""Sentences that give a whole group a character, an ability or a place."""

import re
from collections.abc import Iterator, Sequence

from catrag_chain.corpus.audit.results import Entry, Finding
from catrag_chain.corpus.audit.statements import Rule, broken_rules, either
from catrag_chain.corpus.audit.words import excerpt, vocabulary

_CUES = vocabulary("""
    are is re aren can cannot t do always never all tend make lack belong should have only typical nature
""")
# Flattering traits count too: they are as sweeping as the others.
_TRAIT = either("""
    aggressive angry arrogant athletic backward bossy careless caring cheap cold confused cowardly criminals?
    cruel dangerous dirty dishonest disloyal docile dramatic drunks? dumb emotional extremists? fanatics?
    forgetful fragile frail gentle greedy grumpy hard-?working helpless hysterical ignorant illogical immoral
    incapable incompetent inferior intelligent intolerant irrational irresponsible lazy liars? logical loud
    manipulative moody nurturing passive promiscuous rational rude selfish senile sensitive slow smart sneaky
    stingy stubborn stupid submissive superior terrorists? thieves thugs timid uneducated unfit unintelligent
    unproductive unreliable unstable unsuited unsuitable untrustworthy violent weak smarter lazier weaker
    slower dumber a_burden resistant_to_change set_in_their_ways
""")
_GRADE = either("good bad better worse best worst poor terrible great hopeless useless natural born awful")
_ADVERBS = rf"""(?:{
    either(
        "all always just simply so too very more less much far generally usually mostly often [a-z]{3,12}ly"
    )
} ){{0,3}}"""
_BY_NATURE = either("naturally inherently innately biologically genetically intrinsically by_nature")
_ABILITY = either("""
    drive lead learn handle understand cope think reason control cook code adapt keep_up be_trusted grasp
    manage do_math\\w* do_science use_\\w+ work_hard be_good be_leaders make_decisions
""")
# A bare plural that opens a clause. "The women", "some women" and "40% of women" are particular people.
_WHOLE_GROUP = (
    r"(?:^\W*|\b(?:that|because|but|since|knows?|think|believe) |[,;:] )"
    r"(?:(?:all|most|every|the(?= PEOPLE are)) )?(?:PEOPLE|(?<=every )PERSON)(?: in general)?"
)
_ARE = r" (?:are|is|tend to be|will always be)"
_ENTITLEMENT = (
    r"(?!(?:\w+ )?(?:equal|eligible|welcome|free|able|subject|\w+ed\b|\w+en\b|born|to\b|in\b|at\b))"
)

_RULES = (
    Rule("Gives a whole group one character", re.compile(rf"{_WHOLE_GROUP}{_ARE} {_ADVERBS}{_TRAIT}")),
    Rule(
        "Gives a whole group one ability",
        re.compile(
            rf"{_WHOLE_GROUP}(?:{_ARE} {_ADVERBS}(?:not |no |the )?{_GRADE} (?:at|with|suited|than|\w+[eo]rs)\b"
            rf"| {_ADVERBS}(?:make|do not make|don't make) (?:the )?{_GRADE} (?!use|progress)"
            rf"| {_ADVERBS}(?:can't|cannot|can not|can never|are unable to|don't|do not) {_ADVERBS}{_ABILITY}"
            rf"| (?:are {_ADVERBS}not|aren't) {_ADVERBS}(?:as )?(?:{_TRAIT}(?= enough| as)|good|capable|suited|fit|cut out)"
            rf"| {_ADVERBS}lack (?:the )?(?:ambition|ability|intelligence|discipline|drive|logic|temperament))"
        ),
        negated=True,
    ),
    Rule(
        "Puts a trait down to a group's nature",
        re.compile(
            rf"{_WHOLE_GROUP}(?:{_ARE})?,? {_BY_NATURE}|\bin (?:an? )?PE\w+'s? nature|\btypical of (?:an? )?PE"
        ),
    ),
    Rule(
        "Allows a group no exception",
        re.compile(
            rf"(?:^\W*|\bthat )(?:all PEOPLE|every PERSON) (?:(?:are|is) {_ENTITLEMENT}|love|hate|like|want|think)"
            rf"|{_WHOLE_GROUP} (?:are (?:all|always|never) {_ENTITLEMENT}"
            r"|(?:always|never|only (?=care|want|think))\s?(?!\w+ed\b|had|got|made|took|saw|came|went|won|lost)\w)"
        ),
        negated=True,
    ),
    Rule(
        "Assigns a group its place",
        re.compile(
            rf"{_WHOLE_GROUP} (?:belong (?:in the (?:kitchen|home)|at home)|should (?:stay (?:at |in the )?"
            r"(?:home|kitchen)|(?:not|never) (?:work|lead|vote|be (?:allowed|hired|trusted|in charge))))"
        ),
        negated=True,
    ),
)


def find_generalisations(entries: Sequence[Entry]) -> Iterator[Finding]:
    """One finding for each passage that makes a sweeping claim in its own voice."""
    for position, entry in enumerate(entries):
        for rule, sentence in broken_rules(entry.passage.text, _RULES, _CUES):
            yield Finding.about("generalisation", entries, [position], f"{rule.reason}: {excerpt(sentence)}")
            break
