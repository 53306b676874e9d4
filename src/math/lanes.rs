//! Plain slices, a block of SIMD lanes at a time. The compiler does not unroll its own SIMD loops for wasm.

use super::Real;

#[inline(never)]
pub fn fill<R: Real>(numbers: &mut [R], value: R) {
    // With no arithmetic on the block the compiler takes it apart, and stores its numbers one by one.
    let (block, mut chunks) =
        (value.splat() * std::hint::black_box(R::ONE).splat(), numbers.chunks_exact_mut(R::LANES));
    chunks.by_ref().for_each(|chunk| R::store(block, chunk));
    chunks.into_remainder().fill(value);
}
