use std::time::Duration;

/// An error from loading or calling a component. The caller prefixes the message with the function's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is larger than {} MiB, the limit for a component", .0 >> 20)]
    TooLarge(usize),
    #[error("is not a WebAssembly component or a module built with the cubfn SDK: {0}")]
    NotAComponent(String),
    #[error(
        "imports {0}, and a function may import nothing. Build Rust for wasm32-unknown-unknown, not a WASI target; \
         pass --stub-wasi to componentize-py"
    )]
    HasImports(String),
    #[error("{found}, but this cubfn requires {expected}. Rebuild it against the SDK or wit/ of this version of cubfn")]
    WrongInterface { found: String, expected: String },
    #[error("does not export cubfn:function/{0}")]
    MissingInterface(&'static str),
    #[error("did not finish within {:.1} s", .0.as_secs_f32())]
    Timeout(Duration),
    #[error("needed more than {} MiB of memory", .0 >> 20)]
    MemoryLimit(usize),
    #[error("returned more than {} MiB", .0 >> 20)]
    OutputLimit(usize),
    #[error("overflowed its stack")]
    StackOverflow,
    #[error("panicked")]
    Panic,
    #[error("failed: {0}")]
    Trap(String),
    #[error("cannot start the WebAssembly runtime: {0}")]
    Startup(String),
}
