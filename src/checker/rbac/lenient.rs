//! Reads fields as the API server's decoder does: `null` is the empty value.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// A list of strings, where a bare `-` stands for `""`.
pub fn strings<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let items: Vec<Option<String>> = or_default(input)?;
    Ok(items.into_iter().map(Option::unwrap_or_default).collect())
}

/// An unquoted version number in a label is no reason to give up on a role.
pub fn labels<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, String>, D::Error> {
    let labels: BTreeMap<String, Value> = or_default(input)?;
    labels
        .into_iter()
        .map(|(key, value)| match value {
            Value::String(text) => Ok((key, text)),
            Value::Null => Ok((key, String::new())),
            Value::Bool(_) | Value::Number(_) => Ok((key, value.to_string())),
            _ => Err(D::Error::custom(format!(
                "the label {key:?} must be a string"
            ))),
        })
        .collect()
}
