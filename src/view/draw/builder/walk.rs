//! The stages of one step, as arrows from the places where the method looks.

use super::{Stage, plain, rgba};
use crate::base::math::Vec3;
use crate::ode::{TracedEvaluation, TracedState};
use crate::view::draw::list::{Mesh, Solid};
use crate::view::legend;
use crate::view::walk::Walk;

impl Stage<'_> {
    pub(super) fn walk(&mut self, walk: &Walk) {
        let world = self.viewer.lab.world();
        let starts = || walk.slots.iter().map(|&slot| world.position(slot)).cycle();
        let magnified = |start: Vec3, position: Vec3| start + (position - start) * walk.magnification;
        // A velocity is drawn as far as it would carry a point in the whole step.
        let (stride, pull) = (walk.dt * walk.magnification, self.unit / 9.0 / walk.top_acceleration);
        let mut arrows = Vec::new();
        for (index, frame) in walk.frames[..=walk.index].iter().enumerate() {
            let faded =
                |color: crate::schema::Color| if index == walk.index { color } else { color.mix(self.background, 0.7) };
            let (ink, force, velocity) =
                (faded(self.ink), faded(legend::force_color()), faded(legend::velocity_color()));
            for (&TracedEvaluation { state: TracedState { x, v }, a }, start) in frame.evaluations.iter().zip(starts())
            {
                let place = magnified(start, x);
                self.bead(place, 0.006, plain(ink));
                self.stroke(start, place, 1.0, rgba(self.ink, 0.3));
                arrows.push((place, a * pull, force));
                if index == walk.index {
                    arrows.push((place, v * stride, velocity));
                }
            }
        }
        let frame = &walk.frames[walk.index];
        for (&TracedState { x, v }, start) in frame.states.iter().zip(starts()) {
            let place = magnified(start, x);
            self.stroke(start, place, 2.0, rgba(self.ink, 0.7));
            self.bead(place, 0.009, plain(legend::method_color(&self.spec.solver.integrator)));
            if frame.evaluations.is_empty() {
                arrows.push((place, v * stride, legend::velocity_color()));
            }
        }
        self.draw_arrows(&arrows);
    }

    /// `size` is a fraction of the frame.
    fn bead(&mut self, place: Vec3, size: f32, solid: Solid) {
        self.picture.add(Mesh::Sphere, None, true, Solid { position: self.place(place), scale: [size; 3], ..solid });
    }
}
