//! Matrices, views and scratch memory.

mod convert;
mod operand;
mod partition;
mod scaling;
mod scratch;

pub use convert::{Destination, STREAM_COUNT, Standardization, group_column_streams};
pub use faer::reborrow::{Reborrow, ReborrowMut};
pub use faer::{MatMut, MatRef};
pub use operand::Operand;
pub use partition::{block_ranges, partition_range};
pub use scaling::{get_power_of_two_scale, max_abs, scale_to_unit};
pub use scratch::Scratch;

/// An owned, column-major matrix.
pub type Matrix = nalgebra::DMatrix<f64>;

/// Borrows a matrix as the strided view that GEMM and faer's factorizations take.
pub trait AsMatRef {
    fn as_mat_ref(&self) -> MatRef<'_, f64>;
    fn as_mat_mut(&mut self) -> MatMut<'_, f64>;
}

impl AsMatRef for Matrix {
    fn as_mat_ref(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(self.as_slice(), self.nrows(), self.ncols())
    }

    fn as_mat_mut(&mut self) -> MatMut<'_, f64> {
        let (rows, cols) = self.shape();
        MatMut::from_column_major_slice_mut(self.as_mut_slice(), rows, cols)
    }
}

pub fn zeros(rows: usize, cols: usize) -> Matrix {
    Matrix::from_vec(rows, cols, vec![0.0; rows * cols])
}

pub fn identity(rows: usize, cols: usize) -> Matrix {
    let mut matrix = zeros(rows, cols);
    matrix.fill_diagonal(1.0);
    matrix
}

pub fn to_matrix<'a>(source: impl Into<Operand<'a>>) -> Matrix {
    let source = source.into();
    let mut matrix = zeros(source.rows(), source.cols());
    source.copy_into(matrix.as_mat_mut());
    matrix
}

/// Borrows a column of a matrix whose columns are contiguous.
pub fn column<'a>(matrix: MatRef<'a, f64>, index: usize) -> &'a [f64] {
    assert!(index < matrix.ncols() && (matrix.row_stride() == 1 || matrix.nrows() <= 1));
    // SAFETY: the column exists and its entries are adjacent.
    unsafe { std::slice::from_raw_parts(matrix.ptr_at(0, index), matrix.nrows()) }
}

/// Borrows all entries of a column-major matrix that has no padding between its columns.
pub fn as_contiguous_slice<'a>(matrix: MatRef<'a, f64>) -> &'a [f64] {
    assert!(matrix.row_stride() == 1 && matrix.col_stride() == matrix.nrows() as isize);
    // SAFETY: the asserted strides make the entries one contiguous range.
    unsafe { std::slice::from_raw_parts(matrix.as_ptr(), matrix.nrows() * matrix.ncols()) }
}

pub fn column_mut<'a>(matrix: MatMut<'a, f64>, index: usize) -> &'a mut [f64] {
    assert!(index < matrix.ncols() && (matrix.row_stride() == 1 || matrix.nrows() <= 1));
    let rows = matrix.nrows();
    // SAFETY: the column exists, its entries are adjacent, and `matrix` was the only borrow of them.
    unsafe { std::slice::from_raw_parts_mut(matrix.ptr_at_mut(0, index), rows) }
}

/// Returns a stride of at least `length` that is an odd number of cache lines, which avoids cache set
/// conflicts.
pub fn padded_stride<T>(length: usize) -> usize {
    let cache_line_length = 64 / size_of::<T>();
    (length.div_ceil(cache_line_length) | 1) * cache_line_length
}

/// Fills `values` with numbers uniform on [−1, 1).
pub fn fill_random(values: &mut [f64], rng: &mut fastrand::Rng) {
    values.fill_with(|| rng.i32(..) as f64 / 2147483648.0);
}
