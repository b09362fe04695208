//! What a report says about each program that was analysed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::checker::rbac::Account;
use crate::checker::workload::{Confirmation, ImageEvidence, Strategy};

/// How much of one program that an account runs was understood.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Coverage {
    pub account: Account,
    /// The directory of the `main` package.
    pub package: String,
    /// Completes "chosen by …", as in "its image's name".
    pub chosen_by: String,
    /// How the package was chosen. Reports that version 0.1.0 stored do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strategy: Option<Strategy>,
    /// Why the container's image was taken for the project's. `None` if no container was involved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_evidence: Option<ImageEvidence>,
    /// `None` if the match is only a guess, and in reports that version 0.1.0 stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed_by: Option<Confirmation>,
    /// Calls to the API server whose verb and resource are known.
    pub resolved: usize,
    /// Calls whose resource is not known, and parts of the program that could not be read.
    pub unresolved: usize,
    /// How many of the analysis's limits it reached.
    #[serde(default)]
    pub limits_reached: usize,
    /// The modules whose source was read too, each as `path@version`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub dependencies: BTreeSet<String>,
}
