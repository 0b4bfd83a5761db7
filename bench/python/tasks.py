"""The scikit-learn or NumPy implementation of each task."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import PCA, IncrementalPCA, KernelPCA
from sklearn.kernel_approximation import Nystroem

from analysis import compute_reconstruction_error, create_analysis_call


class Task(NamedTuple):
    """`run` is the timed call. `get_values` extracts from its result what the accuracy check compares."""

    run: Callable[[], object]
    get_values: Callable[..., Iterable[float]] = lambda _: ()
    get_solver: Callable[[], str | None] = lambda: None


def create_pca_task(matrix, n_components=None, sklearn_solver="auto"):
    model = PCA(n_components, svd_solver=sklearn_solver, random_state=0)
    return Task(
        lambda: model.fit_transform(matrix),
        lambda _: model.explained_variance_,
        lambda: model._fit_svd_solver,
    )


def create_stream_task(matrix, n_components, batch_row_count):
    def fit_batches():
        model = IncrementalPCA(n_components)
        for start in range(0, len(matrix), batch_row_count):
            model.partial_fit(matrix[start : start + batch_row_count])
        return model

    return Task(fit_batches, lambda model: model.explained_variance_)


def create_sparse_task(packed, n_components, sparse_column_count):
    indices, values = np.hsplit(packed, 2)
    indptr = np.arange(len(packed) + 1, dtype=np.int32) * values.shape[1]
    shape = (len(packed), sparse_column_count)
    matrix = csr_array((values.ravel(), indices.astype(np.int32).ravel(), indptr), shape)
    return create_pca_task(matrix, n_components)


def create_kernel_task(matrix, kernel, gamma, n_components=None, sklearn_solver="auto"):
    model = KernelPCA(n_components, kernel=kernel, gamma=gamma, eigen_solver=sklearn_solver, random_state=0)
    return Task(lambda: model.fit_transform(matrix), lambda _: model.eigenvalues_, lambda: sklearn_solver)


def create_nystroem_task(matrix, kernel, gamma, n_components, landmarks):
    feature_map = Nystroem(kernel, gamma=gamma, n_components=landmarks, random_state=0)
    model = PCA(n_components, random_state=0)
    return Task(
        lambda: model.fit_transform(feature_map.fit_transform(matrix)),
        lambda _: model.singular_values_**2,
        lambda: model._fit_svd_solver,
    )


def create_apply_task(matrix, method, row_count, training_row_count, n_components):
    model = PCA(n_components, svd_solver="full").fit(matrix[:training_row_count])
    batch = matrix[:row_count]
    scores = model.transform(batch)
    calls = {
        "transform": lambda: model.transform(batch),
        "inverseTransform": lambda: model.inverse_transform(scores),
        "reconstructionError": lambda: compute_reconstruction_error(model, batch, model.transform(batch)),
    }
    return Task(calls[method], lambda result: [np.vdot(result, result)])


def create_svd_task(matrix):
    return Task(lambda: np.linalg.svd(matrix, full_matrices=False), lambda result: result.S)


def create_eigh_task(matrix):
    return Task(lambda: np.linalg.eigh(matrix), lambda result: result.eigenvalues[::-1])


def create_analysis_task(matrix, **options):
    return Task(create_analysis_call(matrix, **options))


TASK_FACTORIES = {
    "pca": create_pca_task,
    "stream": create_stream_task,
    "sparse": create_sparse_task,
    "kernel": create_kernel_task,
    "nystroem": create_nystroem_task,
    "apply": create_apply_task,
    "svd": create_svd_task,
    "eigh": create_eigh_task,
    "analysis": create_analysis_task,
}
