//! Block Lanczos with full reorthogonalization and thick restarts.

use super::ritz::may_miss_multiplicity;
use super::subspace::KrylovSubspace;
use super::{Accuracy, Operator, PartialEigen};
use crate::error::{Error, Result};
use crate::factor::{eigh, estimate_eigh_flops};
use crate::matrix::{AsMatRef, identity, zeros};
use crate::parallel::control;

#[derive(Clone, Copy)]
pub struct EigensolverOptions {
    pub count: usize,
    pub accuracy: Accuracy,
    pub seed: u64,
}

/// The default block size, one tile of the microkernel. Narrow blocks need the fewest matrix-vector products,
/// and a narrower one would be no faster to apply.
pub const BLOCK_SIZE: usize = 4;

/// The approximate number of steps for a few eigenpairs of a pure noise matrix.
const FLAT_SPECTRUM_STEPS: usize = 45;

/// Estimates the cost of [`find_eigenpairs`] on a decaying spectrum, as is typical of real data.
pub fn estimate_lanczos_flops(size: usize, operator_flops: f64, block_size: usize, count: usize) -> f64 {
    let product_count = (9 * block_size + 4 * count) as f64;
    let capacity = choose_capacity(count, block_size).min(product_count as usize);
    product_count * (operator_flops + 8.0 * (size * capacity) as f64)
        + 3.0 * estimate_eigh_flops(capacity, capacity)
}

fn choose_capacity(count: usize, block_size: usize) -> usize {
    (3 * count).max(count + 8 * block_size).max(80).next_multiple_of(block_size)
}

/// Reserves min(`size` · (4 · `count` + 300), 2²⁷) `f64` of Lanczos workspace while `allocate_cache` runs, so
/// that the cache cannot exhaust the heap.
pub fn with_reserved_workspace<T>(size: usize, count: usize, allocate_cache: impl FnOnce() -> T) -> T {
    let _workspace: Vec<f64> =
        std::hint::black_box(Vec::with_capacity((size * (4 * count + 300)).min(1 << 27)));
    allocate_cache()
}

/// Finds the `options.count` largest eigenpairs. Returns `None` (a *stall*) once the estimated remaining cost
/// exceeds `max_flops`, or the cost so far exceeds twice that.
pub fn find_eigenpairs(
    operator: &dyn Operator,
    options: EigensolverOptions,
    max_flops: f64,
) -> Result<Option<PartialEigen>> {
    run_lanczos(operator, options, 0, max_flops)
}

/// The fallback when [`find_eigenpairs`] stalls on a matrix too large for a dense decomposition. Restarts
/// slow convergence on clustered eigenvalues, so the basis takes up to `basis_bytes`. The budget is a step
/// count that would span the whole space several times.
pub fn find_eigenpairs_with_large_basis(
    operator: &dyn Operator,
    options: EigensolverOptions,
    basis_bytes: f64,
) -> Result<Option<PartialEigen>> {
    const MAX_CAPACITY: usize = 640;
    const MIN_STEP_COUNT: usize = 4000;
    let size = operator.size();
    let min_capacity = ((basis_bytes / (8 * size) as f64) as usize).min(MAX_CAPACITY).min(size / 4);
    let vector_count = min_capacity.max(choose_capacity(options.count, BLOCK_SIZE));
    let step_flops =
        BLOCK_SIZE as f64 * (operator.flops_per_vector() + 8.0 * size as f64 * vector_count as f64);
    run_lanczos(operator, options, min_capacity, size.max(MIN_STEP_COUNT) as f64 * step_flops)
}

fn run_lanczos(
    operator: &dyn Operator,
    options: EigensolverOptions,
    min_capacity: usize,
    max_flops: f64,
) -> Result<Option<PartialEigen>> {
    let run = |block_size: usize| match run_lanczos_with_block_size(
        operator,
        options,
        block_size,
        min_capacity,
        max_flops,
    ) {
        // A breakdown is reported as a stall, for which the caller has a fallback.
        Err(Error::NoConvergence) => Ok(None),
        result => result,
    };
    let block_size = operator.block_size();
    match run(block_size)? {
        // Block Lanczos finds at most `block_size` copies of a multiple eigenvalue.
        Some(leading) if may_miss_multiplicity(&leading.eigen.values, block_size, options.accuracy) => {
            drop(leading);
            run(options.count.next_multiple_of(block_size))
        }
        result => Ok(result),
    }
}

fn run_lanczos_with_block_size(
    operator: &dyn Operator,
    options: EigensolverOptions,
    block_size: usize,
    min_capacity: usize,
    max_flops: f64,
) -> Result<Option<PartialEigen>> {
    let size = operator.size();
    let count = options.count;
    let capacity = choose_capacity(count, block_size).max(min_capacity.next_multiple_of(block_size));
    if capacity + block_size > size {
        return solve_dense(operator, count).map(Some);
    }
    let mut subspace = KrylovSubspace::new(size, capacity, block_size, options.seed)?;
    let step_flops = block_size as f64 * (operator.flops_per_vector() + 8.0 * size as f64 * capacity as f64);
    let mut spent_flops = 0.0;
    let mut steps_until_check = (count + 2 * block_size).div_ceil(block_size);
    loop {
        subspace.expand(operator)?;
        spent_flops += step_flops;
        steps_until_check -= 1;
        let flat_exceeds_budget = (FLAT_SPECTRUM_STEPS + count / 2) as f64 * step_flops > max_flops;
        if flat_exceeds_budget
            && subspace.dimension == 3 * block_size
            && subspace.compute_ritz_pairs()?.is_spectrum_flat(block_size)
        {
            return Ok(None);
        }
        if steps_until_check > 0 && subspace.dimension < capacity {
            continue;
        }
        let ritz = subspace.compute_ritz_pairs()?;
        let next_eigenvalue_bound = ritz.bound_next_eigenvalue(count, block_size, options.accuracy);
        let max_residual_ratio = ritz.max_residual_ratio(count, next_eigenvalue_bound, options.accuracy);
        if max_residual_ratio <= 1.0 {
            let leading = subspace.into_partial_eigen(&ritz, options);
            return control::check_cancelled().map(|()| Some(leading));
        }
        let steps_left = max_residual_ratio.ln() / ritz.estimate_convergence_rate(count, block_size);
        if steps_left * step_flops > max_flops || spent_flops > 2.0 * max_flops {
            return Ok(None);
        }
        // A convergence check is an eigendecomposition, so if steps are cheap it is deferred until it may
        // succeed.
        let check_steps = estimate_eigh_flops(subspace.dimension, subspace.dimension) / step_flops;
        steps_until_check =
            if check_steps < 0.05 { 1 } else { (0.6 * steps_left).max(check_steps) as usize + 1 };
        if subspace.dimension == capacity {
            subspace.restart(&ritz, (count + (capacity - count) / 3).next_multiple_of(block_size));
        }
    }
}

/// Forms and decomposes an operator so small that the Krylov subspace would be the whole space.
fn solve_dense(operator: &dyn Operator, count: usize) -> Result<PartialEigen> {
    let matrix = operator.apply(identity(operator.size(), operator.size()).as_mat_ref());
    control::check_cancelled()?;
    let mut eigen = eigh(matrix, count)?;
    let next_eigenvalue_bound = eigen.values.get(count).copied().unwrap_or(f64::NEG_INFINITY);
    let min_value = eigen.values[operator.size() - 1];
    eigen.values.truncate(count);
    Ok(PartialEigen {
        eigen,
        next_eigenvalue_bounds: vec![next_eigenvalue_bound],
        min_value,
        product_count: operator.size(),
        basis: zeros(operator.size(), 0),
        trailing_coefficients: zeros(0, 0),
    })
}
