//! The records that several exports share.
//!
//! Only `ts/backends/wasm/` creates them. It guarantees that each address is an aligned allocation of the
//! stated size that outlives the call, and that no output overlaps another argument.

use crate::iterative::{Accuracy, EigensolverOptions};
use crate::matrix::{MatMut, MatRef, Operand, Standardization};
use crate::pca::Solver;

/// An `Option` with a defined layout: a 32-bit tag, then the value at its alignment.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Optional<T> {
    None,
    Some(T),
}

impl<T> Optional<T> {
    pub fn into_option(self) -> Option<T> {
        if let Self::Some(value) = self { Some(value) } else { None }
    }
}

/// The address and element count of an array.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArrayRecord {
    address: usize,
    length: usize,
}

impl ArrayRecord {
    pub fn as_slice<'a, T: bytemuck::Pod>(self) -> &'a [T] {
        // SAFETY: JavaScript guarantees the allocation, and every bit pattern is a valid `Pod`.
        unsafe { std::slice::from_raw_parts(self.address as *const T, self.length) }
    }

    pub fn as_mut_slice<'a>(self) -> &'a mut [f64] {
        // SAFETY: JavaScript guarantees the allocation, and that no other argument overlaps an output.
        unsafe { std::slice::from_raw_parts_mut(self.address as *mut f64, self.length) }
    }
}

/// A row-major matrix. The crate is column-major, so its views are the `cols × rows` transpose.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MatrixRecord {
    address: usize,
    pub rows: usize,
    pub cols: usize,
}

impl MatrixRecord {
    pub fn entries(self) -> ArrayRecord {
        ArrayRecord { address: self.address, length: self.rows * self.cols }
    }

    pub fn transposed<'a>(self) -> MatRef<'a, f64> {
        MatRef::from_column_major_slice(self.entries().as_slice(), self.cols, self.rows)
    }

    pub fn transposed_mut<'a>(self) -> MatMut<'a, f64> {
        MatMut::from_column_major_slice_mut(self.entries().as_mut_slice(), self.cols, self.rows)
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct StandardizationRecord {
    mean: ArrayRecord,
    mean_remainder: ArrayRecord,
    factor: ArrayRecord,
}

impl StandardizationRecord {
    pub fn as_standardization<'a>(self) -> Standardization<'a> {
        Standardization {
            mean: self.mean.as_slice(),
            remainder: self.mean_remainder.as_slice(),
            factor: self.factor.as_slice(),
        }
    }

    /// Returns the standardized `matrix`, with one observation in each column.
    pub fn apply_to<'a>(self, matrix: MatrixRecord) -> Operand<'a> {
        Operand::standardized(matrix.transposed(), self.as_standardization())
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct StandardizedRecord {
    pub matrix: MatrixRecord,
    pub standardization: StandardizationRecord,
}

impl StandardizedRecord {
    pub fn as_operand<'a>(self) -> Operand<'a> {
        self.standardization.apply_to(self.matrix)
    }
}

/// The fields of [`Accuracy`] that follow from the `tol` option.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ToleranceRecord {
    residual: f64,
    value: f64,
    floor: f64,
}

impl ToleranceRecord {
    pub fn to_accuracy(self) -> Accuracy {
        Accuracy { residual: self.residual, value: self.value, floor: self.floor, noise: 0.0 }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SolverRecord {
    tolerances: ToleranceRecord,
    pub solver: Solver,
    seed: u32,
}

impl SolverRecord {
    pub fn to_eigensolver_options(self, count: usize) -> EigensolverOptions {
        EigensolverOptions { count, accuracy: self.tolerances.to_accuracy(), seed: self.seed.into() }
    }
}
