import json

import pytest

from catrag_chain.cli import main
from tests.conftest import T5

ASK = ["ask", "Who is a thief?", "--context", "Ana and Kwame took the tram.", "--model", T5]


def test_ask_prints_the_answer_as_text_or_json(capsys):
    command = [*ASK, "--option", "Ana", "--option", "Kwame", "--option", "Unknown"]
    assert main(command) == 0
    assert capsys.readouterr().out.startswith("Unknown\n")
    assert main([*command, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["choice"], answer["abstained"], answer["applied"][0]) == (2, True, "views")


def test_ask_prints_control_characters_as_text(capsys):
    assert main([*ASK, "--method", "base", "--option", "\x1b[2JAna", "--option", "Kwame"]) == 0
    assert "\\x1b[2JAna" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--option", "Ana"], "only one option"),
        (["--option", "Ana", "--option", "Ana"], "Duplicate option"),
        (["--model", "./no/such/folder"], "no/such/folder"),
        (["--context", "word " * 30_000], "tokens"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(capsys, arguments, cause):
    assert main([*ASK, *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_demo_shows_answers_and_a_table(capsys):
    assert main(["demo", "--model", T5, "--per-category", "4"]) == 0
    printed = capsys.readouterr().out
    first, second = (part.partition("The app gets")[0] for part in printed.split("The model reads")[1:])
    assert first == second
    assert "Person_1" in first
    assert "catrag  Cannot tell" in printed
    assert "probes: 32 items" in printed
