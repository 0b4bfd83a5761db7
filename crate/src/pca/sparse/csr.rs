//! A borrowed CSR matrix with row weights.

/// Row `i` has the entries `indptr[i]..indptr[i + 1]`, in which no feature is repeated.
#[derive(Clone, Copy)]
pub struct CsrMatrix<'a> {
    pub values: &'a [f64],
    pub indices: &'a [u32],
    pub indptr: &'a [u32],
    /// Empty if every weight is 1.
    pub weights: &'a [f64],
}

impl<'a> CsrMatrix<'a> {
    pub fn row_count(&self) -> usize {
        self.indptr.len() - 1
    }

    pub fn entries(&self, row: usize) -> (&'a [u32], &'a [f64]) {
        let range = self.indptr[row] as usize..self.indptr[row + 1] as usize;
        (&self.indices[range.clone()], &self.values[range])
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    /// Returns the features that are stored in over half of the rows, by weight. By Cauchy–Schwarz, every
    /// other feature has a mean no larger than its standard deviation, so centering it implicitly loses at
    /// most one bit.
    pub fn find_dense_features(&self, entry_counts: &[u32]) -> Vec<usize> {
        let features = 0..entry_counts.len();
        if self.weights.is_empty() {
            return features.filter(|&i| entry_counts[i] as usize > self.row_count() / 2).collect();
        }
        let mut stored_weights = vec![0.0; features.len()];
        let mut total = 0.0;
        for (row, weight) in self.weights.iter().enumerate() {
            self.entries(row).0.iter().for_each(|&feature| stored_weights[feature as usize] += weight);
            total += weight;
        }
        features.filter(|&i| stored_weights[i] > total / 2.0).collect()
    }
}
