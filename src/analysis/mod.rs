//! Questions about a scene that are answered by running variants of it: how fast its error falls with the step, and which steps
//! are stable.

pub mod convergence;
mod modes;
pub mod stability;
#[cfg(test)]
pub mod tests;
pub mod variants;
