//! Seeded random numbers and hashes. Saved scenes depend on their exact output, so they are fixed here for good.

/// SplitMix64's output function (Steele, Lea and Flood, 2014): every bit of the input reaches every bit of the result.
#[inline]
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// 2⁶⁴ divided by the golden ratio.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A 64-bit hash of a sequence of words. It tells states apart, and is no defence against a forger.
#[derive(Clone, Copy, Default)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of_text(text: &str) -> Self {
        text.bytes().fold(Self::default(), |hash, byte| hash.with(byte.into()))
    }

    #[inline]
    pub fn with(self, word: u64) -> Self {
        Self(mix(self.0.wrapping_add(GOLDEN) ^ word))
    }

    pub fn to_hex(self) -> String {
        format!("{:016x}", self.0)
    }
}

/// The SplitMix64 generator.
#[derive(Clone)]
pub struct Random(u64);

impl Random {
    /// Each name has its own stream, so that changing one group leaves the others as they were.
    pub fn new(seed: u64, name: &str) -> Self {
        Self(Fingerprint::of_text(name).with(seed).0)
    }

    /// All that it is, for a twin to go on from.
    pub fn bits(&self) -> u64 {
        self.0
    }

    /// One of many streams that come from this one, which is left as it is.
    #[inline]
    pub fn branch(&self, number: u64) -> Self {
        Self(Fingerprint(self.0).with(number).0)
    }

    #[inline]
    fn next_bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        mix(self.0)
    }

    #[inline]
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        let unit = (self.next_bits() >> 11) as f64 / (1u64 << 53) as f64;
        low + (high - low) * unit
    }

    /// A normal deviate with unit variance, by Box and Muller's transform.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * libm::log(self.uniform(1.0, 0.0))).sqrt() * libm::cos(self.uniform(0.0, std::f64::consts::TAU))
    }

    /// A unit vector, with every direction as likely.
    pub fn direction(&mut self) -> super::Vec3 {
        let (y, (sine, cosine)) = (self.uniform(-1.0, 1.0), libm::sincos(self.uniform(0.0, std::f64::consts::TAU)));
        super::Vec3::new(cosine, 0.0, sine) * (1.0 - y * y).sqrt() + super::Vec3::Y * y
    }

    /// A point spread evenly over a box.
    pub fn in_box(&mut self, min: super::Vec3, max: super::Vec3) -> super::Vec3 {
        super::Vec3::new(self.uniform(min.x, max.x), self.uniform(min.y, max.y), self.uniform(min.z, max.z))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generator_matches_the_published_splitmix64_sequence() {
        let mut random = Random(1234567);
        let first: Vec<u64> = (0..3).map(|_| random.next_bits()).collect();
        assert_eq!(first, [6457827717110365317, 3203168211198807973, 9817491932198370423]);
    }
}
