//! What each subsystem adds to the draw list. The rest of the builder reaches the subsystems only through [`ALL`].

#[cfg(subsystem = "emitters")]
mod emitters;
#[cfg(subsystem = "soft")]
mod soft;
#[cfg(subsystem = "sph")]
mod sph;

use super::Builder;
use super::visible_runs::VisibleRun;
use crate::view::design::Marker;
use crate::world::World;

/// The subsystems in this build.
pub(super) const ALL: &[&dyn SubsystemDrawing] = &[
    #[cfg(subsystem = "emitters")]
    &emitters::EmitterDrawing,
    #[cfg(subsystem = "soft")]
    &soft::SoftDrawing,
    #[cfg(subsystem = "sph")]
    &sph::FluidDrawing,
];

/// Where an emitted point is in its life.
#[derive(Clone, Copy)]
pub(super) struct Life {
    /// The time since the point was emitted, in s.
    pub age: f64,
    /// The age at which the point is removed, in s.
    pub lifetime: f64,
    /// A number that the point keeps for life, though its slot changes.
    pub number: u32,
}

/// A function that gives the life of a point, by its index among its member's living points.
pub(super) type Lives<'a> = Box<dyn Fn(usize) -> Life + 'a>;

/// The ways in which a subsystem can take part in drawing.
pub(super) trait SubsystemDrawing {
    /// Adds the subsystem's fixtures, which are the same in every run.
    fn add_static_shapes(&self, _builder: &mut Builder) {}

    /// Adds a member, if the subsystem draws it as more than separate points. Returns whether it did.
    fn add_member(&self, _builder: &mut Builder, _run: &VisibleRun, _member: usize) -> bool {
        false
    }

    /// Adds details to the marker that an author has selected, if that marker is the subsystem's.
    fn add_selected_marker(&self, _builder: &mut Builder, _marker: &Marker) {}

    /// The lives of a member's points, if the subsystem emitted them.
    fn lives<'a>(&self, _world: &'a World, _member: usize) -> Option<Lives<'a>> {
        None
    }
}
