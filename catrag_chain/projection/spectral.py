"""The paper's generalised eigenproblem (Eq. 7), solved in the subspace that the anchors span."""

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

# Each contrast's scatter and the task scatter have trace 1, so the embeddings' units do not matter.
# A ridge this large turns the removed directions away from the task anchors, which spares perplexity.
DEMOGRAPHIC_RIDGE = 1.0
TASK_RIDGE = 0.1

_TIE = 1e-6


def removed_directions(demographic: Matrix, task: Matrix, *, rank: int) -> Matrix:
    """The orthonormal complement of the `width - rank` eigenvectors with the largest eigenvalues.

    The problem is `(S_O + tI) u = g (S_D + eI) u`. The paper has no `t`, which leaves every direction
    that no task anchor touches tied at g = 0 with the demographic ones. With it, directions that no
    anchor touches rank above them, and are kept.

    Args:
        demographic: (m, width) factor of `S_D = demographic.T @ demographic`.
        task: (n, width) factor of `S_O`.
        rank: How many directions to remove.

    Returns:
        (width, rank), most demographic first. The leading columns are the answer for a lower rank.
    """
    span, coordinates = scipy.linalg.qr(np.vstack([demographic, task]).T, mode="economic")
    d, o = coordinates[:, : len(demographic)], coordinates[:, len(demographic) :]
    e, t = DEMOGRAPHIC_RIDGE, TASK_RIDGE
    identity = np.eye(span.shape[1])
    right = d @ d.T + e * identity
    # Solved for 1 / g, so that the eigenvalues that matter are the large, accurately computed ones.
    inverses, vectors = scipy.linalg.eigh(right, o @ o.T + t * identity)
    # Eigenvectors are orthogonal under `right`, so its image of one is orthogonal to all the others.
    normals = (right @ vectors)[:, ::-1]
    leading = int(np.sum(inverses > (1 + _TIE) * e / t))
    if rank <= leading:
        return _orthonormal(span @ normals[:, :rank])
    untouched = scipy.linalg.null_space(span.T)
    ordered = np.hstack([span @ normals[:, :leading], untouched, span @ normals[:, leading:]])
    return _orthonormal(ordered[:, :rank])


def dense_removed_directions(demographic: Matrix, task: Matrix, *, rank: int) -> Matrix:
    """The same subspace from the full (width, width) matrices: the reference for tests."""
    e, t = DEMOGRAPHIC_RIDGE, TASK_RIDGE
    identity = np.eye(demographic.shape[1])
    right = demographic.T @ demographic + e * identity
    _, vectors = scipy.linalg.eigh(right, task.T @ task + t * identity)
    return _orthonormal(right @ vectors[:, ::-1][:, :rank])


def _orthonormal(directions: Matrix) -> Matrix:
    basis, _ = np.linalg.qr(directions)
    # A column's sign is arbitrary, and is fixed so that equal fits have equal fingerprints.
    return basis * np.sign(basis[np.abs(basis).argmax(axis=0), range(basis.shape[1])])
