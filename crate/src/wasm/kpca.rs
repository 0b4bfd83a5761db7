//! The exports for Kernel PCA. `ts/core/kernel-linalg.ts` documents each under the same name.

use super::records::{ArrayRecord, MatrixRecord, Optional, SolverRecord, StandardizedRecord};
use crate::error::Result;
use crate::kpca::{self, Expansion, Fit, Kernel, KernelMatrix, Support, exact, nystrom};
use crate::matrix::{MatMut, Operand, max_abs};
use crate::parallel::progress::{self, Phase};
use crate::pca::Solver;

#[repr(C)]
pub struct KernelDecomposeArguments {
    /// Without a kernel, `data` is the precomputed kernel matrix.
    kernel: Optional<Kernel>,
    data: StandardizedRecord,
    /// Without landmarks the fit is exact.
    landmarks: Optional<MatrixRecord>,
    options: SolverRecord,
    memory_limit: f64,
    values: ArrayRecord,
    vectors: MatrixRecord,
    means: ArrayRecord,
}

/// The fields of [`kpca::Spectrum`].
#[repr(C)]
pub struct KernelDecomposeResult {
    solver: Solver,
    trace: f64,
    noise: f64,
    min_value: f64,
    negative_sum: Optional<f64>,
}

pub fn decompose_kernel(arguments: KernelDecomposeArguments) -> Result<KernelDecomposeResult> {
    let KernelDecomposeArguments { kernel, data, landmarks, options, memory_limit, .. } = arguments;
    let mut fit = Fit {
        options: options.to_eigensolver_options(arguments.vectors.rows),
        values: arguments.values.as_mut_slice(),
        vectors: arguments.vectors.transposed_mut(),
        means: arguments.means.as_mut_slice(),
    };
    let points = data.as_operand();
    let spectrum = match (kernel, landmarks) {
        (Optional::None, _) => {
            let precomputed = data.matrix.transposed();
            let size = data.matrix.rows;
            let fill = &|rows, cols, out: MatMut<'_, f64>| {
                Operand::from(precomputed).slice_rows(rows).slice_cols(cols).copy_into(out)
            };
            let trace = (0..size).map(|i| precomputed[(i, i)]).sum();
            let max_entry = max_abs(data.matrix.entries().as_slice());
            let matrix = KernelMatrix { size, fill, flops_per_entry: 0.0 };
            exact::decompose(matrix, (trace, max_entry), options.solver, memory_limit, &mut fit)
        }
        (Optional::Some(kernel), Optional::Some(landmarks)) => {
            nystrom::decompose(kernel, points, data.standardization.apply_to(landmarks), &mut fit)
        }
        (Optional::Some(kernel), Optional::None) => {
            let trace_and_bound = kernel.compute_trace_and_bound(points);
            kpca::with_kernel_matrix(kernel, points, |matrix| {
                exact::decompose(matrix, trace_and_bound, options.solver, memory_limit, &mut fit)
            })
        }
    }?;
    Ok(KernelDecomposeResult {
        solver: spectrum.solver,
        trace: spectrum.trace,
        noise: spectrum.noise,
        min_value: spectrum.min_value,
        negative_sum: spectrum.negative_sum.map_or(Optional::None, Optional::Some),
    })
}

#[repr(C)]
pub struct KernelMatrixArguments {
    kernel: Kernel,
    data: StandardizedRecord,
    out: MatrixRecord,
}

pub fn compute_kernel_matrix(
    KernelMatrixArguments { kernel, data, out }: KernelMatrixArguments,
) -> Result<()> {
    let points = data.as_operand();
    Expansion { support: &Support::new(kernel, points), shift: &[] }
        .write_vectors(points, out.transposed_mut())
}

#[repr(C)]
pub struct ExpansionArguments {
    kernel: Kernel,
    data: StandardizedRecord,
    support: MatrixRecord,
    shift: Optional<ArrayRecord>,
    coefficients: MatrixRecord,
    out: MatrixRecord,
}

pub fn evaluate_expansion(arguments: ExpansionArguments) -> Result<()> {
    let ExpansionArguments { kernel, data, support, shift, coefficients, out } = arguments;
    let support = &Support::new(kernel, data.standardization.apply_to(support));
    let expansion = Expansion { support, shift: shift.into_option().map_or_default(ArrayRecord::as_slice) };
    let entry_count = data.matrix.rows as f64 * support.count as f64;
    let flops = entry_count * (support.flops_per_entry() + 2.5 * coefficients.rows as f64);
    progress::begin_phase(Phase::Project, flops, 0.9);
    expansion.project(data.as_operand(), coefficients.transposed(), out.transposed_mut())
}

#[repr(C)]
pub struct RidgeArguments {
    kernel: Kernel,
    data: MatrixRecord,
    landmarks: Optional<MatrixRecord>,
    targets: StandardizedRecord,
    alpha: f64,
    out: MatrixRecord,
}

pub fn solve_kernel_ridge(arguments: RidgeArguments) -> Result<()> {
    let RidgeArguments { kernel, data, landmarks, targets, alpha, out } = arguments;
    let points = data.transposed().into();
    let landmarks = landmarks.into_option().map(|landmarks| landmarks.transposed().into());
    kpca::solve_kernel_ridge(kernel, points, landmarks, targets.as_operand(), alpha, out.transposed_mut())
}
