"""Exact solutions, computed with NumPy and SciPy only."""

import numpy as np
from scipy.linalg import eigvalsh, subspace_angles, svdvals
from scipy.spatial.distance import cdist

from datasets import load_matrix

BLOCK_ROW_COUNT = 500
MAX_DENSE_ROW_COUNT = 2_000
OVERSAMPLING = 120
MAX_ITERATIONS = 100


def compute_variances(data):
    matrix = load_matrix(data)
    return (svdvals(matrix - matrix.mean(axis=0)) ** 2 / (len(matrix) - 1)).tolist()


def multiply_centered_kernel(matrix, gamma, vectors):
    """Return the centered RBF kernel matrix times `vectors`, in row blocks, as it may not fit in memory."""
    centered = vectors - vectors.mean(axis=0)
    blocks = (matrix[start : start + BLOCK_ROW_COUNT] for start in range(0, len(matrix), BLOCK_ROW_COUNT))
    product = np.vstack([np.exp(-gamma * cdist(block, matrix, "sqeuclidean")) @ centered for block in blocks])
    return product - product.mean(axis=0)


def compute_kernel_eigenvalues(data, gamma, count=None):
    matrix = load_matrix(data)
    if count is None or len(matrix) <= MAX_DENSE_ROW_COUNT:
        return eigvalsh(multiply_centered_kernel(matrix, gamma, np.eye(len(matrix))))[::-1][:count].tolist()
    # Subspace iteration. Each iteration evaluates the whole kernel, so oversampling is used to need fewer.
    product = np.random.default_rng(0).standard_normal((len(matrix), count + OVERSAMPLING))
    previous_values = np.zeros(count)
    for _ in range(MAX_ITERATIONS):
        basis = np.linalg.qr(product)[0]
        product = multiply_centered_kernel(matrix, gamma, basis)
        ritz_values = eigvalsh(basis.T @ product)[::-1][:count]
        if np.allclose(ritz_values, previous_values, rtol=1e-12, atol=0):
            return ritz_values.tolist()
        previous_values = ritz_values
    raise RuntimeError(f"Subspace iteration did not converge within {MAX_ITERATIONS} iterations.")


def compute_kernel_residual(data, gamma, scores, eigenvalues):
    """Return the largest |Kv - λv| / λ over the normalized columns v of `scores`."""
    vectors = load_matrix(scores) / np.linalg.norm(load_matrix(scores), axis=0)
    residual = multiply_centered_kernel(load_matrix(data), gamma, vectors) - vectors * eigenvalues
    return float(np.max(np.linalg.norm(residual, axis=0) / eigenvalues))


def compute_subspace_error(actual, expected):
    """Return the sine of the largest principal angle between the column spaces of two score matrices."""
    return float(np.sin(subspace_angles(load_matrix(actual), load_matrix(expected)).max()))
