//! What each subsystem adds to the view. The rest of the view reaches the subsystems only through [`ALL`].

#[cfg(subsystem = "emitters")]
mod emitters;
#[cfg(subsystem = "soft")]
mod soft;
#[cfg(subsystem = "sph")]
mod sph;

use super::appearance::Appearance;
use super::design::Marker;
use super::viewer::Viewer;
use crate::collision::shapes::Bounds;
use crate::look::ColorBy;
use crate::pipeline::model::Model;
use crate::scene::groups::Group;
use crate::schema::Color;
use crate::world::World;
use serde_json::Value;

/// The subsystems in this build.
pub(super) const ALL: &[&dyn SubsystemView] = &[
    #[cfg(subsystem = "soft")]
    &soft::SoftView,
    #[cfg(subsystem = "emitters")]
    &emitters::EmitterView,
    #[cfg(subsystem = "sph")]
    &sph::FluidView,
];

/// A function that gives a quantity's value at the point in a slot.
pub(super) type SlotValues<'a> = Box<dyn Fn(usize) -> f64 + 'a>;

/// A subsystem's answers to the view's questions. A method that is given a member of another subsystem returns `None`.
pub(super) trait SubsystemView {
    /// The colour of a group whose look, material and integrator give it none.
    fn default_color(&self, _group: &Group) -> Option<Color> {
        None
    }

    /// The usual distance between neighbouring points of a member, in m.
    fn point_spacing(&self, _model: &Model, _member: usize) -> Option<f64> {
        None
    }

    /// How a member's points are drawn, if they are not drawn as plain points are.
    fn appearance(&self, _viewer: &Viewer, _member: usize) -> Option<Appearance> {
        None
    }

    /// The values at the two ends of a member's colour scale, in the quantity's unit, for a look that gives none.
    fn color_range(&self, _model: &Model, _member: usize, _quantity: ColorBy) -> Option<[f64; 2]> {
        None
    }

    /// The values of a quantity other than speed at a member's points, for colouring those points.
    fn color_values<'a>(&self, _world: &'a World, _member: usize, _quantity: ColorBy) -> Option<SlotValues<'a>> {
        None
    }

    /// The index of the member whose fluid carries a member of tracers.
    fn carrier(&self, _model: &Model, _tracers: usize) -> Option<usize> {
        None
    }

    /// A path and a value that make a group cheaper in the unseen run that finds the frame.
    fn preview_change(&self, _group: &Group) -> Option<(String, Value)> {
        None
    }

    /// Grows the frame to include places that the unseen run does not reach.
    fn extend_frame(&self, _world: &World, _frame: &mut Bounds) {}

    /// The markers that design mode shows for things that cannot be seen. `radius` is a marker's usual radius, in m.
    fn markers(&self, _world: &World, _radius: f64) -> Vec<Marker> {
        Vec::new()
    }
}
