//! A CSI driver usually serves all its services from one program, in two kinds of pod. The
//! well-known sidecars beside it show which service is called.

use super::images::name_of;
use super::matching::Launch;
use crate::checker::package::{Manifests, Workload};

/// A sidecar whose image name ends in one of these calls the controller service.
const CONTROLLER_SIDECARS: &[&str] = &["provisioner", "attacher", "resizer", "snapshotter"];
/// This one tells the kubelet about the driver, and the kubelet then calls the node service.
const NODE_SIDECARS: &[&str] = &["driver-registrar"];

/// The controller service's other methods begin with `Controller`.
const CONTROLLER_METHODS: &[&str] = &[
    "CreateSnapshot",
    "CreateVolume",
    "DeleteSnapshot",
    "DeleteVolume",
    "GetCapacity",
    "GetSnapshot",
    "ListSnapshots",
    "ListVolumes",
    "ValidateVolumeCapabilities",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CsiService {
    Controller,
    Node,
}

impl CsiService {
    /// The service that this pod's sidecars do not call, but another pod's with the same driver do.
    /// A pod with only sidecars does not count: it may call this driver through a socket on the node.
    pub fn unused_by(launch: &Launch<'_>, manifests: &Manifests) -> Option<Self> {
        let driver = name_of(&launch.container.image);
        let mut pods_with_driver: Vec<&Workload> = manifests.workloads.iter().collect();
        pods_with_driver.retain(|workload| {
            let mut containers = workload.containers.iter();
            containers.any(|container| name_of(&container.image) == driver)
        });
        [Self::Controller, Self::Node].into_iter().find(|service| {
            !service.is_called_in(launch.workload)
                && pods_with_driver
                    .iter()
                    .any(|other| service.is_called_in(other))
        })
    }

    fn is_called_in(self, workload: &Workload) -> bool {
        let sidecars = match self {
            Self::Controller => CONTROLLER_SIDECARS,
            Self::Node => NODE_SIDECARS,
        };
        workload.containers.iter().any(|container| {
            let name = name_of(&container.image);
            sidecars.iter().any(|end| name.ends_with(end))
        })
    }

    /// The service that has a method with this name.
    pub fn with_method(name: &str) -> Option<Self> {
        if name.starts_with("Node") {
            Some(Self::Node)
        } else if name.starts_with("Controller") || CONTROLLER_METHODS.contains(&name) {
            Some(Self::Controller)
        } else {
            None
        }
    }
}
