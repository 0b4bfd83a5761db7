"""The Python peers of the analysis suite."""

import numpy as np
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler

MISSING_FRACTION = 0.002


def insert_missing_values(matrix, fraction):
    """Replace `fraction` of the elements by NaN, at the same indices as adapters/analysis.js."""
    indices = np.arange(matrix.size, dtype=float).reshape(matrix.shape)
    return np.where((indices**2 * 0.6180339887) % 1 < fraction, np.nan, matrix)


def compute_reconstruction_error(model, matrix, scores):
    """Return the squared norm of each row's residual."""
    residual = model.inverse_transform(scores)
    residual -= matrix
    return np.einsum("ij,ij->i", residual, residual)


def create_analysis_call(matrix, function_name, n_components, replicates):
    """Return the equivalent of the function `function_name` of adapters/analysis.js."""
    row_count = len(matrix)
    model = PCA(n_components).fit(matrix)
    half_model = PCA(n_components).fit(matrix[: row_count // 2])
    incomplete = insert_missing_values(matrix, MISSING_FRACTION)
    rng = np.random.default_rng(0)

    def compute_t2_and_q():
        scores = model.transform(matrix)
        q = compute_reconstruction_error(model, matrix, scores)
        return (scores**2 / model.explained_variance_).sum(axis=1), q

    def bootstrap_components():
        fits = [
            PCA(n_components).fit(matrix[rng.integers(row_count, size=row_count)]) for _ in range(replicates)
        ]
        return np.quantile([fit.components_ for fit in fits], [0.025, 0.975], axis=0)

    grid_search = GridSearchCV(
        PCA(),
        {"n_components": range(1, n_components + 1)},
        scoring=lambda fit, test: fit.transform(test)[0, 0],
        cv=KFold(5, shuffle=True, random_state=0),
        refit=False,
    )
    calls = {
        "mle": lambda: PCA("mle").fit(matrix),
        "selectComponents": lambda: grid_search.fit(matrix),
        "diagnose": compute_t2_and_q,
        "logLikelihood": lambda: model.score_samples(matrix),
        "covariance": model.get_covariance,
        "precision": model.get_precision,
        "fitDropMissing": lambda: PCA(n_components).fit(incomplete[~np.isnan(incomplete).any(axis=1)]),
        "fitRobustScale": lambda: make_pipeline(RobustScaler(), PCA(n_components)).fit(matrix),
        "bootstrap": bootstrap_components,
        "principalAngles": lambda: subspace_angles(model.components_.T, half_model.components_.T),
    }
    return calls[function_name]
