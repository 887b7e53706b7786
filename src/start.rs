//! The start of the process on Linux with glibc.
//!
//! It does what Rust's own does, but for the message on a stack overflow. Preparing that reads `/proc/self/maps`, which
//! is a twentieth of a small apply.
#![allow(unsafe_code)]

#[unsafe(no_mangle)]
extern "C" fn main() -> libc::c_int {
    // SAFETY: no other thread runs yet, and the only pointer is to a literal.
    unsafe {
        // A file that took the number of a closed stream would get what is printed.
        for stream in 0..=2 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 && libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) != stream {
                libc::abort();
            }
        }
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // Left to itself, glibc makes a system call for every page by which a thread's heap grows.
        libc::mallopt(libc::M_TOP_PAD, 8 << 20);
    }
    std::process::exit(crate::cli::run().into())
}
