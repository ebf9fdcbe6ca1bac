fn main() -> std::process::ExitCode {
    loopcheck::cli::main()
}
