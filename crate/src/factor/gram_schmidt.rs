//! Block Gram–Schmidt with reorthogonalization. It keeps the column order and always returns a full
//! orthonormal set.

use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm, level1, matmul};
use crate::error::{Error, Result};
use crate::matrix::{MatMut, MatRef, Reborrow, ReborrowMut, block_ranges, column, column_mut, fill_random};
use crate::parallel::control;
use fastrand::Rng;

/// Orthonormalizes each column from `first` on against all previous columns. Those before `first` must
/// already be orthonormal. A numerically dependent column is replaced by a random one.
pub fn orthonormalize(mut vectors: MatMut<'_, f64>, first: usize, rng: &mut Rng) -> Result<()> {
    const PANEL_COLS: usize = 16;
    const MAX_PASSES: usize = 12;
    for range in block_ranges(first..vectors.ncols(), PANEL_COLS) {
        let (basis, rest) = vectors.rb_mut().split_at_col_mut(range.start);
        let mut panel = rest.subcols_mut(0, range.len());
        // The rounding error can itself be in the span of the basis, as when a feature is constant. A column
        // whose norm collapses in a second pass held only such error, so later passes use a larger tolerance.
        let rank_tolerance = |pass: usize| if pass == 0 { f64::EPSILON } else { 1e-8 };
        let converged = (0..MAX_PASSES)
            .any(|pass| orthogonalize_panel(basis.rb(), panel.rb_mut(), rank_tolerance(pass), rng));
        control::check_cancelled()?;
        if !converged {
            return Err(Error::NoConvergence);
        }
    }
    Ok(())
}

/// Runs one pass, and returns whether every column kept over half of its norm. Otherwise cancellation has
/// magnified its rounding errors, and another pass is needed. A column that kept less than `rank_tolerance`
/// of its norm is replaced.
fn orthogonalize_panel(
    basis: MatRef<'_, f64>,
    mut panel: MatMut<'_, f64>,
    rank_tolerance: f64,
    rng: &mut Rng,
) -> bool {
    let initial_norms: Vec<f64> = (0..panel.ncols()).map(|j| level1::norm(column(panel.rb(), j))).collect();
    let coefficients = matmul(basis.transpose(), panel.rb());
    gemm(panel.rb_mut(), GemmScalars::SUBTRACT, basis, &coefficients);
    let mut converged = true;
    for (j, initial_norm) in initial_norms.into_iter().enumerate() {
        let (previous, rest) = panel.rb_mut().split_at_col_mut(j);
        let current = column_mut(rest, 0);
        for other in (0..j).map(|i| column(previous.rb(), i)) {
            level1::axpy(current, -level1::dot(current, other), other);
        }
        let mut final_norm = level1::norm(current);
        converged &= final_norm > 0.5 * initial_norm;
        if final_norm <= (rank_tolerance * initial_norm).max(1e-140) {
            fill_random(current, rng);
            final_norm = level1::norm(current);
            converged = false;
        }
        level1::scale(current, 1.0 / final_norm);
    }
    converged
}
