// SplitMix64, as in src/math/random.rs, on pairs of words with the low one first.

const GOLDEN = vec2u(0x7f4a7c15u, 0x9e3779b9u);

var<private> random: vec2u;

fn wide_sum(a: vec2u, b: vec2u) -> vec2u {
    return a + b + vec2u(0u, u32(a.x + b.x < a.x));
}

fn wide_product(a: vec2u, b: vec2u) -> vec2u {
    let low = vec2u(a.x, b.x) & vec2u(0xffffu);
    let high = vec2u(a.x, b.x) >> vec2u(16u);
    let first = high.x * low.y + ((low.x * low.y) >> 16u);
    let second = low.x * high.y + (first & 0xffffu);
    return vec2u(a.x * b.x, high.x * high.y + (first >> 16u) + (second >> 16u) + a.x * b.y + a.y * b.x);
}

fn fold_bits(bits: vec2u, by: u32) -> vec2u {
    return bits ^ vec2u((bits.x >> by) | (bits.y << (32u - by)), bits.y >> by);
}

fn scramble(bits: vec2u) -> vec2u {
    let once = wide_product(fold_bits(bits, 30u), vec2u(0x1ce4e5b9u, 0xbf58476du));
    return fold_bits(wide_product(fold_bits(once, 27u), vec2u(0x133111ebu, 0x94d049bbu)), 31u);
}

// A word from its two halves.
fn word(halves: vec2f) -> u32 {
    return u32(halves.x) | (u32(halves.y) << 16u);
}

// Starts one of the streams that come from a seed.
fn branch(seed: vec4f, number: vec2u) {
    random = scramble(wide_sum(vec2u(word(seed.xy), word(seed.zw)), GOLDEN) ^ number);
}

fn uniform_unit() -> f32 {
    random = wide_sum(random, GOLDEN);
    return f32(scramble(random).y >> 8u) / 16777216.0;
}

fn varied(value: f32, by: f32) -> f32 {
    return value * (1.0 + by * (2.0 * uniform_unit() - 1.0));
}

// In a cube of side 1 about the origin.
fn in_cube() -> vec3f {
    let x = uniform_unit();
    let y = uniform_unit();
    return vec3f(x, y, uniform_unit()) - 0.5;
}

// A cosine and a sine. Those are accurate only between −π and π.
fn on_circle() -> vec2f {
    let angle = TAU * (uniform_unit() - 0.5);
    return -vec2f(cos(angle), sin(angle));
}
