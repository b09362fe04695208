//! Reads an audit log as a stream, and keeps only the distinct requests of each account.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::event::{Entry, Event};
use crate::checker::package::Failure;
use crate::checker::rbac::Permission;

/// These limits keep the memory constant, however long the log is.
const MAX_REQUESTS: usize = 100_000;
const MAX_NAMESPACES: usize = 8;

const GZIP_START: &[u8] = b"\x1f\x8b";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Debug)]
pub struct AuditLog {
    /// What reports call the file.
    pub name: String,
    pub(super) observed: Observed,
    /// Whether it stops in the middle of an entry.
    pub(super) is_cut: bool,
}

/// Where an account made one kind of request.
#[derive(Clone, Debug, Default)]
pub(super) struct Places {
    pub at_cluster_scope: bool,
    pub in_own_namespace: bool,
    /// The first few others. Tests make up a namespace for each case.
    pub other_namespaces: BTreeSet<String>,
}

/// An account in any namespace, since each test may install the package in another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Caller {
    pub name: String,
    /// Kubernetes's own controllers are there, with names like those of an operator's.
    pub is_in_kube_system: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Observed {
    pub requests: BTreeMap<(Caller, Permission), Places>,
}

impl AuditLog {
    /// Takes JSON lines, an `EventList` or an array, with or without gzip. It fails if there is more
    /// than `max_bytes` of text.
    pub fn read(name: &str, input: impl Read, max_bytes: u64) -> Result<Self, Failure> {
        let refuse =
            |why: String| Failure::in_file(name, format!("cannot read this audit log: {why}"));
        let mut text = decoded(input)
            .map_err(|error| refuse(error.to_string()))?
            .take(max_bytes);
        let mut log = Self {
            name: name.to_owned(),
            observed: Observed::default(),
            is_cut: false,
        };
        let stream = serde_json::Deserializer::from_reader(BufReader::new(&mut text));
        for (index, entry) in stream.into_iter().enumerate() {
            match entry {
                Ok(observed) => log.observed.merge(observed).map_err(refuse)?,
                // The API server may have been writing the last line when the file was copied.
                Err(error) if error.is_eof() && index > 0 => log.is_cut = true,
                Err(error) => {
                    return Err(refuse(format!(
                        "{error}; it must be the API server's JSON, or the output of `gcloud logging read --format=json`"
                    )));
                }
            }
        }
        if text.limit() == 0 {
            let why = format!(
                "it has more than {} MiB of text; give it with --audit-log",
                max_bytes >> 20
            );
            return Err(refuse(why));
        }
        Ok(log)
    }
}

fn decoded<'a>(input: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut input = BufReader::new(input);
    let mut text: Box<dyn BufRead + 'a> = if input.fill_buf()?.starts_with(GZIP_START) {
        Box::new(BufReader::new(MultiGzDecoder::new(input)))
    } else {
        Box::new(input)
    };
    if text.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        text.consume(BYTE_ORDER_MARK.len());
    }
    Ok(text)
}

impl Observed {
    fn add(&mut self, event: Event) {
        let caller = Caller {
            name: event.account.name,
            is_in_kube_system: event.account.namespace == "kube-system",
        };
        let places = self.requests.entry((caller, event.permission)).or_default();
        if event.namespace.is_empty() {
            places.at_cluster_scope = true;
        } else if event.namespace == event.account.namespace {
            places.in_own_namespace = true;
        } else {
            places.other_namespaces.insert(event.namespace);
        }
    }

    fn merge(&mut self, other: Self) -> Result<(), String> {
        for (request, new) in other.requests {
            let places = self.requests.entry(request).or_default();
            places.at_cluster_scope |= new.at_cluster_scope;
            places.in_own_namespace |= new.in_own_namespace;
            for namespace in new.other_namespaces {
                if places.other_namespaces.len() < MAX_NAMESPACES {
                    places.other_namespaces.insert(namespace);
                }
            }
        }
        if self.requests.len() > MAX_REQUESTS {
            return Err(format!(
                "it has more than {MAX_REQUESTS} kinds of request; limit the audit policy to the operator's accounts"
            ));
        }
        Ok(())
    }
}

/// An array is folded entry by entry, so that it is never held in memory.
impl<'de> Deserialize<'de> for Observed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntriesVisitor)
    }
}

struct EntriesVisitor;

impl<'de> Visitor<'de> for EntriesVisitor {
    type Value = Observed;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an audit event, or a list of them")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Observed, A::Error> {
        let mut entry = Entry::<Observed>::deserialize(MapAccessDeserializer::new(map))?;
        let mut observed = std::mem::take(&mut entry.items);
        if let Some(event) = entry.into_event() {
            observed.add(event);
        }
        Ok(observed)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Observed, A::Error> {
        let mut observed = Observed::default();
        while let Some(entry) = entries.next_element()? {
            observed.merge(entry).map_err(A::Error::custom)?;
        }
        Ok(observed)
    }
}
