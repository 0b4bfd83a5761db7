//! Exact scaling by powers of two, which keeps sums of squares from overflowing or underflowing.

/// Returns the power of two that scales `magnitude` to about 1. Scaling by it is exact.
pub fn get_power_of_two_scale(magnitude: f64) -> f64 {
    if magnitude == 0.0 {
        return 1.0;
    }
    let exponent = ((magnitude.to_bits() >> 52) & 0x7ff) as i64 - 1023;
    f64::from_bits(((1023 - exponent.clamp(-1022, 1022)) as u64) << 52)
}

pub fn max_abs(values: &[f64]) -> f64 {
    // Nonnegative floats are ordered like their bit patterns, and an integer maximum vectorizes.
    f64::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0))
}

/// Scales `values` by a power of two so that the largest is near 1, and returns the factor.
pub fn scale_to_unit(values: &mut [f64]) -> f64 {
    let factor = get_power_of_two_scale(max_abs(values));
    values.iter_mut().for_each(|value| *value *= factor);
    factor
}
