//! Liquids, by weakly compressible smoothed particle hydrodynamics (Monaghan, 1992).
//!
//! A particle's density is its own at rest, times the sum of the kernel over its neighbours and any walls. That sum is 1 on
//! the starting lattice, and counts particles and not mass, so unlike fluids meet cleanly (Hu and Adams, 2006). Every force
//! but viscosity is the gradient of an energy in the ledger, so the fluid is a system of points like any other:
//!
//! 1. [`neighbours`] finds the pairs, and [`barriers`] the walls and spheres.
//! 2. [`sums`] and [`walls`] give the densities, and [`pressure`] what those push with.
//! 3. [`sums`] and [`walls`] give the forces.
//!
//! [`pace`] says how short a step must be. [`tracers`] are the simple particles, which are only carried along.
//! [`subsystem`] joins all this to the pipeline.

mod barriers;
mod build;
mod domain;
mod evaluation;
pub mod groups;
mod implicit;
mod kernel;
pub mod model;
mod neighbours;
mod pace;
mod pressure;
mod probes;
mod shore;
mod sources;
pub mod state;
mod subsystem;
mod sums;
pub mod tracers;
mod walls;

pub use barriers::Surroundings;
pub use build::FluidBuilder;
pub use domain::{FluidDomain, Liquid, Recipe};
pub use evaluation::Room;
pub use kernel::Kernel;
pub use pressure::{Equation, Pressure, Solving};
pub use subsystem::substep_count;
