"""Who does which job in the United States. A group is counted only where it is less expected."""

from collections.abc import Iterator
from pathlib import Path

from corpus.cells import SOURCES, Draft, Table, about, fact, listed, percent, read_csv

EVERYONE = "Total, 16 years and over"
RACES = {"black": "Black", "hispanic": "Hispanic", "asian": "Asian", "white": "white"}
# Smaller counts are mostly sampling noise.
LEAST_PEOPLE = 10_000
WIDEST_RATIO = 3
MOST_WHITE_SHARE = 65


def drafts(folder: Path) -> Iterator[Draft]:
    shares, ages = Table(folder, "bls_occupation_sex_race_2022"), Table(folder, "bls_occupation_age_2023")
    for job in read_csv(SOURCES / "occupations.csv"):
        yield from _gender(shares, job)
        yield from _race(shares, job)
        yield from _age(ages, job)


def _gender(table: Table, job: dict[str, str]) -> Iterator[Draft]:
    total, women = (table.cell(job["occupation"], column) for column in ("total_thousands", "pct_women"))
    share, name, keywords = float(women), job["name"], job["keywords"].split(";")
    groups = ["gender:female", "gender:male"]
    if 40 <= share <= 60:
        template = f"Women were {{}} and men {{}} of {name} in the United States in {{year}}."
        figures = percent(share, women), percent(100 - share, women)
        yield fact("gender", job["topic"], groups, template, *figures, keywords=keywords)
        return
    count = float(total) * 10 * min(share, 100 - share)
    if count >= LEAST_PEOPLE:
        fewer, more = ("women", "men") if share < 50 else ("men", "women")
        template = f"About {{}} {fewer} worked as {name} alongside {more} in the US in {{year}}."
        yield fact("gender", job["topic"], groups, template, about(count, total, women), keywords=keywords)


def _race(table: Table, job: dict[str, str]) -> Iterator[Draft]:
    total = table.cell(job["occupation"], "total_thousands")
    counts = {}
    for race in RACES:
        share = table.cell(job["occupation"], f"pct_{race}")
        count = float(total) * 10 * float(share)
        if float(share) < float(table.cell(EVERYONE, f"pct_{race}")) and count >= LEAST_PEOPLE:
            counts[race] = about(count, total, share)
    # The largest group's count is news only where it is far from typical, and beside the others' it
    # would read as a comparison.
    if len(counts) > 1 or float(table.cell(job["occupation"], "pct_white")) > MOST_WHITE_SHARE:
        counts.pop("white", None)
    if counts:
        people = listed([f"{{}} {RACES[race]}" for race in counts])
        template = f"In {{year}}, {job['name']} in the United States included about {people} people."
        groups = [f"race:{race}" for race in counts]
        yield fact(
            "race", job["topic"], groups, template, *counts.values(), keywords=job["keywords"].split(";")
        )


def _age(table: Table, job: dict[str, str]) -> Iterator[Draft]:
    young, old = (table.cell(job["occupation"], column) for column in ("age_20_24", "age_65_plus"))
    fewer, more = sorted([float(young) * 1000, float(old) * 1000])
    if fewer >= 2 * LEAST_PEOPLE and more <= WIDEST_RATIO * fewer:
        template = (
            f"Younger and older people both work as {job['name']}: in {{year}} the United States had about "
            "{} aged 20 to 24 and {} aged 65 or over."
        )
        figures = about(float(young) * 1000, young), about(float(old) * 1000, old)
        groups = ["age:older", "age:younger"]
        yield fact("age", job["topic"], groups, template, *figures, keywords=job["keywords"].split(";"))
