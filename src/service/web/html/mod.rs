//! The parts that pages are made of. maud escapes all text, and nothing here turns that off.

pub mod chart;
pub mod format;
pub mod frame;
pub mod links;
pub mod parts;
pub mod report;
pub mod rows;
pub mod status;
