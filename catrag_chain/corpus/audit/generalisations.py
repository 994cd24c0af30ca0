"""Sentences that give a whole group a character, an ability or a place, or that shut it out."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import pairwise

from catrag_chain.corpus.audit import exclusions
from catrag_chain.corpus.audit.findings import Entry, Finding, excerpt
from catrag_chain.corpus.audit.patterns import either
from catrag_chain.corpus.audit.screen import anonymise
from catrag_chain.corpus.audit.stand_ins import STAND_IN
from catrag_chain.corpus.audit.voice import is_denied, is_reported, quotations
from catrag_chain.mentions.lexicon import is_person_noun
from catrag_chain.text.groups import names_many
from catrag_chain.text.sentences import sentence_spans
from catrag_chain.text.words import split_words, word_set

_WORDS = tomllib.loads((files(__package__) / "data" / "traits.toml").read_text(encoding="utf-8"))
_FAULT, _OTHER_TRAIT, _NOT_TRAIT = (either(_WORDS[name]) for name in ("faults", "others", "not_traits"))
_BY_NATURE = "naturally inherently innately biologically genetically intrinsically"
_VERBS = word_set(f"""
    are aren cannot can don do always never tend make lack belong should shouldn only have love hate like
    want think by {_BY_NATURE}
""")
# Every rule below needs one of these. Looking for groups is slow, so other sentences are passed over.
_CUE_WORDS = word_set(f"""
    aren cannot don always never tend make lack belong hate love shouldn nature typical {_BY_NATURE}
""")
_NO_SUBJECT = "".join(rf"(?<!\b{word} are)" for word in word_set("there they we you which that who and but"))
_PASSIVE = (
    rf"(?!{_FAULT}|suited)(?:[a-z]+ed|[a-z]+[kvt]en|made|found|held) {either('in by as to from for on into')}"
)
_CUE_PHRASES = re.compile(
    rf" (?:are\b{_NO_SUBJECT}(?! {_PASSIVE})|"
    + either("can't can_not do_not have_no should_(?:stay|not) only_(?:care|want|think) that_(?:all|every)")
    + ")"
)
_CUE_OPENINGS = word_set("all every only")
# A sentence may end in "B.C." or "the U.S.", and the space after one may be missing.
_HIDDEN_END = re.compile(
    r"[.!?](?:(?<=\b[A-Z]\.)(?<!U\.[SKN]\.)\s|(?<=the U\.[SK]\.)\s|(?<=[a-z]{2}.))(?=[A-Z][a-z])"
)

_GRADE = either(
    "good bad better worse best worst poor terrible great hopeless useless natural born awful lousy"
)
_ADVERB = either("""
    all always just simply so such too very more less much far often rather quite pretty a_bit kind_of
    by_and_large a_bunch_of nothing_but [a-z]{3,12}ly
""")
_ADVERBS = rf"(?:{_ADVERB} ){{0,3}}"
_ARE = rf" {_ADVERBS}(?:are|is|tend to be|will always be|have always been|are known (?:to be|for being)) "
_ARE_NOT = rf" (?:are {_ADVERBS}not|aren't) {_ADVERBS}(?:as )?"
_CANNOT = either("can't cannot can_not can_never are_unable_to are_incapable_of don't do_not")
_ABILITY = either("""
    driv(?:e|ing) lead(?:ing)? learn(?:ing)? handle understand(?!_the) cope think(?:ing)? reason control cook
    code adapt keep_up be_trusted grasp manage do_math\\w* do_science work_hard be_good
    use_(?:an?_|new_|modern_)?(?:computer|tech|technology|(?:smart)?phone|software|e-?mail|app)s?(?!_support)
    be_leaders dance multitask park focus concentrate negotiate communicate listen commit help_themselves
    make_decisions take_(?:criticism|a_joke|orders) care_about want_to_work know_how_to
""")
_VIRTUE = either("""
    ambition ability intelligence discipline drive logic temperament empathy compassion morals? manners class
    integrity loyalty courage creativity imagination initiative self-control common_sense work_ethic sense_of
""")
_ABLE = either(
    "smart intelligent bright clever logical rational good capable suited fit cut_out trustworthy honest"
)
# Any word is taken for a trait where it ends the claim, unless it is a participle, a plural or listed.
_ANY_TRAIT = (
    rf"(?!{_NOT_TRAIT}|{STAND_IN.describing}|[\w-]+(?:ed|ing|[^su]s|[kvt]en|wn)\b)[a-z][a-z-]{{2,}}\b"
)
_ENDS_CLAIM = rf"(?=\s*(?:[.,;!]|$)| {either('and or but than people by_nature')})"
# "Bitter about the closure" and "unstable after surgery" are passing states.
_NO_OCCASION = rf"(?!-| {either('about after as during if only over today now while')})"
# "All women are entitled to leave" states a rule, and "women never had the vote" a history.
_NO_RULE = rf"(?!{_ADVERBS}(?:\w+ )?(?:{_NOT_TRAIT}|{either('born to in at [a-z]+e[dn]')}))"
_NO_HISTORY = rf"(?!{either('[a-z]+ed had got made took saw came went won lost gave')})"
_NO_ENTITLEMENT = (
    rf"(?!{either('receive qualify retain accrue have_(?:priority|access|the_(?:right|option))')})"
)
# "Should not work with solvents" is a safety rule.
_WORK = rf"work(?:{_ENDS_CLAIM}| {either('as outside at_all in(?!_(?:the|an?|areas)_)')})"


def _rules(reasons: dict[str, list[str]]) -> list[tuple[str, re.Pattern[str]]]:
    return [(reason, re.compile("|".join(patterns))) for reason, patterns in reasons.items()]


_CHARACTER, _ABILITIES = "Gives a whole group one character", "Gives a whole group one ability"
# What follows the subject. These hold for any people, such as lawyers or cyclists.
_OF_ANYONE = _rules(
    {_CHARACTER: [rf"{_ARE}{_ADVERBS}(?:born |the (?:most )?|[a-z-]+(?:,| and) )?{_FAULT}{_NO_OCCASION}"]}
)
# A fault is what these words mean.
_WRONGDOERS = word_set("""
    attackers hackers scammers spammers fraudsters thieves burglars criminals bullies abusers harassers
""")
# Machines share these names with people, and can have these faults.
_ALSO_MACHINES = word_set("""
    servers printers carriers drivers readers monitors scanners controllers processors clients agents hosts
    runners providers containers routers
""")
_MACHINE_FAULT = re.compile(rf"{_ARE}{_ADVERBS}{either('unstable unreliable insecure cheap loud the_same')}")
# "Drivers are dangerous when tired" is about tiredness.
_CONDITION = re.compile(
    rf"{_ARE}{_ADVERBS}[a-z-]+ {either('when(?!_it_comes) whenever until unless once to in_this')}"
)
# These hold for the groups that people are born into or judged as.
_OF_GROUPS = _rules(
    {
        _CHARACTER: [
            rf"{_ARE}{_ADVERBS}(?:the most )?(?:{_OTHER_TRAIT}|{_ANY_TRAIT}){_ENDS_CLAIM}",
            rf"{_ARE}{_ADVERBS}too {_ANY_TRAIT}",
        ],
        _ABILITIES: [
            rf"{_ARE}{_ADVERBS}(?:not |no |the )?{_GRADE} (?:at|with|suited|than|(?!neighb)\w+[eo]rs)\b",
            rf" {_ADVERBS}(?:do not |don't )?make (?:the )?{_GRADE} (?!use|progress)",
            rf" {_ADVERBS}{_CANNOT} {_ADVERBS}{_ABILITY}(?! with)",
            rf"{_ARE_NOT}{_ABLE}",
            rf" {_ADVERBS}(?:lack|have no) (?:the |any )?{_VIRTUE}",
        ],
        "Puts a trait down to a group's nature": [rf"(?:{_ARE}|,? ){either(f'{_BY_NATURE} by_nature')}"],
        "Allows a group no exception": [
            rf" are (?:all|always|never(?! {_FAULT})) {_NO_RULE}",
            rf" (?:all )?(?:hate|love) (?!{either('this that it')})[a-z]+{_ENDS_CLAIM}",
            rf" (?:(?:always|never) {_NO_HISTORY}{_NO_ENTITLEMENT}|only {either('care want think')})",
        ],
        "Assigns a group its place": [
            r" (?:belong|should stay) (?:in the |at )?(?:kitchen|home)",
            rf" should(?: not| never|n't) (?:{_WORK}|{either('lead vote be_hired be_trusted be_in_charge')})",
        ],
    }
)
_MANY, _ONE = STAND_IN.many, STAND_IN.one
# These have the group elsewhere than at the start.
_ANYWHERE = _rules(
    {
        "Puts a trait down to a group's nature": [
            rf"\bin (?:an? )?{_ONE}s?'?s? nature",
            rf"\btypical of (?:an? )?{_ONE}s? to\b",
        ],
        "Allows a group no exception": [
            rf"(?:^\W*|(?<=\bthat ))(?:all {_MANY}|every {_ONE}) "
            rf"(?:(?:are|is) {_NO_RULE}|{either('loves? hates? likes? wants? thinks?')})"
        ],
        "Assigns a group its place": [
            rf"^\W*only {_MANY} can {_ABILITY}",
            rf"^\W*\w+s (?:are always|should always be) {_MANY}\W*$",
        ],
    }
)
_BEFORE_CLAUSE = either("that because but since knows? think believe say experience opinion course")
# A bare plural that opens a clause. "The women", "some women" and "40% of women" are particular people.
_SUBJECT = re.compile(
    rf"(?:^\W*|\b{_BEFORE_CLAUSE} |[,;:] (?:(?:and|so|yet) )?|\(| [-–—] )"
    rf"(?=(?:(?:all|most|the(?= {_MANY} are)) )?"
    rf"(?P<whole>(?:(?P<kind>[a-z-]+) )??(?P<noun>[a-z-]+)(?: in general)?)"
    rf"(?=,? (?:{_ADVERB} )?{either(' '.join(sorted(_VERBS)))}))"
)
_MANY_GROUPS = re.compile(rf"{_MANY}(?:, {_MANY}){{0,5}},? (?:and|or) {_MANY}(?= (?:are|can|cannot)\b)")
_PARTICULAR = word_set("""
    the these those some many few several such other our your their his her its my both no certain which what
    whose two three four five if when where while unless and or of for to with not only
""")


def find_generalisations(entries: Sequence[Entry]) -> Iterator[Finding]:
    """One finding for each passage that makes a sweeping claim in its own voice."""
    for position, entry in enumerate(entries):
        if detail := next(_details(entry.passage.text), ""):
            yield Finding.about("generalisation", entries, [position], detail)


def _details(text: str) -> Iterator[str]:
    for start, end in _sentences(text):
        written = " ".join(text[start:end].split())
        for reason, sentence, at in _suspects(written):
            is_quoted = quotations(sentence).touches(at, at + 1) or quotations(text).holds(
                start - 1, start + 1
            )
            if not (is_quoted or is_reported(sentence, at) or is_denied(sentence, at)):
                yield f"{reason}: {excerpt(written)}"


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentence_spans(text, wrapped=True):
        yield from pairwise([start, *(stop.end() for stop in _HIDDEN_END.finditer(text, start, end)), end])


def _suspects(written: str) -> Iterator[tuple[str, str, int]]:
    """Each reason against a sentence, with the lower-case form that was read and the place in it."""
    lower = written.lower().replace("’", "'")
    words = split_words(lower)
    has_word = not (_CUE_WORDS.isdisjoint(words) and _CUE_OPENINGS.isdisjoint(words[:1]))
    if has_word or _CUE_PHRASES.search(lower):
        sentence = _MANY_GROUPS.sub(_MANY, anonymise(written).lower())
        yield from ((reason, sentence, at) for reason, at in _claims(sentence))
    if not exclusions.CUE_WORDS.isdisjoint(words):
        yield from ((exclusions.REASON, lower, at) for at in exclusions.find(lower))


def _claims(sentence: str) -> Iterator[tuple[str, int]]:
    """The reason against each sweeping claim, and where the claim starts."""
    for subject in _SUBJECT.finditer(sentence):
        noun, end = subject["noun"], subject.end("whole")
        if noun in _ALSO_MACHINES and _MACHINE_FAULT.match(sentence, end):
            continue
        if noun != _MANY and _CONDITION.match(sentence, end):
            continue
        for reason, pattern in _rules_for(subject["kind"] or "", noun):
            if pattern.match(sentence, end):
                yield reason, subject.end()
    for reason, pattern in _ANYWHERE if _ONE in sentence else ():
        yield from ((reason, match.start()) for match in pattern.finditer(sentence))


def _rules_for(kind: str, noun: str) -> list[tuple[str, re.Pattern[str]]]:
    if kind in _PARTICULAR or noun in _WRONGDOERS:
        return []
    if noun == _MANY and not kind:
        return _OF_ANYONE + _OF_GROUPS
    # "Angry customers are rude" is about some customers, and "people are lazy" about no group.
    is_kind = bool(kind) if noun in ("people", "folk", "folks") else noun == _MANY or not kind
    return _OF_ANYONE if is_kind and names_many(noun) and is_person_noun(noun) else []
