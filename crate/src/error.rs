/// The reason that a computation ended without a result. `ts/backends/wasm/status.ts` has the messages.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Error {
    Cancelled,
    NoConvergence,
    Overflow,
    NotPositiveDefinite,
}

pub type Result<T> = std::result::Result<T, Error>;
