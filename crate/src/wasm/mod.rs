//! The exports to JavaScript.
//!
//! A numerical export is a function from one argument record to a result. `scripts/generate-abi.js` reads
//! their signatures, the `#[repr(C)]` records and the `#[repr(u32)]` enums, and generates the TypeScript that
//! calls them. The other exports manage memory and threads, and take plain numbers.

mod allocator;
mod benchmark;
mod call;
mod control;
mod factor;
mod kpca;
mod pca;
mod pool;
mod records;
mod sparse;

use wasm_bindgen::prelude::*;

/// Exports each function under its name in camel case, which is that of its `LinearAlgebra` method.
macro_rules! export {
    ($($js_name:ident => $module:ident::$function:ident,)*) => {$(
        #[wasm_bindgen(js_name = $js_name)]
        pub fn $function() -> u32 {
            call::invoke($module::$function)
        }
    )*};
}

export! {
    allFinite => pca::all_finite,
    gatherRows => pca::gather_rows,
    computeColumnStatistics => pca::compute_column_statistics,
    decompose => pca::decompose,
    updateQrFactor => pca::update_qr_factor,
    multiplyTransposed => pca::multiply_transposed,
    project => pca::project,
    reconstruct => pca::reconstruct,
    computeSquaredResiduals => pca::compute_squared_residuals,
    solveConditionalMeans => pca::solve_conditional_means,
    decomposeSparse => sparse::decompose_sparse,
    multiplyTransposedSparse => sparse::multiply_transposed_sparse,
    projectSparse => sparse::project_sparse,
    eigh => factor::eigh,
    svd => factor::svd,
    orthonormalize => factor::orthonormalize,
    decomposeKernel => kpca::decompose_kernel,
    computeKernelMatrix => kpca::compute_kernel_matrix,
    evaluateExpansion => kpca::evaluate_expansion,
    solveKernelRidge => kpca::solve_kernel_ridge,
    gemm => benchmark::gemm,
    syrk => benchmark::syrk,
    repeatMicrokernel => benchmark::repeat_microkernel,
}
