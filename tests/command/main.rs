//! The `kinelab` command, run as a user runs it.

#[cfg(unix)]
mod files;
mod flags;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod released;
mod support;
