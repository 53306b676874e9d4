//! Physics with known answers, through the library's public interface.

mod automatic;
mod contacts;
mod crowds;
mod deformables;
mod emitters;
mod fields;
mod fluids;
mod formulas;
mod friction;
mod gravitation;
mod impacts;
mod integrators;
mod ledger;
mod measurements;
mod mechanisms;
mod methods;
mod orientations;
mod piles;
mod properties;
mod record;
mod rods;
mod solids;
mod static_friction;
mod support;
mod surfaces;
mod tracers;
