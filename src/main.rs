//! The `kinelab` command.

fn main() -> std::process::ExitCode {
    kinelab::cli::main()
}
