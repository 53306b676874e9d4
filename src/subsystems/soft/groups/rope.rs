//! A rope between two places.

use super::SoftGroup;
use super::thread::Thread;
use crate::base::error::{Error, Result};
use crate::base::math::{Random, Vec3};
use crate::pipeline::group::{GroupSource, Representation};
use crate::schema::{Effect, record};
use crate::subsystems::soft::SoftMesh;

record! {
    /// A [rope](deformables.md#ropes-and-strands), with its points numbered from `from` to `to`.
    pub struct Rope {
        /// Where its first point is.
        from: Vec3, unit("m"), effect(Effect::Restart), place(), example("[0, 1, 0]"), heading("Shape");
        /// Where its last point is.
        to: Vec3, unit("m"), effect(Effect::Restart), place(), example("[1, 1, 0]");
        /// Its length at rest. The default is the distance between its ends. A longer one starts as an arc.
        length: Option<f64>, unit("m"), positive(), effect(Effect::Restart);
        /// How many pieces it has, which is one fewer than its points.
        segments: u64 = 20, min(1.0), effect(Effect::Restart);
        /// The numbers of the points that never move.
        pinned: Vec<u64> = [], min(0.0), example("[0]");
        /// How all the others start to move.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), effect(Effect::Restart);
        /// Its diameter, which keeps it off obstacles.
        thickness: Option<f64>, unit("m"), positive();
        /// The mass of the whole.
        mass: f64 = 1, unit("kg"), positive(), heading("Material");
        /// The tension for each unit of strain, which is E·A. Without it the rope cannot stretch, which needs `xpbd`.
        stiffness: Option<f64>, unit("N"), positive(), example("40");
        /// The tension for each unit of strain per second.
        damping: f64 = 0, unit("N·s"), min(0.0);
        /// The bending moment for each unit of curvature, which is E·I.
        bending_stiffness: f64 = 0, unit("N·m²"), min(0.0);
        /// The tension that snaps it.
        strength: Option<f64>, unit("N"), positive();
        /// Each point feels −drag·m·v.
        drag: f64 = 0, unit("1/s"), min(0.0);
    }
}

impl GroupSource for Rope {
    fn count(&self) -> usize {
        (self.segments as usize).saturating_add(1)
    }

    fn size_key(&self) -> &'static str {
        "segments"
    }

    fn representation(&self) -> Representation {
        Representation::Meshed
    }
}

impl SoftGroup for Rope {
    fn mesh(&self, _: &mut Random) -> Result<SoftMesh> {
        let Self { mass, stiffness, damping, bending_stiffness, strength, thickness, drag, .. } = *self;
        let (span, segments) = (self.to - self.from, self.segments as usize);
        let length = self.length.unwrap_or(span.length());
        if span.length() <= 1e-9 * self.from.l1_norm() && (self.length.is_none() || segments < 3) {
            let message = "both ends are in one place, so its segments would have no length. Move one, or for a loop give a \"length\".";
            return Err(Error::at("to", message));
        }
        if stiffness.is_none() && length < span.length() * (1.0 - 1e-9) {
            let message = "this does not reach from one end to the other. Lengthen it, or give a \"stiffness\" so that it can stretch.";
            return Err(Error::at("length", message));
        }
        let thread =
            Thread { segments, length, mass, stiffness, damping, bending_stiffness, strength, thickness, drag };
        let mut draft = SoftMesh { character: thread.character(1), ..SoftMesh::default() };
        let is_slack = length > span.length() * (1.0 + 1e-9) && segments > 1;
        let (arc, straight) = (arc(span, length, segments), |number: usize| span * (number as f64 / segments as f64));
        thread.lay(
            &mut draft,
            &|number| self.from + if is_slack { arc(number) } else { straight(number) },
            self.velocity,
            None,
        );
        draft.pin(&self.pinned).map(|()| draft)
    }
}

/// The points of a circular arc that hangs from the origin to `span`, whose equal chords add up to `length`.
fn arc(span: Vec3, length: f64, segments: usize) -> impl Fn(usize) -> Vec3 {
    // Half the angle of the whole arc, by bisection.
    let (count, mut low, mut high) = (segments as f64, 0.0, std::f64::consts::PI);
    let radius = move |half: f64| length / count / (2.0 * libm::sin(half / count));
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        *if 2.0 * radius(middle) * libm::sin(middle) > span.length() { &mut low } else { &mut high } = middle;
    }
    let along = span.direction().unwrap_or(Vec3::X);
    let down = (along * along.y - Vec3::Y)
        .direction()
        .filter(|_| along.y.abs() < 0.999_999)
        .unwrap_or(along.any_perpendicular());
    move |number| {
        let (sine, cosine) = libm::sincos(high * (2.0 * number as f64 / count - 1.0));
        span / 2.0 + (along * sine + down * (cosine - libm::cos(high))) * radius(high)
    }
}
