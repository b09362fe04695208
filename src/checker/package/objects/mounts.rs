//! Where a container mounts ConfigMaps.

use super::model::Mount;
use super::yaml::Node;

/// Many containers can mount one volume with many keys.
const MAX_MOUNTS: usize = 100;

pub fn of_config_maps(container: &Node<'_>, pod_spec: &Node<'_>) -> Vec<Mount> {
    let mut mounts = Vec::new();
    for mount in container
        .get("volumeMounts")
        .items()
        .iter()
        .take(MAX_MOUNTS)
    {
        let mut volumes = pod_spec.get("volumes").items().iter();
        let Some(volume) =
            volumes.find(|volume| volume.get("name").text() == mount.get("name").text())
        else {
            continue;
        };
        let projected = volume.at("projected.sources").items().iter();
        for source in projected.chain([volume]).take(MAX_MOUNTS) {
            mounts.extend(files_of(source.get("configMap"), mount));
            mounts.truncate(MAX_MOUNTS);
        }
    }
    mounts
}

/// `source` is a volume's `configMap`, and `mount` is the container's mount of that volume.
fn files_of(source: &Node<'_>, mount: &Node<'_>) -> Vec<Mount> {
    let Some(config_map) = source.get("name").non_empty() else {
        return Vec::new();
    };
    let file = |path: &str, key: Option<&str>| Mount {
        path: path.to_owned(),
        config_map: config_map.to_owned(),
        key: key.map(str::to_owned),
    };
    let mount_path = mount.get("mountPath").text().trim_end_matches('/');
    let sub_path = mount.get("subPath").non_empty();
    let items = source.get("items").items();
    if items.is_empty() {
        return vec![file(mount_path, sub_path)];
    }
    let mut files = Vec::new();
    for item in items.iter().take(MAX_MOUNTS) {
        let (name, key) = (item.get("path").text(), Some(item.get("key").text()));
        match sub_path {
            None => files.push(file(&format!("{mount_path}/{name}"), key)),
            Some(chosen) if chosen == name => files.push(file(mount_path, key)),
            Some(_) => {}
        }
    }
    files
}
