//! Principal components of standardized data, which is `features × observations` with a norm near 1.

mod covariance;
mod covariance_f32;
mod direct;
pub mod impute;
mod mixed_precision;
mod qr_update;
mod refine_small_values;
mod solver_selection;
pub mod sparse;
mod statistics;
pub mod transform;

use crate::iterative::{Accuracy, EigensolverOptions};
use crate::matrix::{MatMut, Operand};
pub use qr_update::update_qr_factor;
pub use solver_selection::{Solver, decompose};
pub use statistics::compute_column_statistics;

/// The inputs and output buffers of one fit.
pub struct Fit<'a> {
    pub data: Operand<'a>,
    pub centered: bool,
    pub options: EigensolverOptions,
    /// The accuracy at the default `tol`, for which the contract is stated.
    pub default_accuracy: Accuracy,
    pub singular_values: &'a mut [f64],
    /// `features × count`
    pub components: MatMut<'a, f64>,
    /// `count × observations`. Only a solver that obtains the scores as a by-product writes them.
    pub scores: Option<MatMut<'a, f64>>,
    pub scores_written: bool,
}

impl<'a> Fit<'a> {
    fn is_wide(&self) -> bool {
        self.data.rows() > self.data.cols()
    }

    /// Returns the data or its transpose, whichever has no more rows than columns.
    fn as_wide_operand(&self) -> Operand<'a> {
        if self.is_wide() { self.data.transpose() } else { self.data }
    }

    fn set_from_eigenvalues(&mut self, eigenvalues: &[f64]) {
        self.singular_values
            .iter_mut()
            .zip(eigenvalues)
            .for_each(|(out, value)| *out = value.max(0.0).sqrt());
    }

    /// Returns the smallest eigenvalue whose square root meets the contract despite an absolute error of
    /// `error`.
    fn get_min_reliable_value(&self, error: f64) -> f64 {
        error / (4.0 * self.options.accuracy.value)
    }
}

#[cfg(test)]
mod tests;
