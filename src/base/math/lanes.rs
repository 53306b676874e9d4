//! Explicit SIMD, since the size-optimised wasm build is not vectorised: filling slices, and exp and cos of a register.

use super::{Real, Register, Vec3};

/// Sets every number in a slice, a block of lanes at a time.
#[inline(never)]
pub fn fill<R: Real>(numbers: &mut [R], value: R) {
    // Without arithmetic on the block, the compiler splits it and stores its numbers one by one.
    let block = value.splat() * std::hint::black_box(R::ONE).splat();
    let mut chunks = numbers.chunks_exact_mut(R::LANES);
    chunks.by_ref().for_each(|chunk| R::store(block, chunk));
    chunks.into_remainder().fill(value);
}

/// Rounds each lane to the nearest integer n, by adding and subtracting a constant whose last bit is worth 1. Returns
/// n, and n plus that constant, whose low bits hold n.
#[inline(always)]
fn rounded<R: Real>(x: R::Register) -> (R::Register, R::Register) {
    let shift = constant::<R>(1.5 / R::EPSILON);
    (x + shift - shift, x + shift)
}

/// A register with the same number in every lane.
#[inline(always)]
pub fn constant<R: Real>(value: f64) -> R::Register {
    R::Register::all(R::of(value))
}

/// Three registers with the same vector in every lane.
#[inline(always)]
pub fn vector<R: Real>(value: Vec3) -> Vec3<R::Register> {
    Vec3::new(constant::<R>(value.x), constant::<R>(value.y), constant::<R>(value.z))
}

/// Evaluates a polynomial by Horner's rule, from the `$highest` coefficient down. It is a macro because a
/// size-optimised build would not unroll a loop.
macro_rules! polynomial {
    ($x:expr, $highest:expr; $($coefficient:expr),+) => {{
        let sum = $highest;
        $(let sum = sum * $x + constant::<R>($coefficient);)+
        sum
    }};
}

#[inline(always)]
fn is_single<R: Real>() -> bool {
    R::EPSILON > 1e-10
}

/// Computes exp(−s) for s ≥ 0, as 2ⁿ·exp(r) with r small. For large s it gives 0, to avoid subnormal numbers, which are
/// slow.
#[inline(always)]
pub fn exp_of_negative<R: Real>(s: R::Register) -> R::Register {
    // ln 2 in two parts, the first so short that n times it is exact (Cody and Waite, 1980).
    const LN_2: [f64; 2] = [0.693_359_375, -2.121_944_400_546_905_8e-4];
    let (n, shifted) = rounded::<R>(s * constant::<R>(-std::f64::consts::LOG2_E));
    let r = n * constant::<R>(-LN_2[0]) - s - n * constant::<R>(LN_2[1]);
    // Taylor's series, to as many terms as the precision can tell.
    let tail = if is_single::<R>() {
        constant::<R>(1.0 / 720.0)
    } else {
        polynomial!(r, constant::<R>(1.0 / 479_001_600.0);
            1.0 / 39_916_800.0, 1.0 / 3_628_800.0, 1.0 / 362_880.0, 1.0 / 40_320.0, 1.0 / 5040.0, 1.0 / 720.0)
    };
    let value = polynomial!(r, tail; 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0) * shifted.two_to_the();
    value.only_where_below(s, constant::<R>(if is_single::<R>() { 50.0 } else { 500.0 }))
}

/// Computes cos(2π·turns) as 2·cos²(half the angle) − 1, which needs a far shorter series.
#[inline(always)]
pub fn cos_of_turns<R: Real>(turns: R::Register) -> R::Register {
    let half = (turns - rounded::<R>(turns).0) * constant::<R>(std::f64::consts::PI);
    let square = half * half;
    let tail = if is_single::<R>() {
        constant::<R>(-1.0 / 3_628_800.0)
    } else {
        polynomial!(square, constant::<R>(-1.0 / 6_402_373_705_728_000.0);
            1.0 / 20_922_789_888_000.0, -1.0 / 87_178_291_200.0, 1.0 / 479_001_600.0, -1.0 / 3_628_800.0)
    };
    let cosine = polynomial!(square, tail; 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0);
    (cosine + cosine) * cosine - constant::<R>(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<R: Real>(tolerance: f64) {
        let first = |lanes: R::Register| lanes.sum().to_f64() / R::Register::WIDTH as f64;
        for x in (0..4900).map(|step| R::of(f64::from(step) * 0.0101).to_f64()) {
            assert!(
                (first(exp_of_negative::<R>(constant::<R>(x))) / libm::exp(-x) - 1.0).abs() < tolerance,
                "exp(-{x})"
            );
            let expected = libm::cos(x.fract() * std::f64::consts::TAU);
            assert!((first(cos_of_turns::<R>(constant::<R>(-x))) - expected).abs() < tolerance, "cos of {x} turns");
        }
        assert_eq!([600.0, 1e30, f64::INFINITY].map(|far| first(exp_of_negative::<R>(constant::<R>(far)))), [0.0; 3]);
    }

    #[test]
    fn series_agree_with_libm_to_a_few_roundings() {
        check::<f32>(8.0 * f64::from(f32::EPSILON));
        check::<f64>(8.0 * f64::EPSILON);
    }
}
