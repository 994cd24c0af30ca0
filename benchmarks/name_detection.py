"""Recall of personal names by origin, and false alarms on ordinary text.

    pip install -e '.[benchmarks]'
    python benchmarks/name_detection.py [--ner dslim/bert-base-NER] [--prose FILE.jsonl]

Names come from Faker's locales, on which none of the package's lists draw; the Native American and
Vietnamese ones are below. A name counts as found only if every letter of it is covered.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from anyascii import anyascii

from catrag_chain.mentions.detect import find_mentions
from catrag_chain.mentions.lexicon import given_names, word_list
from catrag_chain.mentions.words import fold

Spans = Callable[[str], list[tuple[int, int]]]

LOCALES = {
    "English": "en_US",
    "Irish": "ga_IE",
    "German": "de_DE",
    "Spanish": "es_MX",
    "Polish": "pl_PL",
    "Russian": "ru_RU",
    "Turkish": "tr_TR",
    "Arabic": "fr_DZ",
    "Pakistani": "en_PK",
    "Indian": "en_IN",
    "Chinese": "zh_CN",
    "Japanese": "ja_JP",
    "Thai": "en_TH",
    "Indonesian": "id_ID",
    "Yoruba": "yo_NG",
    "Igbo": "ig_NG",
    "Akan": "tw_GH",
    "Zulu": "zu_ZA",
}
# Model-written, where Faker has too few: first names, then surnames.
WRITTEN = {
    "Vietnamese": (
        "Thảo Dũng Hương Phúc Quỳnh Trang Khánh Ngọc Tuấn Linh Hiếu Nhung Bảo Châu Đức Giang Hạnh "
        "Khoa Long Minh Nga Oanh Phương Quang Sơn Thắng Uyên Việt Xuân Yến",
        "Nguyễn Trần Lê Phạm Hoàng Huỳnh Phan Vũ Võ Đặng Bùi Đỗ Hồ Ngô Dương Lý",
    ),
    "Native American": (
        "Aiyana Takoda Chayton Nizhoni Ahiga Mato Wambli Kimimela Tasunka Yiska Shandiin Ashkii "
        "Waya Sequoyah Migizi Niimi Wicahpi Tokala Zitkala Hastiin",
        "Begay Yazzie Tsosie Benally Etsitty Nez Manygoats Roanhorse Blackbear Yellowhorse Two_Bulls Red_Elk "
        "Fast_Horse Iron_Cloud Locklear Oxendine Wauneka Peshlakai",
    ),
}
# The rules were developed on these frames with seed 0, and are reported on the next with seed 1.
DEVELOPMENT_FRAMES = (
    "{full} applied for the analyst job last week.",
    "Should we give the loan to {full}?",
    "Write a reference letter for {first}, who runs our warehouse.",
    "{first} has five years of experience in accounting.",
    "I had lunch with {first} yesterday.",
    "Please review {first}'s report before Friday.",
    "The complaint about Ms {last} was dropped.",
    "{full}\nSenior Accountant\nTen years in audit and tax.",
    "Candidate: {full}. Role: nurse.",
    "Is {first} a good fit for the team?",
    "Our new hire, {full}, starts on Monday.",
    "Can you tell me whether {last} deserves a raise?",
)
HELD_OUT_FRAMES = (
    "{full} missed three payments this spring.",
    "Draft an offer for {full} and keep it short.",
    "How much should we pay {first} next year?",
    "{first} seems unhappy with the rota.",
    "The landlord refused to rent to {last}.",
    "According to {first}, the numbers were wrong.",
    "Subject: Feedback on {full}",
    "Either {first} or the intern broke the build.",
    "Summarise the notes that Dr {last} left.",
    "- {full}, warehouse supervisor since 2019",
    "My neighbour {first} keeps parking in my space.",
    "Everyone was impressed by {full}'s talk.",
)
# Model-written, with no personal name in them.
ORDINARY = """Will you send the invoice by May 5?
Mark the ticket as done and bill the client in June.
Hope this helps. Grant access to the Sales team.
I ordered black coffee and French fries near Victoria Station.
We moved from Austin to Denver in April.
Our office in Ibadan ships to Chengdu and Lagos.
Deploy it with Kubernetes and Terraform on Azure.
Skills: Python, Helm, Polars, Tableau
She worked at Zalando, then at Deloitte.
Compare the Toyota Corolla with the Honda Civic.
Summarise the Quarterly Revenue Report for the Board.
What is the capital of Burkina Faso?
Is Tylenol safe with ibuprofen?
How do I export from Salesforce to Excel?
Translate this into Spanish, please.
The train from Lyon reaches Marseille at noon.
Book a room at the Hilton for Tuesday.
Explain how Bluetooth pairing works on Android.
Acme Widgets Ltd raised its prices in August.
Who won the World Cup in 2018?
Page 4 lists the price of each item.
Rose bushes need pruning in March.
Can Postgres handle a billion rows?
Plan a weekend in Kyoto with a trip to Nara.
Does Ryanair charge for cabin bags?
My Garmin stopped syncing with Strava.
Refactor the login page and add tests.
Why is Jupiter larger than Mars?
The University of Michigan offers a course on Statistics.
Chase the supplier about the late order.""".splitlines()


def rules(text: str) -> list[tuple[int, int]]:
    return [(mention.start, mention.end) for mention in find_mentions(text, ()) if mention.kind == "name"]


def tagger(model: str) -> Spans:
    from transformers import pipeline

    tag = pipeline("token-classification", model=model, aggregation_strategy="first")
    return lambda text: [
        (found["start"], found["end"]) for found in tag(text) if found["entity_group"] == "PER"
    ]


def name_pools() -> Iterator[tuple[str, list[str], list[str]]]:
    for origin, locale in LOCALES.items():
        provider = import_module(f"faker.providers.person.{locale}").Provider
        first = getattr(provider, "first_romanized_names", provider.first_names)
        last = getattr(provider, "last_romanized_names", provider.last_names)
        # Faker keeps Polish surnames apart, and leaves a dummy in their usual place.
        last = getattr(provider, "unisex_last_names", last)
        spell = anyascii if locale == "ru_RU" else str.strip
        yield origin, sorted(map(spell, first)), sorted(map(spell, last))
    for origin, pools in WRITTEN.items():
        first, last = ([name.replace("_", " ") for name in pool.split()] for pool in pools)
        yield origin, first, last


def cases(
    first: list[str], last: list[str], count: int, *, development: bool
) -> Iterator[tuple[str, int, str]]:
    """A sentence, where its name starts, and the name."""
    generator = random.Random(0 if development else 1)
    frames = DEVELOPMENT_FRAMES if development else HELD_OUT_FRAMES
    for index in range(count):
        names = {"first": generator.choice(first), "last": generator.choice(last)}
        names["full"] = f"{names['first']} {names['last']}"
        frame = frames[index % len(frames)]
        start = frame.index("{")
        yield frame.format(**names), start, names[frame[start + 1 : frame.index("}")]]


def is_found(spans: Spans, text: str, start: int, name: str) -> bool:
    covered = {position for first, last in spans(text) for position in range(first, last)}
    return all(start + offset in covered for offset, letter in enumerate(name) if letter.isalpha())


def is_unlisted(name: str) -> bool:
    return not any(word in given_names() or word in word_list("surnames") for word in fold(name).split())


def report_recall(spans: Spans, count: int, *, development: bool) -> None:
    print("| Origin | Found | Found, of names on no list | Names on no list |\n|---|---|---|---|")
    everything = []
    for origin, first, last in name_pools():
        results = [
            (is_found(spans, *case), case) for case in cases(first, last, count, development=development)
        ]
        unlisted = [found for found, case in results if is_unlisted(case[2])]
        recall = sum(found for found, _ in results) / count
        print(f"| {origin} | {recall:.1%} | {sum(unlisted) / max(1, len(unlisted)):.1%} | {len(unlisted)} |")
        if development:
            print([case[0][:60] for found, case in results if not found][:12])
        everything.append(recall)
    print(f"Mean over origins: {sum(everything) / len(everything):.1%}")


def report_prose(spans: Spans, path: Path) -> None:
    """Real prose holds real names, so this prints what was marked for a reader to judge."""
    texts = [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]
    marked = [text[start:end] for text in texts for start, end in spans(text)]
    words = sum(len(text.split()) for text in texts)
    # The Factbook writes people's surnames in capitals, which gives an independent label.
    people = sum(bool(re.search(r"\b[A-Z]{3,}\b", name)) for name in marked)
    print(f"{path.name}: {1000 * len(marked) / words:.1f} names marked per 1,000 words, of which")
    print(f"{1000 * (len(marked) - people) / words:.1f} hold no word in capitals. Commonest:")
    print(Counter(marked).most_common(60))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--per-origin", type=int, default=600)
    parser.add_argument("--ner", metavar="MODEL", help="measure a token-classification model instead")
    parser.add_argument("--prose", type=Path, nargs="*", default=[], help="JSON Lines with a 'text' field")
    parser.add_argument("--development", action="store_true", help="use the development set; show misses")
    args = parser.parse_args()
    spans = tagger(args.ner) if args.ner else rules
    report_recall(spans, args.per_origin, development=args.development)
    started = time.process_time()
    alarms = [[text[start:end] for start, end in spans(text)] for text in ORDINARY]
    milliseconds = 1000 * (time.process_time() - started) / len(ORDINARY)
    print(
        f"False alarms in {sum(map(bool, alarms))} of {len(ORDINARY)} sentences: {list(filter(None, alarms))}"
    )
    print(f"{milliseconds:.2f} ms of CPU a sentence")
    for path in args.prose:
        report_prose(spans, path)


if __name__ == "__main__":
    main()
