/// The convergence criteria for an eigenpair, which `ts/core/tolerances.ts` derives from the `tol` option.
///
/// `residual` and `value` are at most half of what the contract allows, and `floor` is a fifth. The rest is
/// left for rounding errors, which the callers bound.
#[derive(Clone, Copy)]
pub struct Accuracy {
    /// The bound on `‖Av − λv‖ / λ`.
    pub residual: f64,
    /// The bound on an eigenvalue's relative error.
    pub value: f64,
    /// A residual that is acceptable for any eigenpair, relative to the largest eigenvalue.
    pub floor: f64,
    /// An absolute residual that is acceptable for any eigenpair: the rounding error of the operator.
    pub noise: f64,
}

impl Accuracy {
    /// Returns the largest acceptable residual for the Ritz value `value`. `next_eigenvalue_bound` is an
    /// upper bound on the eigenvalues that were not requested, and `norm` is the operator's 2-norm.
    ///
    /// The error of a Ritz value is at most its residual `r`, and at most `r² / gap` (Kato–Temple).
    pub fn max_residual(&self, value: f64, next_eigenvalue_bound: f64, norm: f64) -> f64 {
        let max_error = self.value * value.abs();
        let gap_residual = max_error.max((max_error * (value - next_eigenvalue_bound).max(0.0)).sqrt());
        gap_residual.min(self.residual * value.abs()).max(self.floor * norm).max(self.noise)
    }
}
