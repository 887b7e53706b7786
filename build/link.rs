//! Links `ap` so that it starts quickly on Linux with glibc. A small apply is mostly start and exit.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// Uses each way that this machine's linker and libraries allow. `AP_LINK=dynamic` keeps the C library shared.
pub fn for_a_quick_start(folder: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=AP_LINK");
    println!("cargo::rustc-check-cfg=cfg(static_libc)");
    let target = setting("TARGET");
    if !target.ends_with("-linux-gnu") || target != setting("HOST") {
        return Ok(());
    }
    // Relocating the tables of the grammars and of Unicode would double the page faults.
    let mut ways = vec![vec!["-no-pie".into()], start_in_one_place(folder)?];
    if setting("AP_LINK") != "dynamic" {
        ways.push(without_shared_libraries(folder)?);
    }
    let mut chosen = Vec::new();
    for way in ways {
        if gives_a_program(&[&chosen[..], &way].concat(), folder)? {
            chosen.extend(way);
        }
    }
    if chosen.iter().any(|argument| argument == "-static") {
        println!("cargo::rustc-cfg=static_libc");
    }
    chosen.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    Ok(())
}

/// Puts the functions of a plain apply side by side, where a few page faults bring in all of them.
fn start_in_one_place(folder: &Path) -> io::Result<Vec<String>> {
    let functions = include_str!("start.txt").lines().filter(|line| !line.starts_with('#'));
    let sections: String = functions.map(|name| format!(".text.{name}* .text.unlikely.{name}*\n")).collect();
    let script = folder.join("start.ld");
    fs::write(&script, format!("SECTIONS {{ .text.start : {{ *(\n{sections}) }} }} INSERT AFTER .text;\n"))?;
    Ok(vec!["-T".into(), script.display().to_string()])
}

/// What `-C target-feature=+crt-static` does, which a package cannot ask for on behalf of its binary alone.
///
/// rustc names the shared libraries, so the linker first finds stand-ins that lead to the archives.
fn without_shared_libraries(folder: &Path) -> io::Result<Vec<String>> {
    let stand_ins = folder.join("stand-ins");
    fs::create_dir_all(&stand_ins)?;
    for name in ["util", "rt", "pthread", "m", "dl"] {
        fs::write(stand_ins.join(format!("lib{name}.so")), format!("INPUT(-l:lib{name}.a)"))?;
    }
    for name in ["c", "gcc_s"] {
        fs::write(stand_ins.join(format!("lib{name}.so")), "GROUP(-l:libc.a -lgcc_eh -lgcc)")?;
    }
    // `std` uses these only if they are linked in. Without the first, it starts each program by a slow `fork`.
    let optional = ["posix_spawn_file_actions_addchdir_np", "__cxa_thread_atexit_impl"].map(|name| format!("-u{name}"));
    Ok(["-static".into(), format!("-L{}", stand_ins.display())].into_iter().chain(optional).collect())
}

/// Whether an empty program links with the arguments, and runs.
fn gives_a_program(arguments: &[String], folder: &Path) -> io::Result<bool> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.arg(source).arg("-o").arg(&program);
    rustc.args(setting("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    let succeeds = |command: &mut Command| command.stderr(Stdio::null()).status().is_ok_and(|status| status.success());
    Ok(succeeds(&mut rustc) && succeeds(&mut Command::new(program)))
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
