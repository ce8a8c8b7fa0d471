fn main() -> std::process::ExitCode {
    click::cli::main()
}
