use crate::matrix::MatMut;
use std::ops::Range;

/// A matrix that parallel tasks write in blocks that do not overlap.
pub struct DisjointBlocks<'a, T = f64>(faer::MatRef<'a, T>);

impl<'a, T> DisjointBlocks<'a, T> {
    pub fn new(matrix: MatMut<'a, T>) -> Self {
        Self(faer::reborrow::IntoConst::into_const(matrix))
    }

    /// # Safety
    /// No other live block may overlap this one.
    pub unsafe fn block(&self, rows: Range<usize>, cols: Range<usize>) -> MatMut<'a, T> {
        // SAFETY: the view came from a unique borrow, and the caller guarantees that live blocks are
        // disjoint.
        unsafe { self.0.submatrix(rows.start, cols.start, rows.len(), cols.len()).const_cast() }
    }
}
