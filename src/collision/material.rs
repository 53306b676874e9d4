//! What things are made of, as far as touching goes.

use crate::schema::record;

record! {
    /// What happens when things touch. A body, a group or an obstacle may have its own of the first three.
    pub struct Contact {
        /// The speed of parting, as a fraction of the speed of approach. Where both sides set their own, the smaller counts.
        restitution: f64 = 1, range(0.0, 1.0);
        /// Coulomb's coefficient, for sticking and sliding alike. Where both sides set their own, the geometric mean counts.
        friction: f64 = 0, min(0.0);
        /// The most torque against rolling and twisting, as a fraction of the normal force times the radius. Two combine as frictions do.
        rolling_resistance: f64 = 0, range(0.0, 1.0);
        /// The fraction of its whole velocity that each body loses in an impact. Spin is left alone.
        impact_damping: f64 = 0, range(0.0, 1.0);
    }
}

/// What one thing sets in place of the scene's values.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ContactMaterial {
    pub restitution: Option<f64>,
    pub friction: Option<f64>,
    pub rolling_resistance: Option<f64>,
}

/// The [`ContactMaterial`] of a record that has those three keys.
macro_rules! material_of {
    ($record:expr) => {
        $crate::collision::ContactMaterial {
            restitution: $record.restitution,
            friction: $record.friction,
            rolling_resistance: $record.rolling_resistance,
        }
    };
}
pub(crate) use material_of;

/// What holds between two things.
#[derive(Clone, Copy)]
pub struct PairMaterial {
    pub restitution: f64,
    pub friction: f64,
    pub rolling_resistance: f64,
}

/// A scene's finishes, which things name by number. The first sets nothing.
#[derive(Clone)]
pub struct MaterialTable {
    finishes: Vec<ContactMaterial>,
    usual: PairMaterial,
    pub impact_damping: f64,
}

impl MaterialTable {
    pub fn new(&Contact { restitution, friction, rolling_resistance, impact_damping }: &Contact) -> Self {
        Self {
            finishes: vec![ContactMaterial::default()],
            usual: PairMaterial { restitution, friction, rolling_resistance },
            impact_damping,
        }
    }

    pub fn number(&mut self, finish: ContactMaterial) -> u32 {
        if finish == ContactMaterial::default() {
            return 0;
        }
        self.finishes.push(finish);
        self.finishes.len() as u32 - 1
    }

    #[inline(always)]
    pub fn bond(&self, first: u32, second: u32) -> PairMaterial {
        if first | second == 0 { self.usual } else { self.combined(first, second) }
    }

    pub fn finish(&self, number: u32) -> ContactMaterial {
        self.finishes[number as usize]
    }

    /// Whether a bond has any friction.
    #[inline(always)]
    pub fn grips(&self, first: u32, second: u32) -> bool {
        self.finishes[first as usize].friction != Some(0.0) && self.bond(first, second).friction > 0.0
    }

    fn combined(&self, first: u32, second: u32) -> PairMaterial {
        let (a, b, usual) = (&self.finishes[first as usize], &self.finishes[second as usize], self.usual);
        let either =
            |a: Option<f64>, b: Option<f64>, both: fn(f64, f64) -> f64| a.zip(b).map(|(a, b)| both(a, b)).or(a).or(b);
        let mean = |a: f64, b: f64| (a * b).sqrt();
        PairMaterial {
            restitution: either(a.restitution, b.restitution, f64::min).unwrap_or(usual.restitution),
            friction: either(a.friction, b.friction, mean).unwrap_or(usual.friction),
            rolling_resistance: either(a.rolling_resistance, b.rolling_resistance, mean)
                .unwrap_or(usual.rolling_resistance),
        }
    }
}
