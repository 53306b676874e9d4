//! How a force describes itself to the GPU back end. shaders/compute/forces.wgsl has the kernel of each variant.

#![cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "only the GPU back end reads these"))]

use crate::base::math::Vec3;

/// A force that the GPU has a kernel for, with its parameters in SI units.
#[derive(Clone, Copy)]
pub enum GpuForce {
    /// A force of size strength·exp(−d²/steepness) toward a centre at the distance d.
    Gaussian { centre: Vec3, strength: f64, steepness: f64 },
    /// A force of size k/d² toward a centre, with Plummer softening. For a point of mass m and charge q,
    /// k = strength + m·strength_per_mass + q·strength_per_charge.
    InverseSquare { centre: Vec3, strength: f64, strength_per_mass: f64, strength_per_charge: f64, softening: f64 },
    /// The Lorentz force of a magnetic field, which at an offset r from the centre has faded by
    /// exp(−|r × axis_over_reach|²).
    Magnetic { centre: Vec3, field: Vec3, axis_over_reach: Vec3 },
    /// The drag F = −(linear + quadratic·|v|)·v.
    Drag { linear: f64, quadratic: f64 },
    /// Newtonian gravitation with Plummer softening, summed over every pair of points.
    Gravitation { constant: f64, softening: f64 },
    /// Air with one velocity everywhere.
    Wind { air: GpuAir, velocity: Vec3 },
    /// Air that whirls about a unit axis. The swirl and the inflow are those at the edge of the core.
    Vortex {
        air: GpuAir,
        axis: Vec3,
        core_radius: f64,
        flare: f64,
        swirl_speed: f64,
        inflow_speed: f64,
        updraft_speed: f64,
    },
    /// Air whose velocity is the sum of the random waves that the force has drawn.
    Turbulence { air: GpuAir },
}

/// The parameters that every kind of moving air has.
#[derive(Clone, Copy)]
pub struct GpuAir {
    /// The centre of the moving air, in m.
    pub centre: Vec3,
    /// The distance from the centre at which the drag has fallen by a factor of e, in m. Without this it acts everywhere.
    pub reach: Option<f64>,
    /// The rate at which a point takes up the air's velocity, in 1/s.
    pub drag_rate: f64,
}
