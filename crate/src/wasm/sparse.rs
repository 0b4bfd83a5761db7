//! The exports for CSR data. `ts/core/linalg.ts` documents the methods that call them.

use super::records::{ArrayRecord, MatrixRecord, Optional, SolverRecord, StandardizationRecord};
use crate::error::Result;
use crate::iterative::Operator;
use crate::parallel::progress::{self, Phase};
use crate::pca::sparse::{CsrMatrix, Solution, StandardizedCsr, solve};

#[repr(C)]
pub struct CsrRecord {
    values: ArrayRecord,
    /// An array of `u32`, as is `indptr`.
    indices: ArrayRecord,
    indptr: ArrayRecord,
    weights: Optional<ArrayRecord>,
    standardization: StandardizationRecord,
}

impl CsrRecord {
    fn standardize<'a>(self) -> StandardizedCsr<'a> {
        let csr = CsrMatrix {
            values: self.values.as_slice(),
            indices: self.indices.as_slice(),
            indptr: self.indptr.as_slice(),
            weights: self.weights.into_option().map_or_default(ArrayRecord::as_slice),
        };
        StandardizedCsr::new(csr, self.standardization.as_standardization())
    }
}

/// The arguments of a product of the data with `operand`: coefficients or components.
#[repr(C)]
pub struct SparseProductArguments {
    data: CsrRecord,
    operand: MatrixRecord,
    out: MatrixRecord,
}

pub fn project_sparse(SparseProductArguments { data, operand, out }: SparseProductArguments) -> Result<()> {
    let data = data.standardize();
    progress::begin_phase(Phase::Project, data.flops_per_vector() * operand.rows as f64, 1.0);
    data.project(operand.transposed(), out.transposed_mut())
}

pub fn multiply_transposed_sparse(arguments: SparseProductArguments) -> Result<()> {
    let SparseProductArguments { data, operand, out } = arguments;
    data.standardize().multiply_transposed(operand.transposed(), out.transposed_mut())
}

#[repr(C)]
pub struct SparseDecomposeArguments {
    data: CsrRecord,
    options: SolverRecord,
    max_flops: f64,
    singular_values: ArrayRecord,
    components: MatrixRecord,
}

#[repr(u32)]
pub enum Convergence {
    /// Neither output was written.
    Stalled,
    /// Only `components` was written.
    Unverified,
    Converged,
}

pub fn decompose_sparse(arguments: SparseDecomposeArguments) -> Result<Convergence> {
    let SparseDecomposeArguments { data, options, max_flops, singular_values, components } = arguments;
    let options = options.to_eigensolver_options(components.rows);
    let components = components.entries().as_mut_slice();
    Ok(match solve(&data.standardize(), options, max_flops)? {
        Solution::Stalled => Convergence::Stalled,
        Solution::Unverified(vectors) => {
            components.copy_from_slice(vectors.as_slice());
            Convergence::Unverified
        }
        Solution::Converged(eigen) => {
            components.copy_from_slice(eigen.vectors.as_slice());
            let outputs = singular_values.as_mut_slice().iter_mut();
            outputs.zip(eigen.values).for_each(|(out, value)| *out = value.sqrt());
            Convergence::Converged
        }
    })
}
