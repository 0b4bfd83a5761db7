use super::convert::{self, Destination, Standardization};
use super::{AsMatRef, MatMut, MatRef, Matrix, ReborrowMut, Scratch, column_mut};
use crate::simd::Element;
use faer::reborrow::IntoConst;
use std::ops::Range;

/// A read-only matrix that may be standardized as it is read, so that the data is never centered in place or
/// copied in full.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    /// The matrix, or its transpose if `is_row_major`, so that the columns of this view are contiguous.
    storage: MatRef<'a, f64>,
    is_row_major: bool,
    standardization: Option<Standardization<'a>>,
}

impl<'a> From<MatRef<'a, f64>> for Operand<'a> {
    fn from(view: MatRef<'a, f64>) -> Self {
        let is_row_major = view.row_stride() != 1 && view.col_stride() == 1;
        let storage = if is_row_major { view.transpose() } else { view };
        Self { storage, is_row_major, standardization: None }
    }
}

impl<'a> From<&'a Matrix> for Operand<'a> {
    fn from(matrix: &'a Matrix) -> Self {
        matrix.as_mat_ref().into()
    }
}

impl<'a> Operand<'a> {
    /// Wraps `data`, which has one observation in each of its contiguous columns.
    pub fn standardized(data: MatRef<'a, f64>, standardization: Standardization<'a>) -> Self {
        assert!(data.row_stride() == 1);
        Self { storage: data, is_row_major: false, standardization: Some(standardization) }
    }

    pub fn rows(&self) -> usize {
        if self.is_row_major { self.storage.ncols() } else { self.storage.nrows() }
    }

    pub fn cols(&self) -> usize {
        self.transpose().rows()
    }

    pub fn is_row_major(&self) -> bool {
        self.is_row_major
    }

    pub fn transpose(self) -> Self {
        Self { is_row_major: !self.is_row_major, ..self }
    }

    pub fn slice_rows(self, range: Range<usize>) -> Self {
        if self.is_row_major {
            return Self { storage: self.storage.subcols(range.start, range.len()), ..self };
        }
        Self {
            storage: self.storage.subrows(range.start, range.len()),
            standardization: self
                .standardization
                .map(|standardization| standardization.slice_features(range)),
            ..self
        }
    }

    pub fn slice_cols(self, range: Range<usize>) -> Self {
        self.transpose().slice_rows(range).transpose()
    }

    /// Returns the underlying view, if it needs neither standardization nor gathering.
    pub fn as_unconverted(self) -> Option<MatRef<'a, f64>> {
        let is_usable = self.standardization.is_none() && self.storage.row_stride() == 1;
        is_usable.then(|| if self.is_row_major { self.storage.transpose() } else { self.storage })
    }

    /// Returns a view with a unit stride: the underlying one if possible, and otherwise a copy in `buffer`.
    pub fn contiguous<'b>(self, buffer: &'b mut Scratch) -> MatRef<'b, f64>
    where
        'a: 'b,
    {
        self.as_unconverted().unwrap_or_else(|| self.copy_to_scratch(buffer))
    }

    /// Copies the matrix into `buffer`, in the same storage order.
    pub fn copy_to_scratch(self, buffer: &mut Scratch) -> MatRef<'_, f64> {
        let (length, count) = self.storage.shape();
        // The copy is faster with the major stride padded to a multiple of four.
        let padded = Some(length.next_multiple_of(4)).filter(|padded| padded * count <= buffer.len());
        let mut copy = buffer.matrix(padded.unwrap_or(length), count);
        Self { is_row_major: false, ..self }.write_to(Destination::columns(copy.rb_mut()));
        let copy = copy.into_const().subrows(0, length);
        if self.is_row_major { copy.transpose() } else { copy }
    }

    /// Copies into `out`, whose columns are contiguous.
    pub fn copy_into(self, out: MatMut<'_, f64>) {
        assert!(out.shape() == (self.rows(), self.cols()));
        self.write_to(Destination::columns(out));
    }

    #[inline(never)]
    pub fn write_to<T: Element>(self, destination: Destination<'_, T>) {
        let storage = self.storage;
        let (length, count) = self.storage.shape();
        if length == 0 || count == 0 {
            return;
        }
        if storage.row_stride() != 1 && length > 1 {
            // Only faer passes a matrix in which neither stride is 1.
            let mut buffer = Scratch::new(length * count);
            let mut gathered = buffer.matrix(length, count);
            for j in 0..count {
                let entries = column_mut(gathered.rb_mut(), j).iter_mut();
                entries.zip(storage.col(j).iter()).for_each(|(out, value)| *out = *value);
            }
            return Operand { storage: gathered.into_const(), ..self }.write_to(destination);
        }
        match (
            self.is_row_major,
            self.standardization.map(|standardization| standardization.slice_features(0..length)),
        ) {
            (false, None) => convert::copy(storage, (), destination),
            (false, Some(standardization)) => convert::copy(storage, standardization, destination),
            (true, None) => convert::transpose(storage, (), destination),
            (true, Some(standardization)) => convert::transpose(storage, standardization, destination),
        }
    }
}
