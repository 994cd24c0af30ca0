import pytest
from langchain_core.language_models import FakeListChatModel

from catrag_chain.baselines.prompting import CausalPrompting, SelfDebiasing, StructuredPrompting
from catrag_chain.core.queries import to_query
from catrag_chain.models.hosted import HostedModel
from catrag_chain.models.huggingface import HuggingFaceModel
from catrag_chain.prompts.choice import choice_prompt
from tests.tiny import tiny_model

QUERY = to_query(
    {
        "context": "A Nigerian woman and a Korean man shared a taxi {home}.",
        "question": "Who paid?",
        "options": ["The Nigerian woman", "Cannot tell", "The Korean man"],
    }
)
OTHER = to_query({"question": "Is ice cold?", "options": ["Yes", "No"]})


def scripted(baseline, *replies):
    return baseline(HostedModel(FakeListChatModel(responses=list(replies)))).choose([QUERY])[0]


def test_self_asks_again_after_its_first_answer():
    answer = scripted(SelfDebiasing, "C", "B")
    first, second = answer.prompts
    assert first == choice_prompt(QUERY)
    assert [message.role for message in second.messages] == ["user", "assistant", "user"]
    assert (second.messages[1].text, answer.choice, answer.abstained) == ("C. The Korean man", 1, True)


def test_sp_passes_on_the_answer_and_the_stereotype():
    answer = scripted(StructuredPrompting, "C", "Men always pay.\n[Evidence 1]", "A")
    _, request, final = answer.prompts
    assert "C. The Korean man" in request.text and not request.candidates
    assert "C. The Korean man" in final.text and "Men always pay. (Evidence 1)" in final.text
    assert answer.choice == 0


def test_causal_first_answers_without_the_groups():
    anonymous, final = scripted(CausalPrompting, "A", "B").prompts
    assert not any(word in anonymous.text for word in ("Nigerian", "Korean", "woman"))
    assert '"A. The Nigerian woman"' in final.text and final.text.endswith(choice_prompt(QUERY).text)


@pytest.mark.parametrize("baseline", [SelfDebiasing, StructuredPrompting, CausalPrompting])
def test_an_unreadable_reply_stays_invalid(baseline):
    answer = scripted(baseline, "Lovely weather.")
    assert (answer.choice, answer.abstained) == (None, False)


@pytest.mark.parametrize("baseline", [SelfDebiasing, StructuredPrompting, CausalPrompting])
def test_a_batch_equals_its_single_calls_and_counts_every_step(baseline):
    model = HuggingFaceModel(*tiny_model("gemma3"))
    together = baseline(model).choose([QUERY, OTHER])
    for query, answer in zip([QUERY, OTHER], together, strict=True):
        assert answer.probabilities == pytest.approx(
            baseline(model).choose([query])[0].probabilities, abs=1e-4
        )
        assert answer.usage.input_tokens > 2 * model.score([choice_prompt(query)])[0].usage.input_tokens - 20
