//! Helm charts.

mod assume;
mod blocks;
mod chart;
mod chart_files;
mod conditions;
mod dependencies;
mod diagnosis;
mod downloads;
mod helmignore;
mod line_map;
mod output;
#[cfg(feature = "service")]
mod probe;
mod program;
mod release;
mod render;
mod rule_reader;
mod switches;
#[cfg(feature = "service")]
mod trials;
mod value_reads;

pub use chart::Chart;
#[cfg(feature = "service")]
pub use probe::probe;
pub use program::helm_major_version;
pub use render::render;
pub use switches::{Switches, ValueChange};
#[cfg(feature = "service")]
pub use trials::ChartTrials;
pub use value_reads::{ValueReads, keys_of_set};
