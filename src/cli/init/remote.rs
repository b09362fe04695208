//! Finds a clone's GitHub repository from its remotes.

use url::Url;

use crate::checker::source::Git;
use crate::service::config;

#[derive(Debug, PartialEq, Eq)]
pub struct Remote {
    /// `OWNER/NAME`.
    pub name: String,
    /// The web address of an Enterprise Server, or of a subdomain of ghe.com.
    pub enterprise_url: Option<String>,
}

impl Remote {
    /// In a clone of a fork, `upstream` is where pull requests go.
    pub fn of_clone(git: &Git) -> Option<Self> {
        ["upstream", "origin"].into_iter().find_map(|remote| {
            let url = git.run(&["remote", "get-url", remote]).ok()?;
            Self::parse(String::from_utf8_lossy(&url).trim())
        })
    }

    /// Parses a remote's URL, or an address such as `git@github.com:owner/name`. Credentials are dropped.
    fn parse(address: &str) -> Option<Self> {
        let url = match address.split_once(':') {
            Some((host, path)) if !path.starts_with("//") => {
                Url::parse(&format!("ssh://{host}/{path}"))
            }
            _ => Url::parse(address),
        };
        let url = url.ok()?;
        let host = url.host_str()?;
        let is_web = url.scheme().starts_with("http");
        let path = url.path().trim_matches('/');
        let name = path.strip_suffix(".git").unwrap_or(path);
        if !config::is_full_name(name) {
            return None;
        }
        // People with several accounts give github.com an alias in their SSH config.
        let is_alias = !is_web && (!host.contains('.') || host.starts_with("github.com-"));
        let is_github_com = is_alias || host == "github.com" || host.ends_with(".github.com");
        let enterprise_url = if is_github_com {
            None
        } else if is_web {
            Some(url.origin().ascii_serialization())
        } else {
            Some(format!("https://{host}"))
        };
        Some(Self {
            name: name.to_owned(),
            enterprise_url,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_of_address() {
        for (address, enterprise_url) in [
            ("https://github.com/example/operator", None),
            (
                "https://author:secret@github.com/example/operator.git/",
                None,
            ),
            ("git@github.com:example/operator.git", None),
            ("git@work:example/operator.git", None),
            ("ssh://git@ssh.github.com:443/example/operator.git", None),
            (
                "git@git.example:example/operator.git",
                Some("https://git.example"),
            ),
            (
                "https://secret@git.example:8443/example/operator",
                Some("https://git.example:8443"),
            ),
        ] {
            let expected = Remote {
                name: "example/operator".into(),
                enterprise_url: enterprise_url.map(String::from),
            };
            assert_eq!(Remote::parse(address), Some(expected), "{address}");
        }
        for address in [
            "/example/operator",
            "file:///example/operator",
            "https://git.example/a/b/c",
            "",
        ] {
            assert_eq!(Remote::parse(address), None, "{address}");
        }
    }
}
