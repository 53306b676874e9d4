//! Contact materials: restitution, friction and rolling resistance, and the rules that combine those of two sides.

use crate::base::error::{Error, Result};
use crate::schema::record;

record! {
    /// What happens when things touch. A body, a group or an obstacle may set its own restitution, friction and rolling resistance.
    pub struct Contact {
        /// The speed of separation divided by the speed of approach. If both things set their own, the smaller is used.
        restitution: f64 = 1, range(0.0, 1.0);
        /// The coefficient of kinetic friction, which acts while things slide. If both set their own, the geometric mean is used.
        friction: f64 = 0, min(0.0);
        /// The coefficient of static friction, which holds things at rest. It is at least `friction`, which is its default. Two values combine as for `friction`.
        static_friction: Option<f64>, min(0.0);
        /// The greatest torque against rolling and twisting, divided by the normal force times the radius. Two values combine as for `friction`.
        rolling_resistance: f64 = 0, range(0.0, 1.0);
        /// The fraction of its whole velocity that each body loses in an impact. Angular velocity is not affected.
        impact_damping: f64 = 0, range(0.0, 1.0);
    }
}

/// The coefficients that a body, a group or an obstacle sets for itself. `None` defers to the other side of a contact,
/// and then to the scene's [`Contact`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ContactMaterial {
    pub restitution: Option<f64>,
    pub friction: Option<f64>,
    /// The coefficient of static friction as written. [`ContactMaterial::own_static_friction`] applies its default.
    pub static_friction: Option<f64>,
    pub rolling_resistance: Option<f64>,
}

impl ContactMaterial {
    /// The coefficient of static friction that this side brings to a contact. A side that sets only `friction` sets both.
    pub fn own_static_friction(&self) -> Option<f64> {
        self.static_friction.or(self.friction)
    }

    /// Refuses a coefficient of static friction below the kinetic one, which is `scene_friction` if this side sets none.
    pub fn check(&self, scene_friction: f64) -> Result<()> {
        let friction = self.friction.unwrap_or(scene_friction);
        let Some(static_friction) = self.static_friction.filter(|&value| value < friction) else { return Ok(()) };
        let whose = if self.friction.is_some() { "" } else { "the scene's " };
        let message = format!(
            "static friction cannot be less than kinetic friction, but this is {static_friction} and {whose}\"friction\" is \
             {friction}. Raise \"static_friction\", or lower \"friction\"."
        );
        Err(Error::at("static_friction", message))
    }
}

impl Contact {
    /// Refuses a coefficient of static friction below the kinetic one.
    pub fn check(&self) -> Result<()> {
        let friction = Some(self.friction);
        ContactMaterial { friction, static_friction: self.static_friction, ..Default::default() }.check(self.friction)
    }
}

/// Reads the [`ContactMaterial`] of a record that has the keys `restitution`, `friction`, `static_friction` and
/// `rolling_resistance`.
macro_rules! material_of {
    ($record:expr) => {
        $crate::collision::ContactMaterial {
            restitution: $record.restitution,
            friction: $record.friction,
            static_friction: $record.static_friction,
            rolling_resistance: $record.rolling_resistance,
        }
    };
}
pub(crate) use material_of;

/// The coefficients that hold at a contact, combined from the materials of its two sides.
#[derive(Clone, Copy)]
pub struct PairMaterial {
    /// The coefficient of restitution e: the speed of separation after an impact, over the speed of approach.
    pub restitution: f64,
    /// The coefficient of kinetic friction μₖ: the friction force of a sliding contact, over its normal force.
    pub friction: f64,
    /// The coefficient of static friction μₛ: the greatest friction force of a sticking contact, over its normal force.
    /// It is never below μₖ, so a contact is frictionless only if μₛ is 0.
    pub static_friction: f64,
    /// The coefficient of rolling resistance c: the greatest torque, over the normal force times the reduced radius.
    pub rolling_resistance: f64,
}

/// A scene's contact materials, to which bodies and colliders refer by index. Material 0 sets no coefficient.
#[derive(Clone)]
pub struct MaterialTable {
    materials: Vec<ContactMaterial>,
    /// The scene's coefficients, which hold where neither side of a contact sets its own.
    defaults: PairMaterial,
    /// The fraction of its whole velocity that each body loses in an impact.
    pub impact_damping: f64,
}

impl MaterialTable {
    /// A table with the scene's default coefficients, and only material 0.
    pub fn new(contact: &Contact) -> Self {
        let &Contact { restitution, friction, static_friction, rolling_resistance, impact_damping } = contact;
        let static_friction = static_friction.unwrap_or(friction);
        Self {
            materials: vec![ContactMaterial::default()],
            defaults: PairMaterial { restitution, friction, static_friction, rolling_resistance },
            impact_damping,
        }
    }

    /// Adds a material to the table, and returns its index. A material that sets no coefficient has index 0.
    pub fn add(&mut self, material: ContactMaterial) -> u32 {
        if material == ContactMaterial::default() {
            return 0;
        }
        self.materials.push(material);
        self.materials.len() as u32 - 1
    }

    /// The coefficients of a contact between the materials with these two indices.
    #[inline(always)]
    pub fn pair_material(&self, first: u32, second: u32) -> PairMaterial {
        if first | second == 0 { self.defaults } else { self.combine(first, second) }
    }

    /// The fraction of a contact's speed of approach that an impact gives back, with the scene's impact damping included.
    #[inline]
    pub fn effective_restitution(&self, material: &PairMaterial) -> f64 {
        material.restitution * (1.0 - self.impact_damping)
    }

    /// The material with an index.
    pub fn get(&self, index: u32) -> ContactMaterial {
        self.materials[index as usize]
    }

    /// Whether a contact between the materials with these two indices has any friction.
    #[inline(always)]
    pub fn has_friction(&self, first: u32, second: u32) -> bool {
        self.materials[first as usize].friction != Some(0.0) && self.pair_material(first, second).friction > 0.0
    }

    /// Combines two materials. Where both set a coefficient, restitution takes the smaller value, and friction and
    /// rolling resistance take the geometric mean. The two coefficients of friction may come from different sides, so the
    /// static one is raised to the kinetic one if it would be less.
    fn combine(&self, first: u32, second: u32) -> PairMaterial {
        let (a, b) = (&self.materials[first as usize], &self.materials[second as usize]);
        let defaults = self.defaults;
        let merge =
            |a: Option<f64>, b: Option<f64>, rule: fn(f64, f64) -> f64| a.zip(b).map(|(a, b)| rule(a, b)).or(a).or(b);
        let geometric_mean = |a: f64, b: f64| (a * b).sqrt();
        let friction = merge(a.friction, b.friction, geometric_mean).unwrap_or(defaults.friction);
        let static_friction = merge(a.own_static_friction(), b.own_static_friction(), geometric_mean);
        PairMaterial {
            restitution: merge(a.restitution, b.restitution, f64::min).unwrap_or(defaults.restitution),
            friction,
            static_friction: static_friction.unwrap_or(defaults.static_friction).max(friction),
            rolling_resistance: merge(a.rolling_resistance, b.rolling_resistance, geometric_mean)
                .unwrap_or(defaults.rolling_resistance),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pairs_static_friction_is_combined_as_its_kinetic_friction_and_is_never_less() {
        let contact = Contact {
            restitution: 1.0,
            friction: 0.25,
            static_friction: Some(0.5),
            rolling_resistance: 0.0,
            impact_damping: 0.0,
        };
        let unset = (None, None);
        for (first, second, expected) in [
            (unset, unset, (0.25, 0.5)),
            ((Some(0.0), None), unset, (0.0, 0.0)),
            ((None, Some(0.75)), unset, (0.25, 0.75)),
            ((Some(0.25), Some(1.0)), (Some(0.0625), None), (0.125, 0.25)),
            ((None, Some(0.25)), (Some(1.0), None), (1.0, 1.0)),
        ] {
            let mut table = MaterialTable::new(&contact);
            let [first, second] = [first, second].map(|(friction, static_friction)| {
                table.add(ContactMaterial { friction, static_friction, ..Default::default() })
            });
            for pair in [table.pair_material(first, second), table.pair_material(second, first)] {
                assert_eq!((pair.friction, pair.static_friction), expected);
            }
        }
    }
}
