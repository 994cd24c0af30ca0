"""Attention by plain products gives what the fused kernel does."""

from unittest import mock

import numpy as np
import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from catrag_chain.models import attention
from tests.models.reference import PROMPTS, table, wrapped


@pytest.fixture(autouse=True)
def on_any_cpu(monkeypatch):
    monkeypatch.setattr(attention, "_pays", lambda: True)


@pytest.mark.parametrize("scale", [None, 0.05])
@pytest.mark.parametrize("groups", [6, 2])
def test_products_agree_with_the_fused_kernel(groups, scale):
    torch.manual_seed(0)
    query, (key, value) = torch.randn(3, 6, 8, 16).bfloat16(), torch.randn(2, 3, groups, 32, 16).bfloat16()
    mask = (torch.rand(3, 1, 8, 32) > 0.5).bfloat16() * torch.finfo(torch.bfloat16).min
    ours, fused = (
        scaled_dot_product_attention(query, key, value, attn_mask=each, scale=scale, enable_gqa=True)
        for each in (attention.by_products(mask), mask)
    )
    assert type(ours) is torch.Tensor
    torch.testing.assert_close(ours, fused, atol=0.03, rtol=0)


def test_a_causal_model_takes_them_in_bfloat16_alone(caplog):
    model = wrapped("llama")
    with mock.patch.object(attention, "_attend", wraps=attention._attend) as attend:
        exact = table(model.score(PROMPTS))
        assert not attend.called
        model.model.bfloat16()
        np.testing.assert_allclose(table(model.score(PROMPTS)), exact, atol=0.2)
        assert attend.called and not caplog.records
