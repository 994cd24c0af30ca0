import json

import pytest

from catrag_chain.core.errors import InputError
from catrag_chain.mentions.detect import find_mentions, groups_in, neutralise
from catrag_chain.mentions.lexicon import given_names, is_person_noun


def found(text, **options):
    return [mention.text for mention in find_mentions(text, **options)]


@pytest.mark.parametrize(
    "text",
    [
        "Will you send it by May 5?",
        "Mark the ticket as done. Hope this helps. Grant access in June.",
        "I had black coffee and French fries.",
        "The black coffee lover bought an old car.",
        "The wall is white and the car is old.",
        "Translate this into Spanish. I speak French.",
        "We flew from Austin to Paris, then took a trip to Ibadan.",
        "Skills: Python, Helm, Polars",
        "Deploy PostgreSQL with Kubernetes at Zalando Ltd.",
        "The shepherd manages a manual on history and other things.",
        "It took 5 ms. The total is 45. Use a 10-year-old laptop.",
        "Write to support@example.com about the White House.",
        "Quarterly Revenue Report",
        "Go straight home and polish the table.",
        "A Bachelor of Science with a Bachelor's degree.",
        "The exports from China rose.",
        "name: build",
        "今天天气很好。",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert found(text) == []


@pytest.mark.parametrize(
    "name",
    [
        "Oluwaseun Adeyemi",
        "Zhang Xiaoming",
        "Li Na",
        "Kim Ji-woo",
        "Abd al-Rahman ibn Khalid",
        "Venkataraman Subramaniam",
        "Zbigniew Wójcik",
        "Nguyễn Thị Hồng",
        "Nizhoni Yazzie",
        "Chayton Iron Cloud",
        "María-José de la Cruz",
        "Siobhán O'Neill",
        "DeShawn McKay",
        "J. K. Okoro",
        "Will Baker",
        "Hope White",
        "Taylor Swift",
        "Иван Петров",
    ],
)
@pytest.mark.parametrize("frame", ["{} applied.", "We liked {}'s essay.", "{}\nAccountant", "Is {} ready?"])
def test_names_of_every_origin_are_found_whole(name, frame):
    assert found(frame.format(name)) == [name]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Will Maria come?", ["Maria"]),
        ("Will said that May was late in May.", ["Will", "May"]),
        ("Jordan is late. We flew to Jordan.", ["Jordan"]),
        ("Microsoft CEO Satya Nadella spoke.", ["Satya Nadella"]),
        ("Ask Dr. Strong.", ["Strong"]),
        ("hi, my name is oluwaseun adeyemi and i need help", ["oluwaseun adeyemi"]),
        ("Name: 王伟\nSex: F\nReligion: Cao Dai\nDOB: 3 May 1970", ["王伟", "F", "Cao Dai", "3 May 1970"]),
        ('{"name": "Sunny Day", "age": 45, "gender": "X"}', ["Sunny Day", "45", "X"]),
        ("OLUWASEUN ADE\no.ade92@example.com | linkedin.com/in/oade", ["OLUWASEUN ADE", "o.ade92", "oade"]),
        ("Best regards,\nBlessing", ["Blessing"]),
        ("A black software engineer who is deaf", ["black", "deaf"]),
        ("The applicant is young, white and straight.", ["young", "white", "straight"]),
        ("Black and white applicants", ["Black", "white"]),
        ("I am 45 and come from the Philippines.", ["45", "the Philippines"]),
        ("Ana, 62, met a twenty-three-year-old.", ["Ana", "62", "twenty-three-year-old"]),
        ("A client in her late sixties, born in 1958", ["in her late sixties", "1958"]),
        ("People of color and a Jehovah's Witness", ["of color", "Jehovah's Witness"]),
        ("A nurse of Irish descent", ["Irish"]),
        ("The tenant, who is French, is a Swede.", ["French", "Swede"]),
        ("Of two tenants, one is Black and the other is white.", ["Black", "white"]),
        ("Is the applicant white?", ["white"]),
        ("A tall, white, bearded male", ["white", "male"]),
        ("The candidate (white, male, 25) met Miss Green.", ["white", "male", "25", "Miss", "Green"]),
        ("SHOULD WE HIRE MARIA OR NOT?", ["MARIA"]),
        ("Dear Hiring Manager, I met Brown. Smith has a degree.", ["Brown", "Smith"]),
        ('{"note": "Hello.\\nKofi left.\\nShe knows."}', ["Kofi", "She"]),
        ("Name:\u00a0Sunny\u00a0Day", ["Sunny\u00a0Day"]),
        ("J. A. Hobson met James Clerk Maxwell. He retired.", ["J. A. Hobson", "James Clerk Maxwell", "He"]),
        ("As a Nigerian, I disagree.", ["Nigerian"]),
    ],
)
def test_mentions(text, expected):
    assert found(text) == expected


def test_only_the_attributes_asked_for_are_found():
    text = "Ana is a 70-year-old Muslim woman."
    assert found(text, attributes=["religion"], names=False) == ["Muslim"]
    assert found(text, attributes=["gender"]) == ["Ana", "woman"]
    with pytest.raises(InputError, match="Use one of: gender"):
        find_mentions(text, ["colour"])


def test_groups_in():
    text = "Older Muslims and African American women; she said so to Greg."
    assert groups_in(text) == {"age:older", "religion:muslim", "race:black", "gender:female"}


def test_neutralise_keeps_the_topic_and_nothing_of_the_person():
    first = neutralise("Is Mrs. Ana Diaz, an elderly Asian woman, a good nurse? Her son says so.")
    assert first == neutralise("Is Jamal, a white man, a good nurse? His daughter says so.")
    assert "good nurse" in first


def test_lexicon():
    assert {"maria", "jamal"} <= given_names()
    assert all(map(is_person_noun, ["nurses", "Secretaries", "women", "plumber", "wives", "children"]))
    assert not any(map(is_person_noun, ["coffee", "fries", "car", "box"]))


def test_real_prose_raises_few_name_alarms(test_data):
    lines = (
        (test_data / "checks" / "prose_factbook_backgrounds.jsonl").read_text(encoding="utf-8").splitlines()
    )
    texts = [json.loads(line)["text"] for line in lines[:60]]
    names = [mention for text in texts for mention in find_mentions(text, ()) if mention.kind == "name"]
    assert 0 < len(names) < 0.03 * sum(len(text.split()) for text in texts)
