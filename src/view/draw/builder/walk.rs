//! Draws the stages of one step, as arrows from the places where the integrator evaluates the forces.

use super::Builder;
use super::materials::plain_solid;
use super::primitives::{Arrow, LineStyle};
use crate::base::math::Vec3;
use crate::ode::{TracedEvaluation, TracedState};
use crate::schema::Color;
use crate::view::draw::list::Mesh;
use crate::view::legend;
use crate::view::walk::Walk;

/// The number of times that the arrow of the greatest acceleration fits along the frame's diagonal.
const ACCELERATIONS_PER_FRAME: f64 = 9.0;
/// The fraction of the background that is mixed into the colours of earlier statements.
const EARLIER_FADE: f32 = 0.7;
/// The radius of the sphere at a place where forces are evaluated, in picture units.
const EVALUATION_RADIUS: f32 = 0.006;
/// The line from a point's start to a place where forces are evaluated.
const EVALUATION_LINE: LineStyle = LineStyle { width: 1.0, opacity: 0.3 };
/// The radius of the sphere at a point's position after the statement that is shown, in picture units.
const STATE_RADIUS: f32 = 0.009;
/// The line from a point's start to its position after the statement that is shown.
const STATE_LINE: LineStyle = LineStyle { width: 2.0, opacity: 0.7 };

impl Builder<'_> {
    pub(super) fn add_walk(&mut self, walk: &Walk) {
        let world = self.viewer.lab.world();
        let starts = || walk.slots.iter().map(|&slot| world.position(slot)).cycle();
        let magnified = |start: Vec3, position: Vec3| start + (position - start) * walk.magnification;
        // A velocity is drawn as far as it would carry a point in the whole step.
        let velocity_scale = walk.dt * walk.magnification;
        let acceleration_scale = self.unit / ACCELERATIONS_PER_FRAME / walk.top_acceleration;
        let background = self.background;
        let mut arrows = Vec::new();
        for (index, statement) in walk.statements[..=walk.index].iter().enumerate() {
            let is_shown = index == walk.index;
            let faded = |color: Color| if is_shown { color } else { color.mix(background, EARLIER_FADE) };
            for (&TracedEvaluation { state: TracedState { x, v }, a }, start) in
                statement.evaluations.iter().zip(starts())
            {
                let tail = magnified(start, x);
                self.add_sphere(Mesh::Sphere, tail, EVALUATION_RADIUS, plain_solid(faded(self.ink)));
                self.add_line(start, tail, EVALUATION_LINE.pen(self.ink));
                arrows.push(Arrow { tail, vector: a * acceleration_scale, color: faded(legend::force_color()) });
                if is_shown {
                    arrows.push(Arrow { tail, vector: v * velocity_scale, color: legend::velocity_color() });
                }
            }
        }
        let statement = &walk.statements[walk.index];
        let method_color = legend::method_color(world.model().solver.integrator());
        for (&TracedState { x, v }, start) in statement.states.iter().zip(starts()) {
            let tail = magnified(start, x);
            self.add_line(start, tail, STATE_LINE.pen(self.ink));
            self.add_sphere(Mesh::Sphere, tail, STATE_RADIUS, plain_solid(method_color));
            if statement.evaluations.is_empty() {
                arrows.push(Arrow { tail, vector: v * velocity_scale, color: legend::velocity_color() });
            }
        }
        self.add_arrows(&arrows);
    }
}
