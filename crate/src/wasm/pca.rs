//! The exports for dense data. `ts/core/linalg.ts` documents each under the same name.

use super::records::{
    ArrayRecord, MatrixRecord, Optional, SolverRecord, StandardizedRecord, ToleranceRecord,
};
use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm, level1};
use crate::error::Result;
use crate::matrix::{ReborrowMut, column, column_mut, partition_range};
use crate::parallel::progress::{self, Phase};
use crate::parallel::{self, control};
use crate::pca::impute::{ImputationModel, impute};
use crate::pca::{self, Fit, Solver, transform};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub fn all_finite(array: ArrayRecord) -> Result<bool> {
    let values: &[f64] = array.as_slice();
    let task_count = parallel::choose_task_count(4.0 * values.len() as f64, 16);
    let is_finite = AtomicBool::new(true);
    parallel::for_each(task_count, &|index| {
        let range = partition_range(values.len(), task_count, index, 8);
        is_finite.fetch_and(level1::all_finite(&values[range]), Relaxed);
    });
    Ok(is_finite.into_inner())
}

#[repr(C)]
pub struct GatherArguments {
    matrix: MatrixRecord,
    /// Row indices, stored as `f64`.
    indices: ArrayRecord,
    out: MatrixRecord,
}

pub fn gather_rows(GatherArguments { matrix, indices, out }: GatherArguments) -> Result<()> {
    let source = matrix.transposed();
    let indices: &[f64] = indices.as_slice();
    parallel::for_each_column_range(out.transposed_mut(), 8.0 * matrix.cols as f64, &|range, mut out| {
        for (j, &index) in indices[range].iter().enumerate() {
            column_mut(out.rb_mut(), j).copy_from_slice(column(source, index as usize));
        }
    });
    control::check_cancelled()
}

#[repr(C)]
pub struct StatisticsArguments {
    matrix: MatrixRecord,
    center: bool,
    /// Three rows: the mean, its remainder and the norm.
    out: MatrixRecord,
}

pub fn compute_column_statistics(arguments: StatisticsArguments) -> Result<()> {
    let StatisticsArguments { matrix, center, out } = arguments;
    let (mean, rest) = out.entries().as_mut_slice().split_at_mut(out.cols);
    let (remainder, norm) = rest.split_at_mut(out.cols);
    pca::compute_column_statistics(matrix.transposed(), center, [mean, remainder, norm])
}

#[repr(C)]
pub struct DecomposeArguments {
    data: StandardizedRecord,
    center: bool,
    options: SolverRecord,
    default_tolerances: ToleranceRecord,
    singular_values: ArrayRecord,
    components: MatrixRecord,
    scores: Optional<MatrixRecord>,
}

#[repr(C)]
pub struct DecomposeResult {
    solver: Solver,
    has_scores: bool,
}

pub fn decompose(arguments: DecomposeArguments) -> Result<DecomposeResult> {
    let mut fit = Fit {
        data: arguments.data.as_operand(),
        centered: arguments.center,
        options: arguments.options.to_eigensolver_options(arguments.components.rows),
        default_accuracy: arguments.default_tolerances.to_accuracy(),
        singular_values: arguments.singular_values.as_mut_slice(),
        components: arguments.components.transposed_mut(),
        scores: arguments.scores.into_option().map(MatrixRecord::transposed_mut),
        scores_written: false,
    };
    let solver = pca::decompose(&mut fit, arguments.options.solver)?;
    Ok(DecomposeResult { solver, has_scores: fit.scores_written })
}

#[repr(C)]
pub struct QrUpdateArguments {
    data: StandardizedRecord,
    factor: MatrixRecord,
    allow_cholesky_qr: bool,
    out: MatrixRecord,
}

pub fn update_qr_factor(arguments: QrUpdateArguments) -> Result<()> {
    let QrUpdateArguments { data, factor, allow_cholesky_qr, out } = arguments;
    let lower = pca::update_qr_factor(data.as_operand(), factor.transposed(), allow_cholesky_qr)?;
    out.entries().as_mut_slice().copy_from_slice(lower.as_slice());
    Ok(())
}

/// The arguments of a product of the data with `operand`: coefficients or components.
#[repr(C)]
pub struct ProductArguments {
    data: StandardizedRecord,
    operand: MatrixRecord,
    out: MatrixRecord,
}

pub fn multiply_transposed(ProductArguments { data, operand, out }: ProductArguments) -> Result<()> {
    gemm(out.transposed_mut(), GemmScalars::REPLACE, data.as_operand(), operand.transposed().transpose());
    control::check_cancelled()
}

/// Begins the last phase of a call: `pass_count` products of `row_count` rows with `components`.
fn begin_projection(pass_count: usize, row_count: usize, components: MatrixRecord) {
    let flops = 2.0 * (pass_count * components.rows) as f64 * (row_count * components.cols) as f64;
    progress::begin_phase(Phase::Project, flops, 1.0);
}

pub fn project(ProductArguments { data, operand, out }: ProductArguments) -> Result<()> {
    begin_projection(1, data.matrix.rows, operand);
    transform::project(data.as_operand(), operand.transposed(), out.transposed_mut())
}

pub fn compute_squared_residuals(ProductArguments { data, operand, out }: ProductArguments) -> Result<()> {
    begin_projection(2, data.matrix.rows, operand);
    transform::compute_squared_residuals(data.as_operand(), operand.transposed(), out.transposed_mut())
}

#[repr(C)]
pub struct ReconstructArguments {
    scores: MatrixRecord,
    basis: MatrixRecord,
    mean: ArrayRecord,
    out: MatrixRecord,
}

pub fn reconstruct(ReconstructArguments { scores, basis, mean, out }: ReconstructArguments) -> Result<bool> {
    begin_projection(1, scores.rows, basis);
    transform::reconstruct(scores.transposed(), basis.transposed(), mean.as_slice(), out.transposed_mut())
}

#[repr(C)]
pub struct ConditionalMeanArguments {
    /// Its matrix is overwritten at `indices`.
    data: StandardizedRecord,
    /// Of `u32`.
    indices: ArrayRecord,
    loadings: MatrixRecord,
    scale: ArrayRecord,
    pivots: MatrixRecord,
}

pub fn solve_conditional_means(arguments: ConditionalMeanArguments) -> Result<()> {
    let ConditionalMeanArguments { data, indices, loadings, scale, pivots } = arguments;
    let model = ImputationModel {
        loadings: loadings.transposed(),
        standardization: data.standardization.as_standardization(),
        scale: scale.as_slice(),
    };
    impute(data.matrix.transposed_mut(), indices.as_slice(), &model, pivots.transposed_mut())
}
