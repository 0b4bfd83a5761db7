use super::MatMut;
use crate::parallel::control::should_zero_memory;
use bytemuck::Pod;
use std::cell::RefCell;

thread_local! {
    static FREE_BUFFERS: RefCell<Vec<Vec<u128>>> = const { RefCell::new(Vec::new()) };
}

/// Larger buffers are returned to the allocator, so that threads retain little memory between jobs.
const MAX_POOLED_BYTES: usize = 1 << 20;

/// Working memory with unspecified contents, aligned for SIMD. Each thread has a pool of buffers, so that
/// parallel loops do not contend for the allocator's global lock.
pub struct Scratch<T = f64> {
    storage: Vec<u128>,
    length: usize,
    element: std::marker::PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    pub fn new(length: usize) -> Self {
        Self { storage: acquire_buffer(length * size_of::<T>()), length, element: std::marker::PhantomData }
    }

    pub fn matrix(&mut self, rows: usize, cols: usize) -> MatMut<'_, T> {
        MatMut::from_column_major_slice_mut(&mut self[..rows * cols], rows, cols)
    }
}

fn acquire_buffer(bytes: usize) -> Vec<u128> {
    let length = bytes.div_ceil(size_of::<u128>());
    let free = if bytes <= MAX_POOLED_BYTES { FREE_BUFFERS.with_borrow_mut(Vec::pop) } else { None };
    free.filter(|free| free.len() >= length).unwrap_or_else(|| vec![0; length])
}

fn release_buffer(storage: Vec<u128>) {
    const MAX_POOLED_BUFFERS: usize = 8;
    FREE_BUFFERS.with_borrow_mut(|free| {
        if size_of_val(&storage[..]) <= MAX_POOLED_BYTES && free.len() < MAX_POOLED_BUFFERS {
            free.push(storage);
        }
    });
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        if should_zero_memory() && size_of_val(&self.storage[..]) <= MAX_POOLED_BYTES {
            self.storage[..(self.length * size_of::<T>()).div_ceil(size_of::<u128>())].fill(0);
        }
        release_buffer(std::mem::take(&mut self.storage));
    }
}

impl<T: Pod> std::ops::Deref for Scratch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.storage)[..self.length]
    }
}

impl<T: Pod> std::ops::DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.storage)[..self.length]
    }
}
