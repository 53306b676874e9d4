//! What each contact carried in the last step. It is part of a run's state, since the solvers start from it.

use super::friction::Impulse;
use super::mover::NONE;
use crate::base::math::Vec3;

/// Marks the second half of a key as a wall's number.
pub(super) const WALL: u32 = 1 << 31;

/// The forces are divided by the pair's reduced mass, which keeps them within the range of f32.
#[derive(Clone, Copy)]
pub struct CachedContact {
    /// The lower slot, and the higher or a wall.
    pub(super) key: [u32; 2],
    pub(super) normal: Vec3<f32>,
    pub(super) push: f32,
    pub(super) grip: Vec3<f32>,
    pub(super) roll: Vec3<f32>,
    /// The part of `push` that an exact solve gave at the start of the step.
    pub(super) opening: f32,
    /// In a crowd: a running mean of `push`, and about what it has to bear, over the distance at which the pair touches.
    pub(super) mean: f32,
    pub(super) strain: f32,
}

impl CachedContact {
    /// `scale` turns the impulses into accelerations.
    #[inline]
    pub(super) fn new(key: [u32; 2], normal: Vec3, impulse: Impulse, scale: f64) -> Self {
        let Impulse { push, grip, roll } = impulse.scaled(scale);
        Self {
            key,
            normal: normal.cast(),
            push: push as f32,
            grip: grip.cast(),
            roll: roll.cast(),
            opening: 0.0,
            mean: push as f32,
            strain: 0.0,
        }
    }

    /// The impulses that it would give along a new normal. `scale` is the reduced mass times the time.
    #[inline]
    pub(super) fn impulse(&self, normal: Vec3, scale: f64) -> Impulse {
        Impulse {
            push: self.push.into(),
            grip: super::friction::across(self.grip.cast(), normal),
            roll: self.roll.cast(),
        }
        .scaled(scale)
    }

    /// The normal force and the friction on the point in a slot, if it is in this pair.
    pub fn forces_on(&self, slot: usize, inverse_mass: impl Fn(usize) -> f64) -> Option<[Vec3; 2]> {
        let side = self.key.iter().position(|&own| own as usize == slot)?;
        let lightness: f64 =
            self.key.iter().filter(|&&own| own & WALL == 0).map(|&own| inverse_mass(own as usize)).sum();
        Some([self.normal * self.push, self.grip].map(|force| force.cast() * ([1.0, -1.0][side] / lightness)))
    }
}

/// Finds a pair's load, through a linked list for each slot.
#[derive(Default)]
pub(super) struct Index {
    heads: Vec<u32>,
    /// Each load's key, and the load before it with the same first slot.
    links: Vec<([u32; 2], u32)>,
    /// The largest of their strains.
    pub strain: f32,
}

impl Index {
    pub fn fill(&mut self, loads: &[CachedContact]) {
        self.links.drain(..).for_each(|([slot, _], _)| self.heads[slot as usize] = NONE);
        self.strain = 0.0;
        for (load, index) in loads.iter().zip(0..) {
            let slot = load.key[0] as usize;
            if slot >= self.heads.len() {
                self.heads.resize(slot + 1, NONE);
            }
            self.links.push((load.key, std::mem::replace(&mut self.heads[slot], index)));
            self.strain = if load.strain > self.strain { load.strain } else { self.strain };
        }
    }

    /// Of two for one pair, the later counts.
    #[inline]
    pub fn find(&self, [slot, other]: [u32; 2]) -> Option<usize> {
        let mut index = *self.heads.get(slot as usize)? as usize;
        loop {
            let &([_, own], before) = self.links.get(index)?;
            if own == other {
                return Some(index);
            }
            index = before as usize;
        }
    }
}
