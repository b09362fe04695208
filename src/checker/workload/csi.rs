//! A CSI driver usually serves all its services from one program, in two kinds of pod. The
//! well-known sidecars beside it show which service is called.

use super::images::name_of;
use crate::checker::package::Workload;

/// How the names of the sidecars end that call the controller service.
const CONTROLLER_SIDECARS: &[&str] = &["provisioner", "attacher", "resizer", "snapshotter"];
/// This one tells the kubelet about the driver, and the kubelet then calls the node service.
const NODE_SIDECAR: &str = "driver-registrar";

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
    /// `None` if the pod has the sidecars of both services, or of neither.
    pub fn unused_in(workload: &Workload) -> Option<Self> {
        let has_sidecar = |end: &str| {
            let mut containers = workload.containers.iter();
            containers.any(|container| name_of(&container.image).ends_with(end))
        };
        let calls_controller = CONTROLLER_SIDECARS.iter().any(|end| has_sidecar(end));
        let calls_node = has_sidecar(NODE_SIDECAR);
        if calls_controller == calls_node {
            None
        } else if calls_node {
            Some(Self::Controller)
        } else if workload.kind == "DaemonSet" {
            // A driver can also register itself with the kubelet.
            None
        } else {
            Some(Self::Node)
        }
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
