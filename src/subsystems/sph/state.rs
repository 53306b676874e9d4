//! The state of the fluids, beside the motion of their particles.

use crate::base::math::Real;
use crate::pipeline::state::State;
use crate::pipeline::type_map::SubsystemState;

/// The density ρ at each slot in kg/m³, as the last step ended. Only SPH particles and tracers have one.
///
/// No force reads the densities, so they are apart from the [`FluidState`] that evaluations in either precision share.
#[derive(Clone)]
pub struct Densities<R>(pub Vec<R>);

impl<R: Real> SubsystemState for Densities<R> {
    fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }
}

impl<R: Real> State<R> {
    /// The density at each slot, in kg/m³. The scene must have a fluid.
    #[inline]
    pub fn densities(&self) -> &[R] {
        &self.subsystems.get::<Densities<R>>().0
    }
}

/// What the fluids' forces, their energy and their CFL condition need from the last sub-step.
#[derive(Clone, Default)]
pub struct FluidState {
    /// The pressure term P that the implicit solver last found at each slot, in m/s², from which it warm starts.
    /// The list is empty in a scene without implicit pressure.
    pub pressure_terms: Vec<f64>,
    /// The sub-step that is under way, or else the last one, in s.
    pub substep: f64,
    /// The energy stored in compression, in J.
    pub compression_energy: f64,
    /// The energy stored in the free surfaces, in J.
    pub surface_energy: f64,
    /// The largest density of any particle, as a multiple of its density at the start.
    pub largest_relative_density: f64,
    /// The largest acceleration of any particle, in m/s².
    pub largest_acceleration: f64,
}

impl FluidState {
    /// The solved pressure term P at a slot, which is 0 in a scene without implicit pressure.
    pub fn pressure_term_at(&self, slot: usize) -> f64 {
        self.pressure_terms.get(slot).copied().unwrap_or(0.0)
    }

    /// Sets the solved pressure term P at a slot, in a scene with implicit pressure.
    pub fn set_pressure_term(&mut self, slot: usize, pressure_term: f64) {
        if let Some(kept) = self.pressure_terms.get_mut(slot) {
            *kept = pressure_term;
        }
    }
}

impl SubsystemState for FluidState {
    fn copy_from(&mut self, other: &Self) {
        let mut pressure_terms = std::mem::take(&mut self.pressure_terms);
        pressure_terms.clone_from(&other.pressure_terms);
        *self = Self { pressure_terms, ..*other };
    }
}
