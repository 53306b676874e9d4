//! What a run reports. These names are the keys that `kinelab run` prints, and the page's `snapshot()` returns.

use crate::base::math::{Fingerprint, Real, Vec3};
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use serde::Serialize;

/// The world at one instant.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// Simulated seconds since the start.
    pub time: f64,
    /// Steps taken. Those that were tried and taken back do not count.
    pub steps: u64,
    /// How many times the forces were evaluated. With several integrators, each step counts its costliest.
    pub force_evaluations: u64,
    /// How many points are alive, fixed ones included.
    pub points: usize,
    /// Identifies the exact bits of every point's motion. It is comparable within one release.
    pub hash: String,
    /// The ledger's sums.
    pub energy: Energy,
    /// The ledger by kind and cause.
    pub ledger: Ledger,
    /// In kg·m/s.
    pub momentum: [f64; 3],
    /// About the origin, spin included, in kg·m²/s.
    pub angular_momentum: [f64; 3],
    /// Each of the scene's measurements by its id, with no value until it has been taken.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub measurements: Vec<(String, Option<f64>)>,
    /// Whether the run has met its condition, in a scene that has a `stop`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<bool>,
    /// The bodies that were asked for.
    pub bodies: Vec<BodyState>,
}

fn as_map<S: serde::Serializer>(pairs: &[(String, Option<f64>)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(id, value)| (id, value)))
}

/// In joules: total − (total at time 0) = supplied − dissipated + error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Energy {
    /// Of motion.
    pub kinetic: f64,
    /// Of position.
    pub potential: f64,
    /// Kinetic plus potential.
    pub total: f64,
    /// What damping, drag, impacts, friction, tearing and viscosity have taken.
    pub dissipated: f64,
    /// What has been put in, less what has been taken out on purpose.
    pub supplied: f64,
    /// What the integrator and the contact solver have made or lost.
    pub error: f64,
}

macro_rules! accounts {
    ($($(#[doc = $help:literal])+ $name:ident { $($(#[doc = $key_help:literal])+ $key:ident: $type:ty,)+ })+) => {$(
        $(#[doc = $help])+
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
        #[non_exhaustive]
        pub struct $name { $($(#[doc = $key_help])+ pub $key: $type,)+ }
    )+};
}

accounts! {
    /// The parts that add up to each sum in [`Energy`].
    Ledger {
        /// By kind of motion.
        kinetic: Kinetic,
        /// By where it is stored.
        potential: Potential,
        /// By cause.
        dissipated: Dissipated,
        /// By source.
        supplied: Supplied,
    }
    /// Kinetic energy, in joules.
    Kinetic {
        /// Of the centres' motion.
        translation: f64,
        /// Of the spheres' spin.
        rotation: f64,
    }
    /// Potential energy, in joules.
    Potential {
        /// In uniform gravity, from zero at the origin.
        gravity: f64,
        /// In springs, ropes, cloth and solids.
        springs: f64,
        /// In the forces that the scene lists.
        fields: f64,
        /// In fluids that are squeezed.
        compression: f64,
        /// In the surfaces of fluids.
        surface: f64,
    }
    /// Energy taken, in joules.
    Dissipated {
        /// By the dampers of springs, ropes, cloth and solids.
        damping: f64,
        /// By drag.
        drag: f64,
        /// By restitution and impact damping.
        impacts: f64,
        /// By sliding, and by rolling resistance.
        friction: f64,
        /// By tearing and cutting, which release what was stored there.
        tearing: f64,
        /// By the viscosity of fluids, the artificial one too.
        viscosity: f64,
    }
    /// Energy put in, in joules.
    Supplied {
        /// By moving air, and by the forces that the scene types.
        driving: f64,
        /// By births and taps, less what deaths and drains took away.
        emitters: f64,
        /// By obstacles that move.
        obstacles: f64,
        /// By pulling bodies.
        hand: f64,
        /// By changing values during the run.
        edits: f64,
    }
}

/// One point's motion.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BodyState {
    /// Its id, `group/number` for a point of a group, or `bodies.N` for a body without one.
    pub id: String,
    /// In m.
    pub position: [f64; 3],
    /// In m/s.
    pub velocity: [f64; 3],
    /// A unit quaternion `[x, y, z, w]`.
    pub orientation: [f64; 4],
    /// In the world's frame, in rad/s.
    pub angular_velocity: [f64; 3],
}

/// Which points a [`Snapshot`] lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bodies {
    /// The scene's bodies, in order.
    #[default]
    Named,
    /// Those, and then the points of each group.
    All,
    /// None.
    None,
}

impl Bodies {
    /// From the word that a flag or a script has for it.
    pub(crate) fn parse(word: &str) -> Result<Self, &'static str> {
        match word {
            "named" => Ok(Self::Named),
            "all" => Ok(Self::All),
            "none" => Ok(Self::None),
            _ => Err("this must be \"named\", \"all\" or \"none\"."),
        }
    }
}

pub fn body_state<R: Real>(state: &State<R>, id: String, slot: usize) -> BodyState {
    let point = state.points.get(slot);
    BodyState {
        id,
        position: point.position.to_array(),
        velocity: point.velocity.to_array(),
        orientation: point.orientation.to_array(),
        angular_velocity: point.spin.to_array(),
    }
}

/// The momentum, and the angular momentum about the origin.
pub fn momenta<R: Real>(state: &State<R>) -> (Vec3, Vec3) {
    let points = state.points.living(0..state.points.len()).flatten().map(|slot| state.points.get(slot));
    points.fold((Vec3::ZERO, Vec3::ZERO), |sums, point| (sums.0 + point.momentum(), sums.1 + point.angular_momentum()))
}

pub fn take<R: Real>(model: &Model, state: &State<R>, listed: Bodies) -> Snapshot {
    let (momentum, angular_momentum) = momenta(state);
    let (mut hash, mut bodies) = (Fingerprint::default(), Vec::new());
    for member in &model.members {
        for (slot, number) in state.roll(member) {
            let point = state.points.get(slot);
            hash = point.motion().fold(hash, |hash, number| hash.with(number.to_bits()));
            if listed == Bodies::All || (listed == Bodies::Named && !member.is_group) {
                let id = if member.is_group { format!("{}/{number}", member.name) } else { member.name.clone() };
                bodies.push(body_state(state, id, slot));
            }
        }
    }
    let ((energy, ledger), gauges) = (state.books(model), model.watch.gauges.iter().zip(&state.readings));
    Snapshot {
        time: state.clock.time,
        steps: state.clock.steps,
        force_evaluations: state.clock.force_evaluations,
        points: state.points.population(),
        hash: hash.to_hex(),
        measurements: gauges.map(|(gauge, reading)| (gauge.id.clone(), reading.value)).collect(),
        stopped: model.watch.stop.is_some().then_some(state.clock.has_stopped),
        energy,
        ledger,
        momentum: momentum.to_array(),
        angular_momentum: angular_momentum.to_array(),
        bodies,
    }
}
