//! What must hold for any input.

mod planning;
mod reading;

pub use planning::check_planning;
pub use reading::check_reading;
