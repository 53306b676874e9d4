//! The things that a user can do to a running world.

use crate::error::{Error, Result};
use crate::forces::hand::Hand;
use crate::math::Vec3;
use crate::param::Effect;
use crate::world::World;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Set { path: String, value: Value },
    Pull { point: String, target: Vec3, rate: f64 },
    LetGo,
}

/// Each command with the number of steps that had been taken when it was given, in order.
pub type Log = Vec<(u64, Command)>;

impl Command {
    pub fn is_pull(&self) -> bool {
        matches!(self, Self::Pull { .. })
    }

    /// The world must have been audited.
    pub fn apply(&self, world: &mut World) -> Result<()> {
        match self {
            Self::Set { path, value } => return world.set(path, value.clone()),
            Self::Pull { point, target, rate } => {
                world.pull(Some(Hand { slot: world.slot_of(point)?, target: *target, rate: *rate }))
            }
            Self::LetGo => world.pull(None),
        }
        Ok(())
    }
}

/// Checks a log from outside against the world that it starts from, without running it.
pub fn check(log: &Log, world: &World) -> Result<()> {
    let mut trial = World::restore(&world.save());
    let mut latest = 0;
    for (index, (step, command)) in log.iter().enumerate() {
        let mut check = || match command {
            _ if *step < std::mem::replace(&mut latest, *step) => Err(Error::new("it is out of order.")),
            Command::Set { path, .. } if trial.scene().place(path)?.effect() == Effect::Restart => {
                Err(Error::at(path, "this cannot change during a run."))
            }
            _ => command.apply(&mut trial),
        };
        check().map_err(|error| {
            Error::new(format!(
                "command {} of the replay cannot be followed: {}",
                index + 1,
                Error { file: None, line: None, ..error }
            ))
        })?;
    }
    Ok(())
}
