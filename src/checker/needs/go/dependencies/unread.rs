//! Why the source of a library was not read.

/// Each message completes "it is given a client, and ...".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unread {
    #[error("its source is not in the repository; `--go-modules` would read it")]
    NoModuleSource,
    #[error("`go.mod` names no valid version of it")]
    NotRequired,
    #[error("`go.mod` replaces it with a directory outside the repository")]
    OutsideRepository,
    #[error("it is a private module, so the proxy was not asked for it")]
    Private,
    #[error("`go.sum` has no hash for it; run `go mod tidy`")]
    NoSum,
    #[error("its module does not match the hash in `go.sum`")]
    WrongSum,
    #[error("the module cache lacks its version; run `go mod download`")]
    NotInCache,
    #[error("its module has no such package")]
    NoSuchPackage,
    #[error("its module could not be downloaded: {0}")]
    Download(String),
    #[error("its source could not be read: {0}")]
    Unreadable(String),
    #[error("the base's version of it cannot be read, so old needs would seem new")]
    NotAtBase,
    #[error("it is generated code, which is not read")]
    Generated,
    #[error("it is too large to follow")]
    TooLarge,
    #[error("too many other libraries were followed before it")]
    TooMany,
}

impl From<std::io::Error> for Unread {
    fn from(error: std::io::Error) -> Self {
        // An error's own text may hold a path of this machine.
        Self::Unreadable(error.kind().to_string())
    }
}

impl From<zip::result::ZipError> for Unread {
    fn from(_: zip::result::ZipError) -> Self {
        Self::Unreadable("its archive is damaged".into())
    }
}
