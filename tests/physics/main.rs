//! Physics with known answers, through the library's public interface.

mod contacts;
mod emitters;
mod fields;
mod formulas;
mod gravitation;
mod impacts;
mod integrators;
mod ledger;
mod methods;
mod properties;
mod solids;
mod support;
