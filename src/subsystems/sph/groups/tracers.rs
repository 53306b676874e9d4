//! Simple particles, which a fluid carries along.

use crate::pipeline::group::{GroupSource, Representation};
use crate::schema::{Effect, record};

record! {
    /// [Simple particles](fluids.md#simple-particles). They are an approximation: they have no mass, and only follow a fluid's own.
    pub struct Tracers {
        /// The id of the fluid.
        follows: String, effect(Effect::Restart), names(&["groups"]);
        /// How many there are.
        count: u64, min(0.0), effect(Effect::Restart), example("5000");
        /// The width h of the kernel that they average with, in the fluid's spacings. It reaches 2h.
        smoothing: f64 = 1, range(0.6, 2.5);
        /// How often each is put back at a random place in the fluid, which keeps them from gathering.
        renewal: f64 = 0, unit("1/s"), min(0.0);
    }
}

impl GroupSource for Tracers {
    fn count(&self) -> usize {
        usize::try_from(self.count).unwrap_or(usize::MAX)
    }

    fn representation(&self) -> Representation {
        Representation::Passive
    }
}
