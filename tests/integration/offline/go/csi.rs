//! A CSI driver that serves its controller and node services from one program.

use super::{deployment, needs, project};

const DRIVER: &str = r#"-- main.go --
type driver struct{}

func (driver) CreateVolume() { kube.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{}) }
func (driver) NodeGetInfo()  { kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{}) }

func main() {
	framework.RegisterControllerServer(nil, &driver{})
	framework.RegisterNodeServer(nil, &driver{})
}
-- container --
args: []}, {name: registrar, image: example.dev/csi-node-driver-registrar
"#;

/// How certain it is that `account` lists `resource` in the driver's own code.
fn certainty(controller_pod: &str, account: &str, resource: &str) -> String {
    let controller = deployment("controller", controller_pod);
    let report = needs(&project(&format!("{DRIVER}-- objects --\n{controller}")));
    let mut all = report["needs"].as_array().unwrap().iter();
    let need = all.find(|need| {
        need["account"] == format!("system:serviceaccount:ops:{account}")
            && need["resource"] == resource
            && need.to_string().contains("main.go")
    });
    need.unwrap()["certainty"].as_str().unwrap().to_owned()
}

#[test]
fn each_pod_needs_only_what_the_service_that_its_sidecars_call_does() {
    let pod = "image: 'example.dev/beacon:v2'}, {name: attacher, image: example.dev/csi-attacher";
    assert_eq!(certainty(pod, "beacon", "nodes"), "certain");
    assert_eq!(certainty(pod, "beacon", "persistentvolumes"), "possible");
    assert_eq!(certainty(pod, "controller", "nodes"), "possible");
    assert_eq!(certainty(pod, "controller", "persistentvolumes"), "certain");
}

#[test]
fn a_sidecar_without_a_driver_beside_it_calls_the_one_on_the_node() {
    let pod = "image: example.dev/csi-attacher";
    assert_eq!(certainty(pod, "beacon", "persistentvolumes"), "certain");
}
