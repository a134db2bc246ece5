fn main() {
    // macOS must be told that the interpreter's symbols come at load time.
    pyo3_build_config::add_extension_module_link_args();
}
