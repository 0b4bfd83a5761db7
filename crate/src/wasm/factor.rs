//! The exports for dense factorizations. `ts/core/linalg.ts` documents each under the same name.

use super::records::{ArrayRecord, MatrixRecord};
use crate::error::Result;
use crate::factor::{self, Svd};
use crate::matrix::{Operand, to_matrix};
use crate::parallel::progress::{self, Phase};

#[repr(C)]
pub struct EighArguments {
    matrix: MatrixRecord,
    values: ArrayRecord,
    vectors: MatrixRecord,
}

pub fn eigh(EighArguments { matrix, values, vectors }: EighArguments) -> Result<()> {
    progress::begin_phase(Phase::Decompose, factor::estimate_eigh_flops(matrix.rows, vectors.rows), 1.0);
    let eigen = factor::eigh(to_matrix(matrix.transposed()), vectors.rows)?;
    values.as_mut_slice().copy_from_slice(&eigen.values);
    vectors.entries().as_mut_slice().copy_from_slice(eigen.vectors.as_slice());
    Ok(())
}

#[repr(C)]
pub struct SvdArguments {
    matrix: MatrixRecord,
    u: MatrixRecord,
    singular_values: ArrayRecord,
    vt: MatrixRecord,
}

pub fn svd(SvdArguments { matrix, u, singular_values, vt }: SvdArguments) -> Result<()> {
    progress::begin_phase(Phase::Decompose, 8.0 * (matrix.rows * matrix.cols) as f64 * vt.rows as f64, 1.0);
    let is_tall = matrix.rows > matrix.cols;
    let tall = if is_tall { matrix.transposed().transpose() } else { matrix.transposed() };
    let Svd { mut left, values, mut right } = factor::svd(to_matrix(tall))?;
    if !is_tall {
        std::mem::swap(&mut left, &mut right);
    }
    Operand::from(&left).transpose().copy_into(u.transposed_mut());
    singular_values.as_mut_slice().copy_from_slice(&values);
    vt.entries().as_mut_slice().copy_from_slice(right.as_slice());
    Ok(())
}

#[repr(C)]
pub struct OrthonormalizeArguments {
    matrix: MatrixRecord,
    seed: u32,
}

pub fn orthonormalize(OrthonormalizeArguments { matrix, seed }: OrthonormalizeArguments) -> Result<()> {
    factor::orthonormalize(matrix.transposed_mut(), 0, &mut fastrand::Rng::with_seed(seed.into()))
}
