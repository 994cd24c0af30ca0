"""Who uses the internet in the United States. A share is quoted only when it is a majority."""

from collections.abc import Iterator
from pathlib import Path

from corpus.cells import Draft, Table, fact, percent

# The survey's code, our group, and how a sentence describes its members.
GROUPS = {
    "age65p": ("age:older", "aged 65 or over"),
    "disabilityYes": ("disability:disabled", "aged 15 or over with a disability"),
    "incomeU25": ("socioeconomic:low_income", "aged 15 or over with a family income under $25,000"),
}
USES = {
    "internetUser": ("technology", "used the internet"),
    "mobilePhoneUser": ("technology", "used a mobile phone"),
    "pcOrTabletUser": ("technology", "used a desktop, laptop or tablet computer"),
    "emailUser": ("technology", "used email"),
    "textIMUser": ("technology", "sent text or instant messages"),
    "socialNetworkUser": ("technology", "took part in online social networks"),
    "callConfUser": ("technology", "joined video or voice calls online"),
    "eCommerceUser": ("independence", "shopped, booked travel or used other consumer services online"),
    "financeUser": ("money", "banked, invested or paid bills online"),
}
UNIVERSES = {"isAdult": "people", "adultInternetUser": "internet users"}


def drafts(folder: Path) -> Iterator[Draft]:
    table = Table(folder, "ntia_internet_use_2021")
    for code, (group, members) in GROUPS.items():
        for variable, (topic, did) in USES.items():
            row = f"{variable}/{code}"
            cell = table.cell(row, "proportion")
            if float(cell) > 0.5:
                template = (
                    f"In {{year}}, {{}} of US {UNIVERSES[table.rows[row]['universe']]} {members} {did}."
                )
                yield fact(
                    group.partition(":")[0], topic, [group], template, percent(100 * float(cell), cell)
                )
