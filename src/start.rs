//! The start of the process on Linux with glibc.
//!
//! It does what Rust's own does, but for the message on a stack overflow. Preparing that reads `/proc/self/maps`, which
//! is a twentieth of a small apply.
#![allow(unsafe_code)]

use libc::c_int;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: no other thread runs yet, every pointer is to a literal, and the handler is safe in a signal.
    unsafe {
        // A file that took the number of a closed stream would get what is printed.
        for stream in 0..=2 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 && libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) != stream {
                libc::abort();
            }
        }
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::signal(libc::SIGBUS, on_lost_mapping as extern "C" fn(c_int) as libc::sighandler_t);
        // Left to itself, glibc makes a system call for every page by which a thread's heap grows.
        libc::mallopt(libc::M_TOP_PAD, 8 << 20);
        // A linked-in C library can crash when it loads any other of the system's name services.
        if cfg!(static_libc) {
            __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr());
            __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
        }
    }
    std::process::exit(crate::cli::run().into())
}

unsafe extern "C" {
    fn __nss_configure_lookup(database: *const libc::c_char, services: *const libc::c_char) -> c_int;
}

/// A mapped file was cut short, as many editors do when they save. Its bytes are read only before the tree is touched.
extern "C" fn on_lost_mapping(_signal: c_int) {
    const MESSAGE: &str = "error[changed-meanwhile]: a file changed while ap was reading it. Run the command again.\n";
    // SAFETY: both calls are safe in a signal, and the pointer is to a literal.
    unsafe {
        libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        libc::_exit(1);
    }
}
