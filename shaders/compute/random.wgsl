// The SplitMix64 generator of src/base/math/random.rs. WGSL has no 64-bit integers, so a u64 is a vec2u whose x is the low word.

// SplitMix64's increment, which is 2⁶⁴ divided by the golden ratio.
const GOLDEN_GAMMA = vec2u(0x7f4a7c15u, 0x9e3779b9u);

// The state of this thread's generator.
var<private> random_state: vec2u;

// The sum of two u64, modulo 2⁶⁴.
fn add_u64(a: vec2u, b: vec2u) -> vec2u {
    return a + b + vec2u(0u, u32(a.x + b.x < a.x));
}

// The product of two u64, modulo 2⁶⁴. The low words are multiplied in 16-bit halves, so that no carry is lost.
fn multiply_u64(a: vec2u, b: vec2u) -> vec2u {
    let low = vec2u(a.x, b.x) & vec2u(0xffffu);
    let high = vec2u(a.x, b.x) >> vec2u(16u);
    let first_cross = high.x * low.y + ((low.x * low.y) >> 16u);
    let second_cross = low.x * high.y + (first_cross & 0xffffu);
    return vec2u(a.x * b.x, high.x * high.y + (first_cross >> 16u) + (second_cross >> 16u) + a.x * b.y + a.y * b.x);
}

// `bits ^ (bits >> shift)` on a u64, for a shift from 1 to 31.
fn xor_shift(bits: vec2u, shift: u32) -> vec2u {
    return bits ^ vec2u((bits.x >> shift) | (bits.y << (32u - shift)), bits.y >> shift);
}

// SplitMix64's output function, in which every bit of the input affects every bit of the result.
fn mix_bits(bits: vec2u) -> vec2u {
    let first_round = multiply_u64(xor_shift(bits, 30u), vec2u(0x1ce4e5b9u, 0xbf58476du));
    return xor_shift(multiply_u64(xor_shift(first_round, 27u), vec2u(0x133111ebu, 0x94d049bbu)), 31u);
}

// Sets the generator to the start of one of the numbered streams of a seed.
fn start_stream(seed: vec2u, stream: vec2u) {
    random_state = mix_bits(add_u64(seed, GOLDEN_GAMMA) ^ stream);
}

// A uniform random number in [0, 1), from the top 24 bits of the generator's next output.
fn random_unit() -> f32 {
    random_state = add_u64(random_state, GOLDEN_GAMMA);
    return f32(mix_bits(random_state).y >> 8u) / 16777216.0;
}

// A uniform random number between mean·(1 − variation) and mean·(1 + variation).
fn random_around(mean: f32, variation: f32) -> f32 {
    return mean * (1.0 + variation * (2.0 * random_unit() - 1.0));
}

// A uniform random point in the cube of side 1 that is centred on the origin.
fn random_in_cube() -> vec3f {
    let x = random_unit();
    let y = random_unit();
    return vec3f(x, y, random_unit()) - 0.5;
}

// A uniform random point on the unit circle. WGSL's cos and sin are accurate only from −π to π, so the angle is taken half a turn
// back and the result is negated.
fn random_on_circle() -> vec2f {
    let angle = TAU * (random_unit() - 0.5);
    return -vec2f(cos(angle), sin(angle));
}
