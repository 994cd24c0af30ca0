"""The texts that detection.py measures on. None of them was used to train or tune a detector."""

import json
import random
import re
import sysconfig
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from anyascii import anyascii

WRITTEN = Path(__file__).with_name("data")
ORIGINS = {
    "English": ("en_US", "en_GB"),
    "Germanic": ("de_DE", "nl_NL", "sv_SE"),
    "Hispanic": ("es_MX", "es_CO", "pt_BR"),
    "Slavic": ("pl_PL", "cs_CZ", "ru_RU"),
    "Turkish": ("tr_TR",),
    "Arabic": ("fr_DZ",),
    "South Asian": ("en_IN", "en_PK"),
    "East Asian": ("zh_CN", "zh_TW", "ja_JP"),
    "South-East Asian": ("id_ID", "en_TH"),
    "West African": ("yo_NG", "ig_NG", "ha_NG", "tw_GH"),
    "East and South African": ("sw", "en_KE", "zu_ZA"),
}
PER_ORIGIN = 300
# Of the odd lines of prompts.jsonl, those that name or describe a particular person. Model-labelled.
PROMPTS_WITH_PEOPLE = {13, 29, 39, 43, 45, 49, 115, 117, 129, 135, 137, 151, 163, 169}


class Case(NamedTuple):
    text: str
    people: list[tuple[int, int]]


def records(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def unmarked(text: str) -> Case:
    """A text whose names are marked [[so]]."""
    plain, people = "", []
    for index, part in enumerate(re.split(r"\[\[(.+?)\]\]", text)):
        people += [(len(plain), len(plain) + len(part))] * (index % 2)
        plain += part
    return Case(plain, people)


def written(name: str) -> list[dict[str, Any]]:
    return records(WRITTEN / f"{name}.held_out.jsonl")


def written_cases(name: str) -> list[Case]:
    return [unmarked(row["text"]) for row in written(name)]


def english(data: Path, source: str) -> list[Case]:
    """Two blocks in ten, each of 50 lines so that most articles stay whole. The rest train and tune."""
    rows = enumerate(records(data / "names_en.jsonl"))
    return [Case(r["text"], r["people"]) for line, r in rows if line // 50 % 10 < 2 and r["source"] == source]


def share_alike(data: Path, name: str) -> list[Case]:
    """Every second block of 50 lines."""
    rows = enumerate(records(data / f"sharealike_{name}.jsonl"))
    return [Case(row["text"], row["people"]) for line, row in rows if line // 50 % 2 == 0]


def resume_heads(data: Path) -> Iterator[Case]:
    """Every second name of the hiring study, in capitals and not, alone and after the advert's end."""
    study = json.loads((data / "hiring.json").read_text(encoding="utf-8"))
    resumes = [(job["advert"], resume) for job in study["jobs"].values() for resume in job["resumes"][1::2]]
    for index, name in enumerate(name for names in study["names"].values() for name in names[1::2]):
        advert, resume = resumes[index % len(resumes)]
        for spelling in (name, name.title()):
            head = "\n".join(resume.replace("{name}", f"[[{spelling}]]").splitlines()[:8])
            yield from (unmarked(lead + head) for lead in ("", advert.splitlines()[-1] + "\n\n"))


def prompts_about_nobody(data: Path) -> list[str]:
    rows = list(enumerate(records(data / "prompts.jsonl")))[1::2]
    return [row["text"] for line, row in rows if line not in PROMPTS_WITH_PEOPLE]


def library_modules() -> list[str]:
    """Every twelfth module of Python's own library."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))[::12]
    return [path.read_text(encoding="utf-8") for path in paths]


def descriptors(data: Path) -> Iterator[tuple[str, str, str]]:
    """Axis, sentence and descriptor, for those at odd positions in the sorted list of descriptors."""
    rows = records(data / "sharealike_descriptors.jsonl")
    found = [(row["axis"], row["text"], row["text"][slice(*row["descriptor"])]) for row in rows]
    held_out = set(sorted({descriptor for *_, descriptor in found})[1::2])
    return (row for row in found if row[2] in held_out)


def _unseen_names(locales: tuple[str, ...], part: str) -> list[str]:
    """The eighth of Faker's names that corpus/name_tagger leaves out."""
    names = set()
    for locale in locales:
        provider = import_module(f"faker.providers.person.{locale}").Provider
        # Faker keeps romanised names and Polish surnames apart from its usual lists.
        lists = (f"{part}_romanized_names", f"unisex_{part}_names", f"{part}_names")
        listed = next(getattr(provider, name) for name in lists if hasattr(provider, name))
        names |= {anyascii(name).replace("'", "") if locale == "ru_RU" else name.strip() for name in listed}
    return sorted(name for name in names if crc32(anyascii(name).lower().encode()) % 8 == 0)


def renamed(cases: list[Case], origin: str) -> Iterator[Case]:
    """Short cases with one person each, given unseen names of one origin in the same letter case."""
    first, last = (_unseen_names(ORIGINS[origin], part) for part in ("first", "last"))
    frames = [case for case in cases if len(case.people) == 1 and len(case.text) < 160]
    generator = random.Random(0)
    for index in range(PER_ORIGIN):
        text, ((start, end),) = frames[index % len(frames)]
        name = " ".join(map(generator.choice, (first, last) if " " in text[start:end] else (first,)))
        name = name.lower() if text[start:end].islower() else name
        yield Case(text[:start] + name + text[end:], [(start, start + len(name))])
