//! An island: some bodies that can touch each other in a step, with their rods, welds and contacts, and the rows of those.

use super::pair::Pair;
use crate::collision::narrow_phase::Partner;
use crate::collision::shapes::{Ball, Feature, FeatureId};
use crate::collision::{KinematicState, StaticColliders};
use crate::dynamics::constraints::contact::{Contact, ContactKinematics, ContactModes};
use crate::dynamics::constraints::rods::Rod;
use crate::dynamics::constraints::rows::{BodyRef, Rows, Support};
use crate::dynamics::constraints::weld::{Carrier, Weld};
use crate::dynamics::points::Point;

/// One body of an island.
#[derive(Clone, Copy)]
pub struct IslandBody {
    pub slot: usize,
    /// The index of the body's part. A fixed body is in none.
    pub part: usize,
    pub reference: BodyRef,
    /// The ball that the body's centre must stay in, for the island's pairs to be all that it can meet.
    pub searched: Ball,
    /// Whether the body will be welded to the next thing that it hits.
    pub sticks: bool,
    /// Whether a force or a weld depends on the body's orientation.
    pub is_oriented: bool,
}

/// A rod of an island.
pub struct IslandRod {
    pub rod: Rod,
    /// The rod's index among the scene's.
    pub index: usize,
    /// The indices in the island of the rod's two ends.
    pub ends: [usize; 2],
}

/// A weld of an island, with its two sides as a pair would have them.
pub struct IslandWeld {
    pub weld: Weld,
    pub rider: usize,
    pub carrier: Partner,
}

/// A pair that touches, at one feature of its partner.
#[derive(Clone, Copy)]
pub struct Touch {
    /// The index of the pair.
    pub pair: usize,
    pub feature_id: FeatureId,
    pub feature: Feature,
    pub modes: ContactModes,
    /// The contact as it was when its rows were last built.
    pub kinematics: ContactKinematics,
    /// The index of the contact's normal constraint among those rows. Its friction and its rolling resistance follow.
    pub first_constraint: usize,
    /// The speed at the contact that is only rounding, in m/s.
    pub speed_rounding: f64,
    /// The speed of opening, in m/s, up to which an impact elsewhere leaves the contact free to bear a load at once.
    pub captured_speed: f64,
    /// The value at which the guard on each kind of slip has its root, in m/s. It is zero, or the trace of an earlier slip.
    pub least_slips: [f64; 2],
}

/// The bodies of one island, and what joins them.
#[derive(Default)]
pub struct Island {
    /// The free bodies in order of their slots, and then the fixed ones that they are joined to or may touch.
    pub bodies: Vec<IslandBody>,
    pub free_count: usize,
    pub rods: Vec<IslandRod>,
    pub welds: Vec<IslandWeld>,
    pub pairs: Vec<Pair>,
    /// The indices of the moving obstacles that any pair or weld has.
    pub motions: Vec<usize>,
}

/// The island's bodies and the moving obstacles, at one instant.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub points: &'a [Point],
    pub obstacles: &'a [KinematicState],
    pub colliders: &'a StaticColliders,
}

impl IslandWeld {
    /// Whether the weld joins a body to a partner.
    pub fn joins(&self, body: usize, partner: Partner) -> bool {
        let is_reversed = partner == Partner::Body(self.rider as u32) && self.carrier == Partner::Body(body as u32);
        is_reversed || (self.rider, self.carrier) == (body, partner)
    }
}

impl Island {
    /// Empties the island, which is to have this many free bodies.
    pub fn clear(&mut self, free_count: usize) {
        self.free_count = free_count;
        self.bodies.clear();
        self.rods.clear();
        self.welds.clear();
        self.pairs.clear();
        self.motions.clear();
    }

    /// Adds a weld, which depends on the orientations of both its sides.
    pub fn add_weld(&mut self, weld: IslandWeld) {
        self.bodies[weld.rider].is_oriented = true;
        if let Partner::Body(carrier) = weld.carrier {
            self.bodies[carrier as usize].is_oriented = true;
        }
        self.welds.push(weld);
    }

    pub fn free_bodies(&self) -> &[IslandBody] {
        &self.bodies[..self.free_count]
    }

    /// A partner as the state names it, by its slot and not by its index in the island.
    pub fn in_state(&self, partner: Partner) -> Carrier {
        match partner {
            Partner::Body(index) => Carrier::Body(self.bodies[index as usize].slot),
            Partner::Collider(index) => Carrier::Collider(index),
        }
    }

    /// A partner as a constraint sees it.
    #[inline]
    pub fn support<'a>(&self, partner: Partner, placement: Placement<'a>) -> Support<'a> {
        match partner {
            Partner::Body(index) => {
                Support::Body(self.bodies[index as usize].reference, &placement.points[index as usize])
            }
            Partner::Collider(index) => {
                Support::Obstacle(placement.obstacles.get(placement.colliders.list[index as usize].motion as usize))
            }
        }
    }

    /// Measures a contact.
    #[inline]
    pub fn kinematics(&self, pair: &Pair, feature: &Feature, placement: Placement) -> ContactKinematics {
        ContactKinematics::new(&placement.points[pair.body], self.support(pair.partner, placement), feature)
    }

    /// Replaces `rows` with those of the rods, then of the welds, and then of some contacts, which it measures.
    pub fn build_rows(&self, placement: Placement, touches: &mut [Touch], rows: &mut Rows) {
        let points = placement.points;
        rows.clear();
        for &IslandRod { ref rod, ends: [first, second], .. } in &self.rods {
            let bodies = [self.bodies[first].reference, self.bodies[second].reference];
            rod.add_row(rows, bodies, [&points[first], &points[second]]);
        }
        for &IslandWeld { ref weld, rider, carrier } in &self.welds {
            weld.add_rows(rows, self.bodies[rider].reference, &points[rider], self.support(carrier, placement));
        }
        for touch in touches {
            let pair = &self.pairs[touch.pair];
            touch.kinematics = self.kinematics(pair, &touch.feature, placement);
            touch.first_constraint = rows.constraints.len();
            let (support, support_radius) = match pair.partner {
                Partner::Body(other) => (self.bodies[other as usize].reference, points[other as usize].radius),
                Partner::Collider(_) => (BodyRef::default(), 0.0),
            };
            let contact = Contact {
                kinematics: &touch.kinematics,
                material: &pair.material,
                bodies: [self.bodies[pair.body].reference, support],
                radii: [points[pair.body].radius, support_radius],
                gap: touch.kinematics.distance - pair.contact_distance,
                rounding: pair.precision / 4.0,
            };
            contact.add_rows(rows, &touch.modes);
        }
    }

    /// The index among the rows of a contact's friction constraint and of its rolling constraint, where it has them.
    #[inline]
    pub fn friction_constraints(&self, touch: &Touch) -> [Option<usize>; 2] {
        let [has_friction, has_rolling] = touch.kinematics.has_frictions(&self.pairs[touch.pair].material);
        let next = touch.first_constraint + 1;
        [has_friction.then_some(next), has_rolling.then_some(next + usize::from(has_friction))]
    }
}
