//! The rules of review: who approved what, which labels follow, and what still blocks a merge.
//! There is no I/O here.

pub mod approval;
pub mod generated;
pub mod labels;
pub mod owners;
pub mod permissions;
pub mod status;
pub mod timeline;
pub mod votes;
