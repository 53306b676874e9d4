mod automatic;
mod compare;
mod divergence;
mod run;
mod sharing;
#[cfg(subsystem = "soft")]
mod soft_bodies;
