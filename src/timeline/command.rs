//! The things that a user can do to a running world.

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::math::Vec3;
use crate::dynamics::forces::hand::Hand;
use crate::schema::Effect;
use crate::sim::World;
use crate::subsystems::soft::Blade;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Set { path: String, value: Value },
    Pull { point: String, target: Vec3, rate: f64 },
    LetGo,
    Cut(Blade),
    Promote { point: String },
}

/// Each command with the number of steps that had been taken when it was given, in order.
pub type Log = Vec<(u64, Command)>;

impl Command {
    pub fn is_pull(&self) -> bool {
        matches!(self, Self::Pull { .. })
    }

    pub fn needs_points(&self) -> bool {
        !matches!(self, Self::Pull { .. } | Self::LetGo)
    }

    /// The world must have been audited.
    pub fn apply(&self, world: &mut World) -> Result<()> {
        match self {
            Self::Set { path, value } => return world.set(path, value.clone()),
            Self::Pull { point, target, rate } => {
                // A drain may have taken it.
                let hand = Hand { slot: world.slot_of(point)?, target: *target, rate: *rate };
                world.pull(world.is_real(hand.slot).then_some(hand))
            }
            Self::Promote { point } => world.promote(world.slot_of(point)?),
            Self::LetGo => world.pull(None),
            Self::Cut(blade) => world.cut(*blade),
        }
        Ok(())
    }
}

/// Checks a log from outside against the world that it starts from, without running it.
pub fn check_log(log: &Log, world: &World) -> Result<()> {
    if log.is_empty() {
        return Ok(());
    }
    let spec = &world.scene().spec;
    let items = spec.bodies.len() + spec.springs.len() + spec.obstacles.len() + spec.decorations.len();
    let elements = world.wear().broken.len();
    let wet: usize =
        world.model().waters.fluids.iter().map(|water| 20 * world.model().members[water.member].slots.len()).sum();
    let cost = |command: &Command| match command {
        Command::Set { .. } => {
            1000 + 50 * (items + elements)
                + if elements + wet > 0 { world.model().slot_count() + wet } else { world.model().effort }
        }
        Command::Promote { .. } => 10 + wet,
        Command::Cut(_) => 10 + elements,
        _ => 10 + items,
    };
    if log.iter().fold(0_usize, |work, (_, command)| work.saturating_add(cost(command))) > limits::REPLAY_WORK {
        return Err(Error::new(format!(
            "This replay has {} commands, which is too many for a scene of this size.",
            log.len()
        )));
    }
    let mut trial = world.fork();
    for (index, (_, command)) in log.iter().enumerate() {
        let outcome = match command {
            Command::Set { path, .. }
                if trial.scene().effect(path).is_ok_and(|effect| !matches!(effect, Effect::Law | Effect::State)) =>
            {
                Err(Error::at(path, "this cannot change during a replay."))
            }
            _ => command.apply(&mut trial),
        };
        outcome.map_err(|error| error.given_in(&format!("command {} of the replay", index + 1)))?;
    }
    Ok(())
}
