//! Runs the command and collects what it prints.

use serde_json::Value;
use std::io::Write;
use std::process::{Command, Stdio};

pub const KINELAB: &str = env!("CARGO_BIN_EXE_kinelab");

pub struct Outcome {
    /// The exit status, or −1 if the command was killed by a signal.
    pub status: i32,
    pub out: String,
    pub messages: String,
}

pub fn outcome_of(command: &mut Command, input: &str) -> Outcome {
    command.env_remove("KINELAB_URL").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code().unwrap_or(-1), out, messages }
}

pub fn kinelab(arguments: &str, input: &str) -> Outcome {
    outcome_of(Command::new(KINELAB).args(arguments.split(' ')), input)
}

/// The standard output of a command that must succeed with no warning.
pub fn printed(arguments: &str) -> String {
    let outcome = kinelab(arguments, "");
    assert_eq!((outcome.status, outcome.messages.as_str()), (0, ""), "{arguments}");
    outcome.out
}

pub fn snapshots(arguments: &str) -> Vec<Value> {
    printed(arguments).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
