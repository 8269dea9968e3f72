//! The global allocator.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// By default mimalloc reserves 1 GiB of address space at once, which the guests need under `ulimit -v`. This is a
/// constructor because the first allocation happens before `main`.
#[ctor::ctor(unsafe)]
fn limit_arena_reserve() {
    const ARENA_RESERVE_KIB: std::ffi::c_long = 128 << 10;
    #[allow(unsafe_code, reason = "mimalloc's options have no safe wrapper")]
    // SAFETY: the call only stores an integer, and no other thread has started yet.
    unsafe {
        libmimalloc_sys::mi_option_set_default(libmimalloc_sys::mi_option_arena_reserve, ARENA_RESERVE_KIB);
    }
}
