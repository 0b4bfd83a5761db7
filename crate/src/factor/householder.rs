//! Householder reflectors `I − τ·v·vᵀ`. As in LAPACK, `v[0] = 1` is implicit and the rest of `v` is stored
//! below the diagonal.

use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm, level1, matmul};
use crate::matrix::{
    AsMatRef, MatMut, MatRef, Matrix, Reborrow, ReborrowMut, block_ranges, column, column_mut,
};
use crate::matrix::{to_matrix, zeros};

/// Generates the reflector that maps `x` to `β·e₁` (DLARFG). Overwrites `x` with `β` and the rest of `v`, and
/// returns τ. The matrix that contains `x` must be scaled to a norm near 1.
pub fn generate_reflector(x: &mut [f64]) -> f64 {
    /// A sum of squares far below the rounding error, and far enough above underflow to be accurate.
    const NEGLIGIBLE: f64 = 1e-270;
    let (head, tail) = x.split_first_mut().expect("a reflector has an entry");
    let tail_squares = level1::dot(tail, tail);
    if tail_squares < NEGLIGIBLE {
        tail.fill(0.0);
        return 0.0;
    }
    let beta = -(*head * *head + tail_squares).sqrt().copysign(*head);
    level1::scale(tail, 1.0 / (*head - beta));
    let tau = (beta - *head) / beta;
    *head = beta;
    tau
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Inverse,
}

/// Multiplies `target` by `Q = H₁·H₂·…` or by its inverse, in compact WY blocks (DORMQR).
pub fn apply_reflectors(
    reflectors: MatRef<'_, f64>,
    taus: &[f64],
    direction: Direction,
    mut target: MatMut<'_, f64>,
) {
    let block_size = if target.ncols() < 400 { 32 } else { 64 };
    let mut reflector_blocks: Vec<_> = block_ranges(0..taus.len(), block_size).collect();
    if direction == Direction::Forward {
        reflector_blocks.reverse();
    }
    // In the forward direction a column is unchanged until the reflectors reach its last nonzero row. The
    // leading eigenvectors of a decaying spectrum have many trailing zeros.
    let mut nonzero_lengths = vec![usize::MAX; target.ncols()];
    if direction == Direction::Forward {
        let end =
            |j: usize| column(target.rb(), j).iter().rposition(|entry| *entry != 0.0).map_or(0, |i| i + 1);
        nonzero_lengths.iter_mut().enumerate().for_each(|(j, out)| *out = end(j));
    }
    for block in reflector_blocks {
        let Some(first_col) = nonzero_lengths.iter().position(|end| *end > block.start) else { continue };
        let rows = reflectors.nrows() - block.start;
        let mut vectors = to_matrix(reflectors.submatrix(block.start, block.start, rows, block.len()));
        vectors.fill_upper_triangle(0.0, 1);
        vectors.fill_diagonal(1.0);
        let t_factor = form_block_reflector(&vectors, &taus[block.clone()]);
        let t_factor = if direction == Direction::Forward {
            t_factor.as_mat_ref()
        } else {
            t_factor.as_mat_ref().transpose()
        };
        let target = target.rb_mut().get_mut(block.start.., first_col..);
        let coefficients = matmul(t_factor, &matmul(vectors.as_mat_ref().transpose(), target.rb()));
        gemm(target, GemmScalars::SUBTRACT, &vectors, &coefficients);
    }
}

/// Returns the upper triangular `T` for which the product of the reflectors is `I − V·T·Vᵀ` (DLARFT).
fn form_block_reflector(vectors: &Matrix, taus: &[f64]) -> Matrix {
    let inner_products = matmul(vectors.as_mat_ref().transpose(), vectors);
    let mut t_factor = zeros(taus.len(), taus.len());
    for (j, &tau) in taus.iter().enumerate() {
        let (previous, rest) = t_factor.as_mat_mut().split_at_col_mut(j);
        let next = column_mut(rest, 0);
        for i in 0..j {
            level1::axpy(&mut next[..=i], -tau * inner_products[(i, j)], column(previous.rb(), i));
        }
        next[j] = tau;
    }
    t_factor
}
