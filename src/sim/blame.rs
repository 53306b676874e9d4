//! Finds the force that is likely to blame for numbers that have stopped being finite.

use crate::base::math::Real;
use crate::dynamics::forces::Singularity;
use crate::dynamics::points::Points;
use crate::pipeline::model::Model;

/// A force that could blow up in some state.
pub struct Suspect {
    /// The force's index in the scene's `forces`.
    pub force: usize,
    /// A sentence, without its full stop, that names the points and says what is wrong there.
    pub reason: String,
}

/// The likeliest suspect at a time. Driving forces are asked first, since a formula only answers if it really has no value.
pub fn find_suspect<R: Real>(model: &Model, points: &Points<R>, time: f64) -> Option<Suspect> {
    let fields = || model.forces.fields.iter().enumerate();
    let among = |drives: bool| fields().filter(move |(_, (force, _))| force.properties().supplies_energy == drives);
    among(true).chain(among(false)).find_map(|(index, (force, reach))| {
        let Singularity { slots, predicate } = force.law().find_singularity(reach, points, time)?;
        Some(Suspect { force: index, reason: format!("{} {predicate}", model.names_of(&slots)) })
    })
}
