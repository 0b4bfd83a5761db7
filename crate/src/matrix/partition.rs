//! Partitions of index ranges.

use std::ops::Range;

/// Splits `range` into blocks of length `size`, of which the last may be shorter.
pub fn block_ranges(range: Range<usize>, size: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// Returns part `index` of `0..length` split into `count` nearly equal parts, at multiples of `alignment`.
pub fn partition_range(length: usize, count: usize, index: usize, alignment: usize) -> Range<usize> {
    let unit_count = length.div_ceil(alignment) as u64;
    let boundary = |index: usize| length.min((unit_count * index as u64 / count as u64) as usize * alignment);
    boundary(index)..boundary(index + 1)
}
