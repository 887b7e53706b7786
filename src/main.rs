mod cli;

fn main() -> std::process::ExitCode {
    grow_heaps_in_large_steps();
    cli::run()
}

/// Left to itself, glibc makes a system call for every page by which a thread's heap grows. Unused pages cost nothing.
fn grow_heaps_in_large_steps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: it only sets a number, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 8 << 20);
    }
}
