//! Kernel values between the support points and any number of other points, computed in tiles.

use super::Support;
use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm_serial, level1};
use crate::error::Result;
use crate::matrix::{
    AsMatRef, MatMut, MatRef, Matrix, Operand, Reborrow, ReborrowMut, Scratch, block_ranges, column_mut,
    zeros,
};
use crate::parallel::{control, for_each_column_range, progress};
use std::ops::Range;

/// A tile of this shape stays in the L2 cache.
const SUPPORT_BLOCK: usize = 256;
const POINT_BLOCK: usize = 128;

/// A task that receives a range of support points, a block of points, and those points' columns of the
/// result.
type TileTask<'a> = dyn Fn(Range<usize>, Operand<'_>, MatMut<'_, f64>) + Sync + 'a;

/// Maps a point `x` to the vector of `k(sᵢ, x) − shift[i]` over the support points `sᵢ`.
#[derive(Clone, Copy)]
pub struct Expansion<'a> {
    pub support: &'a Support,
    /// The value to subtract for each support point, or empty for no shift.
    pub shift: &'a [f64],
}

impl Expansion<'_> {
    fn compute_tile(self, rows: Range<usize>, points: Operand<'_>, mut out: MatMut<'_, f64>) {
        self.support.evaluate(rows.clone(), points, out.rb_mut());
        if let Some(shift) = self.shift.get(rows) {
            (0..out.ncols()).for_each(|j| level1::axpy(column_mut(out.rb_mut(), j), -1.0, shift));
        }
        progress::add_flops(self.support.flops_per_entry() * (out.nrows() * out.ncols()) as f64);
    }

    fn for_each_tile(
        self,
        points: Operand<'_>,
        out: MatMut<'_, f64>,
        flops: f64,
        task: &TileTask<'_>,
    ) -> Result<()> {
        for_each_column_range(out, flops * self.support.count as f64, &|range, mut out| {
            for block in block_ranges(range.clone(), POINT_BLOCK) {
                for rows in block_ranges(0..self.support.count, SUPPORT_BLOCK)
                    .take_while(|_| control::check_cancelled().is_ok())
                {
                    task(
                        rows,
                        points.slice_cols(block.clone()),
                        out.rb_mut().subcols_mut(block.start - range.start, block.len()),
                    );
                }
            }
        });
        control::check_cancelled()
    }

    /// Writes each point's vector as a column of `out`.
    pub fn write_vectors(self, points: Operand<'_>, out: MatMut<'_, f64>) -> Result<()> {
        self.for_each_tile(points, out, self.support.flops_per_entry(), &|rows, points, out| {
            self.compute_tile(rows.clone(), points, out.subrows_mut(rows.start, rows.len()));
        })
    }

    /// Writes `coefficientsᵀ` times each point's vector, without storing the vectors.
    pub fn project(
        self,
        points: Operand<'_>,
        coefficients: MatRef<'_, f64>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        self.for_each_tile(
            points,
            out,
            self.support.flops_per_entry() + 2.0 * coefficients.ncols() as f64,
            &|rows, points, out| {
                let mut buffer = Scratch::new(rows.len() * points.cols());
                let mut tile = buffer.matrix(rows.len(), points.cols());
                self.compute_tile(rows.clone(), points, tile.rb_mut());
                let scalars = if rows.start == 0 { GemmScalars::REPLACE } else { GemmScalars::ADD };
                gemm_serial(
                    out,
                    scalars,
                    coefficients.subrows(rows.start, rows.len()).transpose(),
                    tile.rb(),
                );
            },
        )
    }
}

/// Computes the kernel matrix between `support` and `points`.
pub fn compute_kernel_matrix(support: &Support, points: Operand<'_>) -> Result<Matrix> {
    let mut matrix = zeros(support.count, points.cols());
    Expansion { support, shift: &[] }.write_vectors(points, matrix.as_mat_mut())?;
    Ok(matrix)
}
