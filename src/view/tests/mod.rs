mod design;
#[cfg(subsystem = "sph")]
mod fluids;
mod plots;
mod readouts;
mod walk;
