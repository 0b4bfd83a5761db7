//! Symmetric products (DSYMV, DSYMM) that load each entry once and use it for both triangles.

use crate::matrix::{MatRef, block_ranges};
use crate::simd::{load, multiply_add, store};
use std::simd::prelude::*;

/// The number of matrix columns, or of vectors, that one loop processes together.
pub const WIDTH: usize = 4;

/// Adds to `product` the contribution to `A · v` of `columns`, the leading columns of the lower triangle of
/// `A`, and of their transposes.
pub fn symv_lower(columns: MatRef<'_, f64>, v: &[f64], product: &mut [f64]) {
    for panel in block_ranges(0..columns.ncols(), WIDTH) {
        let columns = columns.get(panel.start.., panel.clone());
        let v = &v[panel.start..];
        let product = &mut product[panel.start..];
        // The SIMD loop takes pairs of rows below the diagonal block, and the scalar loop takes the rest.
        let first_row = if panel.len() == WIDTH { WIDTH + v.len() % 2 } else { v.len() };
        for j in 0..panel.len() {
            let mut dot = columns[(j, j)] * v[j];
            for i in j + 1..first_row {
                product[i] += columns[(i, j)] * v[j];
                dot += columns[(i, j)] * v[i];
            }
            product[j] += dot;
        }
        if first_row < v.len() {
            symv_below_diagonal(columns, first_row, v, product);
        }
    }
}

#[inline(never)]
fn symv_below_diagonal(columns: MatRef<'_, f64>, first_row: usize, v: &[f64], product: &mut [f64]) {
    assert!(columns.shape() == (v.len(), WIDTH) && columns.row_stride() == 1 && product.len() == v.len());
    let column_pointers: [_; WIDTH] = std::array::from_fn(|j| columns.ptr_at(0, j));
    let multipliers: [_; WIDTH] = std::array::from_fn(|j| f64x2::splat(v[j]));
    let mut dots = [f64x2::splat(0.0); WIDTH];
    for i in (0..(v.len() - first_row) / 2).map(|pair| first_row + 2 * pair) {
        // SAFETY: rows `i` and `i + 1` exist in both vectors and in each contiguous column.
        unsafe {
            let mut sum = load(product.as_ptr().add(i));
            let v_i = load(v.as_ptr().add(i));
            for j in 0..WIDTH {
                let entry = load(column_pointers[j].add(i));
                dots[j] = multiply_add(entry, v_i, dots[j]);
                sum = multiply_add(entry, multipliers[j], sum);
            }
            store(product.as_mut_ptr().add(i), sum);
        }
    }
    (0..WIDTH).for_each(|j| product[j] += dots[j].reduce_sum());
}

/// One row of [`WIDTH`] interleaved vectors.
pub type VectorRow = [f64; WIDTH];

/// Adds to `products` the contribution of the matrix columns `cols` and their transposes. `pairs` holds the
/// two columns interleaved, from `first_row` down. One steady read stream lets memory keep up, which it does
/// not for two separate products.
#[inline(never)]
pub fn symm_column_pair(
    pairs: &[[f64; 2]],
    first_row: usize,
    cols: [usize; 2],
    vectors: &[VectorRow],
    products: &mut [VectorRow],
) {
    let halves = |row: &VectorRow| [f64x2::from_slice(row), f64x2::from_slice(&row[2..])];
    let multipliers = cols.map(|j| halves(&vectors[j]));
    let mut dots = [[f64x2::splat(0.0); 2]; 2];
    for ((pair, vector), product) in pairs.iter().zip(&vectors[first_row..]).zip(&mut products[first_row..]) {
        // The volatile read forces two splat loads, which are faster than one load and two shuffles.
        // SAFETY: `entry` is a reference, so it is valid and aligned.
        let entries = pair.each_ref().map(|entry| f64x2::splat(unsafe { std::ptr::read_volatile(entry) }));
        for (half, v_i) in halves(vector).into_iter().enumerate() {
            let mut sum = halves(product)[half];
            for j in 0..2 {
                dots[j][half] = multiply_add(entries[j], v_i, dots[j][half]);
                sum = multiply_add(entries[j], multipliers[j][half], sum);
            }
            sum.copy_to_slice(&mut product[2 * half..]);
        }
    }
    for (j, dot) in cols.into_iter().zip(dots) {
        (0..2).for_each(|half| {
            (halves(&products[j])[half] + dot[half]).copy_to_slice(&mut products[j][2 * half..])
        });
    }
}
