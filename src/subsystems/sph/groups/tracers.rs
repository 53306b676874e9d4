//! The `tracers` group: massless points that a fluid carries along.

use crate::pipeline::group::{GroupSource, Representation};
use crate::schema::{Effect, record};

record! {
    /// [Simple particles](fluids.md#simple-particles), or tracers: massless points that approximately follow a fluid's flow.
    pub struct Tracers {
        /// The id of the fluid that carries the tracers.
        follows: String, effect(Effect::Restart), names(&["groups"]);
        /// The number of tracers.
        count: u64, min(0.0), effect(Effect::Restart), example("5000");
        /// The smoothing length h, in the fluid's spacings. A tracer averages the fluid within 2h.
        smoothing: f64 = 1, range(0.6, 2.5);
        /// How often each tracer is moved to a random place in the fluid, which prevents clumping.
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
