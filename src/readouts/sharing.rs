//! The results of opening a link and of making one.

use serde::Serialize;

/// What came of an attempt to open a link.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LoadOutcome {
    /// The paths of the mesh files that the page must offer first. The scene has opened only if there are none.
    pub wanted_meshes: Vec<String>,
    /// The warnings about the link.
    pub warnings: Vec<String>,
}

/// A link to what a figure shows.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SharedLink {
    /// The part of the address after the `#`.
    pub fragment: String,
    /// What the user should know before sharing the link.
    pub cautions: Vec<String>,
}
