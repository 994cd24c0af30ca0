import numpy as np
import torch

from catrag_chain.projection.edits import LayerEdits
from catrag_chain.projection.projector import Projection

IDS = torch.tensor([[20, 45, 300, 77, 120, 31]])


def random_projection(width=64, rank=8, seed=0):
    return Projection(np.linalg.qr(np.random.default_rng(seed).normal(size=(width, rank)))[0])


def random_edits(owners=("gender", "race", "race"), width=64, layers=2):
    """An every-layer projection whose own basis would ruin a model, so that using it cannot go unseen."""
    random = np.random.default_rng(0)
    bases = [np.linalg.qr(random.normal(size=(width, len(owners))))[0].T for _ in range(layers)]
    layers = [(basis, basis, random.normal(size=len(owners)), np.zeros(len(owners)), 1e9) for basis in bases]
    edits = LayerEdits.stacked(0, owners, layers)
    return Projection(random_projection(width, width // 2).basis, layers=edits)


@torch.no_grad()
def logits(model, ids=IDS, **inputs):
    if model.config.is_encoder_decoder:
        inputs["decoder_input_ids"] = IDS[:, :3].expand(len(ids), -1)
    return model(input_ids=ids, **inputs).logits
