//! Physics with known answers, through the library's public interface.

mod contacts;
mod impacts;
mod integrators;
mod ledger;
mod properties;
mod support;
