//! Tests of the real binary on real files. They share one test binary, which links once.

mod context;
mod model_client;
mod model_server;
mod permissions;
mod preview;
mod support;
