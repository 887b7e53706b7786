//! Host names, looked up by the system's own C library.
//!
//! The copy that is linked into `ap` can load the system's name services, such as mDNS, only while both are of one version.

use std::net::SocketAddr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use crate::process;

pub const PROGRAM: &str = "getent";

pub struct SystemHosts;

impl Resolve for SystemHosts {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let mut lookup = tokio::process::Command::from(process::command(PROGRAM));
            let output = lookup.args(["--", "ahosts", name.as_str()]).kill_on_drop(true).output().await?;
            // Each address starts three lines, one for each kind of socket.
            let lines = String::from_utf8_lossy(&output.stdout);
            let address = |line: &str| Some(SocketAddr::new(line.split_whitespace().next()?.parse().ok()?, 0));
            let mut addresses: Vec<SocketAddr> = lines.lines().filter_map(address).collect();
            addresses.dedup();
            if addresses.is_empty() {
                return Err(format!("no address is known for {}", name.as_str()).into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod tests {
    use super::*;

    #[test]
    fn the_system_knows_its_own_name() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let found: Vec<_> = runtime.block_on(SystemHosts.resolve("localhost".parse().unwrap())).unwrap().collect();
        assert!(found.iter().all(|address| address.ip().is_loopback()), "{found:?}");
    }
}
