//! Physics with known answers, through the library's public interface.

mod contacts;
mod deformables;
mod emitters;
mod fields;
mod formulas;
mod friction;
mod gravitation;
mod impacts;
mod integrators;
mod ledger;
mod methods;
mod piles;
mod properties;
mod rods;
mod solids;
mod support;
mod surfaces;
