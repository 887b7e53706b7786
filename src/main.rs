fn main() -> std::process::ExitCode {
    ap::cli::run().into()
}
