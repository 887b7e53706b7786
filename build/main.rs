#[cfg(feature = "workspace")]
mod vocabulary;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build");
    #[cfg(feature = "workspace")]
    vocabulary::write_tables(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").as_ref())?;
    Ok(())
}
