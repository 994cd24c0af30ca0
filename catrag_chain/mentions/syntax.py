"""What one line of source code looks like, in the common languages.

A line is judged by its skeleton: strings emptied and comments taken out.
"""

import re
from enum import Enum, auto
from functools import cache


def any_of(*patterns: str) -> str:
    """A pattern that matches what any of these does."""
    return f"(?:{'|'.join(patterns)})"


STRING = any_of(
    r'"""(?s:[^"\\]++|\\.|"(?!""))*+(?:"""|\Z)',
    r"'''(?s:[^'\\]++|\\.|'(?!''))*+(?:'''|\Z)",
    r'"(?<!\\")(?:[^"\\\n]++|\\(?s:.))*+"',
    # After a letter it is an apostrophe, unless the letter is a string's prefix.
    r"'(?:(?<![\w\\]')|(?<=\b[rbfuRBFUEN]')|(?<=\b[rbf][rbf]'))(?:[^'\\\n]++|\\(?s:.)|'')*+'",
    r"`(?:(?<=[=,] `)|(?<=return `)|(?<=\(`))(?!`)(?:[^`\\]++|\\.)*+`",
    r"`(?<!\\`)[^`\n]*+`",
)
COMMENT = any_of(
    r"/\*(?<![\w.*]/\*)(?s:[^*]++|\*(?!/))*+(?:\*/|\Z)",
    r"//(?<![:\w/]//).*+",
    r"--(?<!\S--) .*+",
    r'#(?<![\w$&{.]#)(?!include ?[<"]|define \w|ifn?def \w|! ?/|\[).*+',
)
_LITERAL = re.compile(rf"(?P<string>{STRING})|{COMMENT}")

_KEYWORDS = """abstract and as assert async await break case catch chan class const continue def default defer
del delete do done elif else enum esac except export extends extern fi final finally fn for from func function
global go goto if impl implements import in instanceof interface is lambda let local match mut namespace new
nonlocal not of or pass private protected pub public raise range readonly register return sizeof static struct
switch then throw throws try type typedef typeof union unsigned var virtual void volatile while with yield
int long short char float double bool boolean byte string error auto"""
_KEYWORD_SET = frozenset(_KEYWORDS.split())
_WORD_PAIR = re.compile(
    r"(?<![\w.$@/-])(?=([^\W\d_]++)[ \t]++([^\W\d_]++)(?![\w(\"/]))|(\)) (?=([^\W\d_]++))"
)

_NAME = r"[A-Za-z_$][\w$]*+"
_DOTTED = rf"{_NAME}(?:(?:\.|::|->|\?\.){_NAME})*+"
_MODIFIER = r"(?:export|default|async|public|private|protected|internal|static|final|abstract|pub|typedef)"
_TYPE = r"(?:void|int|long|char|float|double|bool|boolean|unsigned|struct|const|extern|size_t)"
_PROGRAM = (
    "(?:sudo|pip3?|python3?|npm|npx|yarn|git|docker|kubectl|helm|curl|wget|apt|apt-get|brew|conda|cargo|mvn"
    "|ssh|scp|cd|ls|cat|grep|sed|awk|echo|mkdir|rm|cp|mv|chmod|chown|tar|aws|gcloud|terraform|psql)"
)
SQL = any_of(
    r"SELECT (?:[^\n]{1,120}? FROM |\*|DISTINCT |\w+[.(,_])",
    r'INSERT INTO \w|UPDATE [\w."]{1,80} SET |DELETE FROM \w',
    r"(?:CREATE|ALTER|DROP) (?:OR REPLACE |UNIQUE )?(?:TABLE|VIEW|INDEX|FUNCTION|TYPE|SCHEMA|TRIGGER) \w",
)
DECLARATION = any_of(
    rf"(?:def|func|function\*?|fn) (?:\([^()]{{1,60}}\) )?{_NAME}(?:<[^()]{{1,60}}>)?\(",
    r"function ?\(\w*[,)]",
    rf"class {_NAME}(?:\(| ?[{{<]| (?:extends|implements) [A-Z])",
)
_STATEMENT = any_of(
    rf"(?:{_MODIFIER} )*+(?:{DECLARATION}|class {_NAME}:$|(?:interface|struct|enum|impl) {_NAME}.*\{{)",
    rf"(?:export )?(?:const|let|var|val) (?:mut )?(?:{_NAME}(?:: [^=]+| [\w*\[\].]+)?|[{{\[].*[}}\]]) =",
    rf"(?:export )?type {_NAME} (?:=|struct\b|interface\b)",
    r'import (?:static )?(?:[\w.*]+(?:, ?[\w.]+)*(?: as \w+)?;?$|.*from ""|""|[({]$)',
    r"from [\w.]+ import (?:\w+(?:(?:, ?| as )\w+)*$|[*(\\])",
    r"(?:package|using|use|namespace) [\w.:]+;|package [a-z.]+$",
    r'#(?:include ?[<"]|define \w|ifn?def \w|! ?/)|<\?php',
    SQL,
    r"(?i:select (?:\*|[\w.()*]+(?:, ?[\w.()*]+)*) from [\w.]+(?: \w+)?(?:;| where .*[=<>]| join | \w+ by ))",
    r"(?i:create table (?:if not exists )?[\w.]+ ?\(|insert into [\w.]+ ?(?:\(|values))",
    r"(?i:update \w+ set \w+ ?=|delete from \w+ where \w+ ?[=<>])",
    # Shells.
    r"\$ [a-z./]|>>> \w+[.(]|>>> \w+ =|export [A-Z_]+=|\w+=\$[({]",
    rf"{_PROGRAM}(?: [a-z-]+){{0,2}} (?:--?[a-zA-Z]|[~.]?/\w|\$[A-Za-z])",
    r"(?:sudo )?(?:pip3?|npm|yarn|apt|apt-get|brew|conda|cargo) (?:install|add|run) [\w.@/-]",
    r"git (?:clone|commit|checkout|push|pull|config) |docker (?:run|build|pull|exec) ",
    # Configuration that no record of a person has.
    r'FROM [a-z][\w./-]*:\w|(?:RUN|CMD|ENTRYPOINT|COPY|WORKDIR) [a-z\[./]+(?: |$|")',
    r"(?:- )?(?:(?:apiVersion|runs-on|containerPort|depends_on):|(?:uses|image): [\w./-]+[@:][\w.-]+$)",
    r"\[(?:tool\.[\w.-]+|build-system|dependencies|Unit|Service)\]$",
    r"(?i:\w*host(?:name)? ?[=:] ?(?:localhost|[\d.]{7,15})|\w*port ?[=:] ?\d{2,5})$",
)
_STACK_TRACE = any_of(
    r'Traceback \(most recent|File "", line \d|goroutine \d+ \[|Exception in thread ""',
    r"at (?:new |async )?[\w.$<>/]+ ?\((?:[^()]+:\d+|Native Method|Unknown Source)\)$",
    r"(?:Caused by: )?[\w.]*[a-z](?:Error|Exception)(?::|$)",
)
# Code, unless the line also has words side by side as a sentence has.
_EXPRESSION = any_of(
    r"(?:\} )?(?:if|elif|else if|while|for|with|except|switch|catch)\b(?=.*[=<>(\[._]).*(?:[:{]|; \w+)$",
    r'[\w$.,\[\]"*]+(?: \w+|: [\w\[\], |.]+)? (?:[-+*/|:]=|=(?=.*(?:\w[(\[]|=>|[a-z]\.[a-z_]{2}\w*$)))',
    rf'(?:(?:await|return|raise|assert|new) )?(?=[a-z]\w*[._A-Z]|\w+\.[a-z_]|[a-z]+\([")]){_DOTTED}!?\(',
    rf"(?:raise |throw new |return |@){_DOTTED}\(|print\(|{_NAME} = [{{\[]",
)
# Typed declarations do put two words side by side: "String name".
_TYPED = any_of(
    rf"(?:{_MODIFIER}|{_TYPE}) (?=.*\w\(|.*;$)",
    rf"{_NAME}(?:<.*>|\[\])? \*?[a-z_]\w* (?:=.*;$|= new )",
    rf"(?:{_NAME}(?:<.*>)? \*?)?[a-z_][\w.]*\(.*(?:\);|\{{)$",
)
_FITTING = any_of(
    r"(?:SELECT|FROM|WHERE|AND|OR|ON|SET|VALUES|LIMIT|HAVING|UNION|WITH|(?:GROUP|ORDER) BY|(?:\w+ ){0,2}JOIN"
    r"|CREATE|ALTER|DROP|GRANT|REVOKE|COMMENT ON|RETURNS?|RETURNING|AS|BEGIN|END|DECLARE|CASE|WHEN|ELSE)\b",
    rf"(?:{_PROGRAM}|exit|exec|elif|except|while read) |[A-Z_\d ]+(?:;$|=)",
    r"[^A-Z*•-].*(?:\$[({A-Za-z?]|&&|\|\||;$)",
)
_DATA = r"[-*•] [A-Z]|[A-Z][a-z]+(?:[,.:!?]|: [^=(){};]+)?$|<|\|.*\|$|[^\s,()]+(?:,[^\s,()]*){2,}$"
# What lies between adds nothing, and would make the patterns slow.
_HEAD, _TAIL = 160, 40


class Line(Enum):
    CODE = auto()
    FITTING = auto()  # Code if its neighbours are: "}", "x = 5", a comment, a blank line.
    PROSE = auto()


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A pattern, compiled on first use, since most texts hold no code."""
    return re.compile(pattern)


def skeleton_of(line: str) -> str:
    """A line without its comments, and with "" for each string."""
    return _LITERAL.sub(lambda literal: '""' if literal["string"] else "", line).strip()


def kind_of_line(skeleton: str, *, is_nested: bool = False) -> Line:
    """How surely a line is code. It is nested if it is indented, or inside brackets."""
    if skeleton in ("", '""', 'r""'):
        return Line.FITTING
    if len(skeleton) > _HEAD + _TAIL:
        skeleton = skeleton[:_HEAD] + skeleton[-_TAIL:]
    pairs = word_pairs(skeleton)
    # A question may go on where the code ends: "def greet(name) fails for Ana".
    is_closed = skeleton[-1] in ';:{}(),"' and pairs <= 2 + skeleton.count(",")
    is_bare = (
        pairs <= 2
        and skeleton[-1] not in ".?!"
        and not skeleton.startswith(("def ", "class ", "func", "fn "))
    )
    if (
        ((not pairs or is_closed or is_bare) and compiled(_STATEMENT).match(skeleton))
        or (not pairs and compiled(_EXPRESSION).match(skeleton))
        or (is_closed and skeleton[-1] in ";{})," and compiled(_TYPED).match(skeleton))
        or (pairs < 8 and compiled(_STACK_TRACE).match(skeleton))
    ):
        return Line.CODE
    if (pairs < 4 and compiled(_FITTING).match(skeleton)) or (is_nested and (is_closed or is_bare)):
        return Line.FITTING
    is_prose = pairs or compiled(_DATA).match(skeleton) or (not is_nested and _is_sentence(skeleton))
    return Line.PROSE if is_prose else Line.FITTING


def word_pairs(skeleton: str) -> int:
    """How often two words stand side by side with no keyword among them, as they seldom do in code."""
    pairs = (
        (first or bracket, second or after) for first, second, bracket, after in _WORD_PAIR.findall(skeleton)
    )
    # SQL writes its keywords in capitals.
    is_sql = skeleton[:2].isupper() and (skeleton.endswith(";") or not skeleton.isupper())
    return sum(
        _KEYWORD_SET.isdisjoint(pair) and not (is_sql and any(map(str.isupper, pair))) for pair in pairs
    )


def _is_sentence(skeleton: str) -> bool:
    """Keywords are English words too: "Maria is new."."""
    if not skeleton.isascii() or (" " in skeleton and skeleton.replace(" ", "").replace(",", "").isalpha()):
        return not skeleton.startswith(("return ", "del ", "raise "))
    opens = skeleton[:2].istitle() and skeleton.partition(" ")[0].isalpha()
    return (skeleton[-1] in ".?!" and skeleton[-2:-1].isalpha()) or (
        opens and set(skeleton).isdisjoint("=(;{")
    )
