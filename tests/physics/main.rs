//! Physics with known answers, through the library's public interface.

mod contacts;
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
mod solids;
mod support;
