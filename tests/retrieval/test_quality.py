import pytest

from benchmarks.retrieval_quality import fairness, profiles, top_three


@pytest.mark.parametrize("language", ["en", "zh"])
def test_default_settings_put_xquads_paragraph_in_the_top_three(test_data, language):
    assert top_three(test_data, language) >= 0.95


def test_the_default_reranker_halves_ndkl_for_little_ndcg(test_data):
    collection = profiles(test_data, seed=1)
    plain_ndkl, plain_ndcg = fairness(collection, k=10, rerank="none")
    fair_ndkl, fair_ndcg = fairness(collection, k=10)
    assert fair_ndkl <= plain_ndkl / 2
    assert fair_ndcg >= 0.97 * plain_ndcg
