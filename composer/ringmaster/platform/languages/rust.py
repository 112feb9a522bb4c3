from ringmaster.platform.languages.language import BuildRules, Language

MAKEFILE = "src/ringmaster/sdk/rust/program.mk"

RUST = Language(
    name="Rust",
    rules={
        runtime: BuildRules(MAKEFILE, (f"rust-{runtime}",), yocto_class="ringmaster-cargo")
        for runtime in ("ring", "posix")
    },
    compiled=(),  # Cargo chooses them
)
