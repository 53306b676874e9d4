//! The kinds of soft group that a scene can hold. Each lays out a mesh from a few numbers.

pub mod block;
pub mod cloth;
pub mod cube;
pub mod rope;
pub mod solid;
pub mod strands;
mod thread;
