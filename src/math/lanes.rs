//! Plain slices, a block of SIMD lanes at a time. The compiler does not unroll its own SIMD loops for wasm.

use super::Real;

/// The block that starts at `index`. Where the slice ends sooner, its last number fills the rest.
#[inline(always)]
pub fn load<R: Real>(numbers: &[R], index: usize) -> R::Lanes {
    numbers.get(index..index + R::LANES).map_or_else(|| load_partial(&numbers[index..]), R::load)
}

#[cold]
fn load_partial<R: Real>(numbers: &[R]) -> R::Lanes {
    let mut block = [numbers[numbers.len() - 1].splat()];
    bytemuck::cast_slice_mut(&mut block)[..numbers.len()].copy_from_slice(numbers);
    block[0]
}

#[inline(never)]
pub fn fill<R: Real>(numbers: &mut [R], value: R) {
    // With no arithmetic on the block the compiler takes it apart, and stores its numbers one by one.
    let (block, mut chunks) =
        (value.splat() * std::hint::black_box(R::ONE).splat(), numbers.chunks_exact_mut(R::LANES));
    chunks.by_ref().for_each(|chunk| R::store(block, chunk));
    chunks.into_remainder().fill(value);
}
