//! Convergence tests on Ritz pairs.

use super::Accuracy;
use crate::factor::Eigen;
use crate::matrix::max_abs;

pub struct RitzPairs {
    pub eigen: Eigen,
    /// The 2-norm of each pair's residual.
    pub residuals: Vec<f64>,
}

impl RitzPairs {
    /// Estimates an upper bound on the eigenvalues after the first `count`. A cluster of `block_size` values
    /// may have more members, and its Ritz vectors are then mixtures with small residuals but wrong values,
    /// so no gap is assumed below its largest value.
    pub fn bound_next_eigenvalue(&self, count: usize, block_size: usize, accuracy: Accuracy) -> f64 {
        let next = self.eigen.values[count] + self.residuals[count];
        find_full_clusters(&self.eigen.values[..count + block_size - 1], block_size, accuracy)
            .fold(next, f64::max)
    }

    /// On a flat spectrum the first residual stays near a third of the gap to the next block. On a decaying
    /// spectrum it is well below that after three steps.
    pub fn is_spectrum_flat(&self, block_size: usize) -> bool {
        self.residuals[0] > 0.25 * (self.eigen.values[0] - self.eigen.values[block_size])
    }

    /// Returns the largest ratio of a requested pair's residual to its tolerance.
    pub fn max_residual_ratio(&self, count: usize, next_eigenvalue_bound: f64, accuracy: Accuracy) -> f64 {
        let norm = max_abs(&self.eigen.values);
        let pairs = self.eigen.values.iter().zip(&self.residuals).take(count);
        // For the zero operator the ratio is NaN, which `f64::max` ignores.
        pairs
            .map(|(&value, residual)| residual / accuracy.max_residual(value, next_eigenvalue_bound, norm))
            .fold(0.0, f64::max)
    }

    /// Estimates the logarithm of the factor by which one step reduces the slowest residual (the Kaniel–Paige
    /// bound). Ritz values overestimate the gap, so the estimate favors continuing.
    pub fn estimate_convergence_rate(&self, count: usize, block_size: usize) -> f64 {
        let values = &self.eigen.values;
        let unconverged_value = values[(count + 2 * block_size - 1).min(values.len() - 2)];
        let gap = (values[count - 1] - unconverged_value) / (unconverged_value - values[values.len() - 1]);
        (1.0 + 2.0 * gap).acosh().max(0.01)
    }
}

/// Returns whether `block_size` values form a cluster in which a further member would displace a later value.
pub fn may_miss_multiplicity(values: &[f64], block_size: usize, accuracy: Accuracy) -> bool {
    let last = values[values.len() - 1];
    find_full_clusters(&values[..values.len() - 1], block_size, accuracy).any(|cluster_max| {
        cluster_max - last > (accuracy.value * cluster_max.abs()).max(get_noise_floor(values, accuracy))
    })
}

/// Yields the largest of each `block_size` consecutive values that are so close that the cluster may have
/// more members.
fn find_full_clusters(values: &[f64], block_size: usize, accuracy: Accuracy) -> impl Iterator<Item = f64> {
    let relative_width = (100.0 * accuracy.residual).max(1e-4);
    let min_width = 100.0 * get_noise_floor(values, accuracy);
    let is_close = move |window: &&[f64]| {
        window[0] - window[block_size - 1] <= (relative_width * window[0].abs()).max(min_width)
    };
    values.windows(block_size).filter(is_close).map(|window| window[0])
}

fn get_noise_floor(values: &[f64], accuracy: Accuracy) -> f64 {
    (accuracy.floor * max_abs(values)).max(accuracy.noise)
}
