//! Records what the tests compare, if `KINELAB_RECORD` names a file. `cargo xtask validation` makes a page from that
//! file.

use serde_json::{Value, json};
use std::io::Write;

fn write(mut entry: Value) {
    if let Some(path) = std::env::var_os("KINELAB_RECORD") {
        entry["test"] = std::thread::current().name().into();
        let mut file = std::fs::File::options().append(true).create(true).open(path).unwrap();
        file.write_all(format!("{entry}\n").as_bytes()).unwrap();
    }
}

pub fn comparison(actual: &[f64], expected: &[f64], tolerance: f64) {
    write(json!({ "actual": actual, "expected": expected, "tolerance": tolerance }));
}

/// Records a figure: a line, and dots that should lie on it, each with its name. `along` labels the horizontal axis.
pub fn figure(title: &str, along: &str, line: (&str, Vec<[f64; 2]>), dots: (&str, Vec<[f64; 2]>)) {
    write(json!({ "title": title, "along": along, "line": line, "dots": dots }));
}
