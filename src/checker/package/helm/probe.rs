//! Tests helm and its sandbox on an empty chart, for `bowsprit doctor`.

use std::fs;

use anyhow::{Result, bail};

use super::program::{Helm, helm_major_version};
use crate::checker::package::fence::{Exit, Limits};

pub struct Probe {
    pub helm_major_version: u32,
    /// Helm could not read a chart outside its directory.
    pub fences_files: bool,
    /// The kernel's Landlock can refuse TCP.
    pub fences_network: bool,
}

pub fn probe() -> Result<Probe> {
    let helm = Helm::find(Limits::default())?;
    let (inside, outside) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for chart in [&inside, &outside] {
        fs::write(
            chart.path().join("Chart.yaml"),
            "apiVersion: v2\nname: probe\nversion: 1.0.0\n",
        )?;
    }
    let render = |chart: &tempfile::TempDir| {
        let args = [
            "template",
            "--skip-schema-validation",
            &chart.path().to_string_lossy(),
        ]
        .map(String::from);
        helm.run_offline(inside.path(), &args)
    };
    let why = match render(&inside)? {
        Exit::Success(_) => None,
        Exit::Error(errors) => Some(errors),
        Exit::OverLimit(limit) => Some(format!("it {limit}")),
    };
    if let Some(why) = why {
        bail!(
            "helm cannot render an empty chart: {}; install its official release",
            why.trim()
        );
    }
    Ok(Probe {
        helm_major_version: helm_major_version()?,
        fences_files: matches!(render(&outside)?, Exit::Error(_)),
        fences_network: landlock_has_network_rules(),
    })
}

#[cfg(target_os = "linux")]
fn landlock_has_network_rules() -> bool {
    use landlock::{AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr};
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessNet::ConnectTcp)
        .is_ok()
}

#[cfg(not(target_os = "linux"))]
fn landlock_has_network_rules() -> bool {
    false
}
