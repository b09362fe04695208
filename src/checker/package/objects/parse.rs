//! Turns files of YAML or JSON into `Manifests`.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::line_map::SameLines;
use super::model::Manifests;
use super::olm::InstallMode;
use super::reader::Reader;
use super::yaml::Invalid;
use crate::checker::package::error::Failure;
use crate::checker::source::Location;

/// A file's text, and what messages call it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    pub name: String,
    pub text: String,
}

/// Reads plain manifests. Objects that name no namespace are put in `namespace`.
pub fn parse(documents: &[Document], namespace: &str) -> Result<Manifests, Failure> {
    parse_for_olm(documents, namespace, None)
}

/// The same as [`parse`], with the mode in which a ClusterServiceVersion among them is installed.
pub fn parse_for_olm(
    documents: &[Document],
    namespace: &str,
    olm_mode: Option<InstallMode>,
) -> Result<Manifests, Failure> {
    let mut reader = Reader::for_olm(namespace, olm_mode);
    for Document { name, text } in documents {
        let text = &join_json_objects(text);
        reader
            .read(text, name, &mut SameLines)
            .map_err(|Invalid { line, why }| {
                Failure::at(
                    Location::new(name, line),
                    format!("cannot read this manifest: {why}"),
                )
            })?;
    }
    Ok(reader.finish())
}

/// Makes one array of JSON objects that follow each other, as `jq` writes them. Line numbers stay the same.
fn join_json_objects(text: &str) -> Cow<'_, str> {
    if !text.trim_start().starts_with('{') {
        return text.into();
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut objects, mut start) = (Vec::new(), 0);
    while let Some(object) = stream.next() {
        if object.is_err() {
            return text.into();
        }
        objects.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    format!("[{}]", objects.join(",")).into()
}
