//! The block Krylov subspace of the Lanczos iteration.

use super::ritz::RitzPairs;
use super::{EigensolverOptions, Operator, PartialEigen};
use crate::blas::microkernel::GemmScalars;
use crate::blas::{gemm, level1, matmul};
use crate::error::Result;
use crate::factor::{Eigen, eigh, orthonormalize};
use crate::matrix::{AsMatRef, Matrix, column, fill_random, to_matrix, zeros};
use crate::parallel::control;
use fastrand::Rng;

/// Ritz vectors more than this many positions after the requested ones are far from converged.
const MAX_TRAILING_COUNT: usize = 32;

pub struct KrylovSubspace {
    /// The `dimension` columns that the operator has been applied to, followed by the next block.
    basis: Matrix,
    pub dimension: usize,
    /// The first column that the next product is not orthogonal to in exact arithmetic: the start of the last
    /// block, or 0 after a restart.
    first_coupled_col: usize,
    /// The lower triangle of the Rayleigh quotient matrix `Vᵀ·A·V`.
    projection: Matrix,
    /// The subdiagonal block `B` of the Lanczos relation `A·V = V·T + V_next·B·Eᵀ`.
    residual_block: Matrix,
    product_count: usize,
    rng: Rng,
}

impl KrylovSubspace {
    pub fn new(size: usize, capacity: usize, block_size: usize, seed: u64) -> Result<Self> {
        let mut basis = zeros(size, capacity + block_size);
        let mut rng = Rng::with_seed(seed);
        fill_random(&mut basis.as_mut_slice()[..size * block_size], &mut rng);
        orthonormalize(basis.as_mat_mut().subcols_mut(0, block_size), 0, &mut rng)?;
        Ok(Self {
            basis,
            dimension: 0,
            first_coupled_col: 0,
            projection: zeros(capacity, capacity),
            residual_block: zeros(block_size, block_size),
            product_count: 0,
            rng,
        })
    }

    pub fn expand(&mut self, operator: &dyn Operator) -> Result<()> {
        let block_size = self.residual_block.nrows();
        let start = self.dimension;
        let mut product = operator.apply(self.basis.as_mat_ref().subcols(start, block_size));
        control::check_cancelled()?;
        self.dimension += block_size;
        self.product_count += block_size;
        let first = std::mem::replace(&mut self.first_coupled_col, start);
        let coupled_basis = self.basis.as_mat_ref().subcols(first, self.dimension - first);
        let coefficients = matmul(product.as_mat_ref().transpose(), coupled_basis);
        gemm(
            product.as_mat_mut(),
            GemmScalars::SUBTRACT,
            coupled_basis,
            coefficients.as_mat_ref().transpose(),
        );
        self.projection
            .as_mat_mut()
            .submatrix_mut(start, first, block_size, self.dimension - first)
            .copy_from(coefficients.as_mat_ref());

        self.basis.as_mat_mut().subcols_mut(self.dimension, block_size).copy_from(product.as_mat_ref());
        orthonormalize(
            self.basis.as_mat_mut().subcols_mut(0, self.dimension + block_size),
            self.dimension,
            &mut self.rng,
        )?;
        self.residual_block =
            matmul(self.basis.as_mat_ref().subcols(self.dimension, block_size).transpose(), &product);
        Ok(())
    }

    pub fn compute_ritz_pairs(&self) -> Result<RitzPairs> {
        let dimension = self.dimension;
        let block_size = self.residual_block.nrows();
        let eigen =
            eigh(to_matrix(self.projection.as_mat_ref().submatrix(0, 0, dimension, dimension)), dimension)?;
        let residual_vectors = matmul(
            &self.residual_block,
            eigen.vectors.as_mat_ref().subrows(dimension - block_size, block_size),
        );
        Ok(RitzPairs {
            residuals: (0..dimension)
                .map(|j| level1::norm(column(residual_vectors.as_mat_ref(), j)))
                .collect(),
            eigen,
        })
    }

    fn compute_ritz_vectors(&self, ritz: &RitzPairs, count: usize) -> Matrix {
        matmul(
            self.basis.as_mat_ref().subcols(0, self.dimension),
            ritz.eigen.vectors.as_mat_ref().subcols(0, count),
        )
    }

    pub fn into_partial_eigen(
        self,
        ritz: &RitzPairs,
        EigensolverOptions { count, accuracy, .. }: EigensolverOptions,
    ) -> PartialEigen {
        let block_size = self.residual_block.nrows();
        let trailing_count = (self.dimension - count - block_size).min(MAX_TRAILING_COUNT);
        PartialEigen {
            eigen: Eigen {
                values: ritz.eigen.values[..count].to_vec(),
                vectors: self.compute_ritz_vectors(ritz, count),
            },
            next_eigenvalue_bounds: (count..=count + trailing_count)
                .map(|end| ritz.bound_next_eigenvalue(end, block_size, accuracy))
                .collect(),
            min_value: ritz.eigen.values[self.dimension - 1],
            product_count: self.product_count,
            trailing_coefficients: to_matrix(ritz.eigen.vectors.as_mat_ref().subcols(count, trailing_count)),
            basis: self.basis,
        }
    }

    /// Shrinks the subspace to its leading `retained_count` Ritz vectors (a thick restart).
    pub fn restart(&mut self, ritz: &RitzPairs, retained_count: usize) {
        let size = self.basis.nrows();
        let retained = self.compute_ritz_vectors(ritz, retained_count);
        let entries = self.basis.as_mut_slice();
        entries.copy_within(self.dimension * size.., retained_count * size);
        entries[..retained_count * size].copy_from_slice(retained.as_slice());
        self.projection.fill(0.0);
        (0..retained_count).for_each(|i| self.projection[(i, i)] = ritz.eigen.values[i]);
        self.dimension = retained_count;
        self.first_coupled_col = 0;
    }
}
