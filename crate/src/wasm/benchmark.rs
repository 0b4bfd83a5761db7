//! Exports that let the benchmark time GEMM, SYRK and the microkernel's peak rate in the binary that ships.

use super::records::MatrixRecord;
use crate::blas::microkernel::{GemmScalars, Multiplication, run_macrokernel};
use crate::blas::{self, Panels, Precision};
use crate::error::Result;
use crate::matrix::{AsMatRef, zeros};
use crate::parallel;

#[repr(C)]
pub struct GemmArguments {
    left: MatrixRecord,
    right: MatrixRecord,
    out: MatrixRecord,
}

/// Computes `out = left · right`.
pub fn gemm(GemmArguments { left, right, out }: GemmArguments) -> Result<()> {
    blas::gemm(out.transposed_mut(), GemmScalars::REPLACE, right.transposed(), left.transposed());
    Ok(())
}

#[repr(C)]
pub struct SyrkArguments {
    matrix: MatrixRecord,
    out: MatrixRecord,
}

/// Computes `out = matrixᵀ · matrix`.
pub fn syrk(SyrkArguments { matrix, out }: SyrkArguments) -> Result<()> {
    let gram = blas::compute_gram(matrix.transposed().into(), Precision::Double)?;
    out.entries().as_mut_slice().copy_from_slice(gram.as_slice());
    Ok(())
}

#[repr(C)]
pub struct MicrokernelArguments {
    thread_count: usize,
    repeat_count: usize,
}

/// Repeats the microkernel on operands in cache, on each thread, and returns the total flop count.
pub fn repeat_microkernel(
    MicrokernelArguments { thread_count, repeat_count }: MicrokernelArguments,
) -> Result<f64> {
    const ROWS: usize = 8;
    const DEPTH: usize = 256;
    const COLS: usize = 4;
    parallel::for_each(thread_count, &|_| {
        let left = Panels::<f64>::from_operand(&zeros(ROWS, DEPTH));
        let right = zeros(DEPTH, COLS);
        let mut out = zeros(ROWS, COLS);
        for _ in 0..repeat_count {
            run_macrokernel::<f64, Multiplication>(
                out.as_mat_mut(),
                GemmScalars::ADD,
                left.left(),
                right.as_mat_ref(),
            );
        }
    });
    Ok((2 * ROWS * DEPTH * COLS) as f64 * repeat_count as f64 * thread_count as f64)
}
