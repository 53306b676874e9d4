mod design;
mod fluids;
mod plots;
mod readouts;
mod walk;
