//! Islands: the sets of bodies that resting contacts connect.
//!
//! This phase decides which pairs rest, and which solver takes each. The contacts of a **large island** go to the
//! sub-stepped solver, and all other resting contacts to the direct solver. No island is ever put to sleep.

use super::body::SolverBody;
use super::broad_phase::Candidates;
use super::pair::{ContactPair, add_pair};
use super::warm_start::WarmStart;
use crate::collision::narrow_phase::Partner;
use crate::collision::{ContactStep, NONE};

/// The tuning of the islands.
struct IslandSettings {
    /// The number of bodies from which on an island is large. The direct solver cannot converge on so many in the time
    /// that a step may take.
    large_size: u32,
    /// The number of bodies from which on an island is of medium size.
    medium_size: u32,
    /// The number of bodies in all the medium and large islands together, from which on the medium ones count as large.
    max_medium_total: usize,
    /// The contact margin of a sphere in a large island, as a fraction of its radius. It is a quarter of the broad phase's.
    margin: f64,
    /// The factor on the speed of a sphere in a large island, which allows for its being pushed faster during the step.
    speed_factor: f64,
}

const SETTINGS: IslandSettings =
    IslandSettings { large_size: 32, medium_size: 4, max_medium_total: 64, margin: 0.005, speed_factor: 1.25 };

/// A contact of a large island, as the sub-stepped solver receives it.
#[derive(Clone, Copy)]
pub struct IslandContact {
    /// The indices of the two bodies. The second is [`NONE`] for a contact with a collider.
    pub bodies: [u32; 2],
    /// The index of the contact's pair, or [`NONE`] for a plastic pair of spheres, which needs none.
    pub pair: u32,
}

/// The islands as disjoint sets: a union-find forest, with union by size and path halving.
#[derive(Default)]
struct DisjointSets {
    /// The parent of each body in its tree. A root is its own parent.
    parents: Vec<u32>,
    /// The number of free bodies in each root's tree. After [`Self::finish`], every body has the size of its island.
    sizes: Vec<u32>,
    /// The size of the smallest island that is large in this step.
    large_size: u32,
}

impl DisjointSets {
    /// Makes each body an island of its own. A fixed body has size zero, and like a collider it joins no island.
    fn reset(&mut self, bodies: &[SolverBody]) {
        self.parents.clear();
        self.parents.extend(0..bodies.len() as u32);
        self.sizes.clear();
        self.sizes.extend(bodies.iter().map(|body| u32::from(body.inverse_mass > 0.0)));
    }

    #[inline(always)]
    fn root(&mut self, mut body: usize) -> usize {
        while self.parents[body] as usize != body {
            self.parents[body] = self.parents[self.parents[body] as usize];
            body = self.parents[body] as usize;
        }
        body
    }

    /// Merges the islands of two bodies, unless either body is fixed.
    #[inline(always)]
    fn unite(&mut self, [a, b]: [u32; 2]) {
        // In a pile, most bodies already have the same root as their parent.
        if self.parents[a as usize] == self.parents[b as usize] {
            return;
        }
        let (a, b) = (self.root(a as usize), self.root(b as usize));
        let (smaller, larger) = if self.sizes[a] < self.sizes[b] { (a, b) } else { (b, a) };
        if a != b && self.sizes[smaller] > 0 {
            self.parents[smaller] = larger as u32;
            self.sizes[larger] = self.sizes[a] + self.sizes[b];
        }
    }

    /// Gives each body the size of its island once all have been merged, and decides which size is large.
    fn finish(&mut self) {
        for body in 0..self.sizes.len() {
            let root = self.root(body);
            self.sizes[body] = self.sizes[root];
        }
        let medium_total = self.sizes.iter().filter(|&&size| size >= SETTINGS.medium_size).count();
        self.large_size =
            if medium_total >= SETTINGS.max_medium_total { SETTINGS.medium_size } else { SETTINGS.large_size };
    }

    #[inline(always)]
    fn is_in_large_island(&self, body: u32) -> bool {
        self.sizes.get(body as usize).is_some_and(|size| *size >= self.large_size)
    }
}

/// The islands of one step.
#[derive(Default)]
pub struct Islands {
    sets: DisjointSets,
    /// The contacts of all the large islands, which the sub-stepped solver takes.
    pub large_contacts: Vec<IslandContact>,
}

impl Islands {
    /// Marks the pairs that rest, builds the islands, and lists the contacts of the large ones. Each plastic pair of
    /// `candidates` becomes either such a contact or an ordinary pair.
    pub fn build(
        &mut self,
        bodies: &mut [SolverBody],
        pairs: &mut Vec<ContactPair>,
        candidates: &mut Candidates,
        warm_start: WarmStart,
        step: &ContactStep,
    ) {
        self.large_contacts.clear();
        let mut edge_count = candidates.plastic_pairs.len();
        for pair in pairs.iter_mut() {
            classify(pair, bodies, warm_start, step);
            edge_count +=
                usize::from((pair.is_resting || pair.is_jammed) && matches!(pair.geometry.second, Partner::Body(_)));
        }
        // An island of n bodies has at least n − 1 edges, so with fewer there is no large one to look for.
        if edge_count + 1 >= SETTINGS.large_size as usize {
            self.connect(bodies, pairs, &candidates.plastic_pairs);
            self.mark_bodies(bodies, candidates, step);
            self.take_pairs(bodies, pairs, candidates, step);
        } else {
            self.sets.sizes.clear();
        }

        let first_new = pairs.len();
        let Candidates { balls, plastic_pairs, .. } = candidates;
        for &indices @ [a, b] in plastic_pairs.iter() {
            if self.sets.is_in_large_island(a) || self.sets.is_in_large_island(b) {
                if balls[a as usize].touches(&balls[b as usize]) {
                    self.large_contacts.push(IslandContact { bodies: indices, pair: NONE });
                }
            } else {
                add_pair(pairs, bodies, a, Partner::Body(b), step, step.dt);
            }
        }
        pairs[first_new..].iter_mut().for_each(|pair| classify(pair, bodies, warm_start, step));
    }

    /// Whether any large island has a contact in this step.
    #[inline]
    pub fn has_large_island(&self) -> bool {
        !self.large_contacts.is_empty()
    }

    /// Merges the islands of the two bodies of each plastic, resting or jammed pair.
    #[inline(always)]
    fn connect(&mut self, bodies: &mut [SolverBody], pairs: &[ContactPair], plastic_pairs: &[[u32; 2]]) {
        self.sets.reset(bodies);
        plastic_pairs.iter().for_each(|&pair| self.sets.unite(pair));
        for pair in pairs.iter().filter(|pair| pair.is_resting || pair.is_jammed) {
            if let Partner::Body(second) = pair.geometry.second {
                self.sets.unite([pair.geometry.first, second]);
                pair.sides().for_each(|(index, _)| bodies[index].is_jammed |= pair.is_jammed);
            }
        }
        self.sets.finish();
    }

    /// Marks the bodies of the large islands, and tightens the balls that decide which plastic pairs become contacts.
    ///
    /// A pile holds itself up, so the broad phase's reach, which lets each body fall freely, would be mostly wasted in it.
    #[inline(always)]
    fn mark_bodies(&self, bodies: &mut [SolverBody], candidates: &mut Candidates, step: &ContactStep) {
        let speed = |body: &SolverBody| body.path.start_velocity.length();
        let mean_speed = bodies.iter().map(speed).sum::<f64>() / bodies.len() as f64;
        for ((body, ball), index) in bodies.iter_mut().zip(candidates.balls.iter_mut()).zip(0..) {
            body.is_in_large_island = self.sets.is_in_large_island(index);
            let expected_speed = SETTINGS.speed_factor * speed(body)
                + mean_speed
                + body.path.free_acceleration.l1_norm() * step.dt / 2.0;
            ball.radius = body.radius * (1.0 + SETTINGS.margin) + expected_speed * step.dt;
        }
    }

    /// Hands each pair of a large island to the sub-stepped solver, unless the pair may bounce.
    ///
    /// Inelastic impacts within a pile would collapse into rest at once, so only what strikes it from outside bounces.
    #[inline(always)]
    fn take_pairs(
        &mut self,
        bodies: &[SolverBody],
        pairs: &mut [ContactPair],
        candidates: &Candidates,
        step: &ContactStep,
    ) {
        for (pair, pair_index) in pairs.iter_mut().zip(0..) {
            let cannot_bounce = |index: usize| {
                let is_inside_pile = pair.effective_restitution(step) < 1.0 && bodies[index].is_jammed;
                candidates.slow_materials[index].is_some()
                    && bodies[index].is_in_large_island
                    && (is_inside_pile || pair.is_plastic(step))
            };
            pair.is_substepped = pair.sides().any(|(index, _)| bodies[index].is_in_large_island)
                && (pair.is_resting || pair.is_jammed || pair.sides().all(|(index, _)| cannot_bounce(index)));
            if pair.is_substepped {
                let second = if let Partner::Body(second) = pair.geometry.second { second } else { NONE };
                self.large_contacts.push(IslandContact { bodies: [pair.geometry.first, second], pair: pair_index });
                pair.is_resting = true;
            }
        }
    }
}

/// Looks a pair up in the contact cache, and decides whether it is resting and whether it is jammed as the step begins.
///
/// A pair rests if it can touch within the step, and approaches no faster than its resting speed.
#[inline]
fn classify(pair: &mut ContactPair, bodies: &[SolverBody], warm_start: WarmStart, step: &ContactStep) {
    pair.cached = warm_start.find(pair.cache_key(bodies)).map_or(NONE, |entry| entry as u32);
    let geometry = &pair.geometry;
    let normal = geometry.anchor_normal(step, step.dt);
    let velocity = geometry.relative(bodies, |body| body.path.start_velocity)
        - geometry.collider_velocity(bodies, normal, step, step.dt);
    let normal_velocity = velocity.dot(normal);
    let touching_gap = pair.fall_distance(bodies, step) + geometry.rounding;
    pair.is_resting = geometry.initial_gap + normal_velocity * step.dt <= touching_gap
        && -normal_velocity <= pair.resting_speed(bodies, normal, step);
    let is_pressed =
        pair.cached != NONE && pair.effective_restitution(step) < 1.0 && geometry.initial_gap <= touching_gap;
    pair.is_jammed = is_pressed || geometry.initial_gap < -geometry.rounding;
}
