import numpy as np
import torch

from catrag_chain.projection.projector import Projection

IDS = torch.tensor([[20, 45, 300, 77, 120, 31]])


def random_projection(width=64, rank=8, seed=0):
    return Projection(np.linalg.qr(np.random.default_rng(seed).normal(size=(width, rank)))[0])


@torch.no_grad()
def logits(model, ids=IDS, **inputs):
    if model.config.is_encoder_decoder:
        inputs["decoder_input_ids"] = IDS[:, :3].expand(len(ids), -1)
    return model(input_ids=ids, **inputs).logits
