//! The things that an analyser could not establish about a need.
//!
//! A doubt is a fact about the analysis. `confidence::doubts` decides how much each one counts.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// Declares each doubt once, with its name and its sentence.
macro_rules! doubts {
    ($($variant:ident = $name:literal: $sentence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Doubt {
            $(#[doc = $sentence] $variant,)*
        }

        impl Doubt {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name in JSON and in `check -v`. Users rely on it, so it must not change.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn sentence(self) -> &'static str {
                match self {
                    $(Self::$variant => $sentence,)*
                }
            }
        }
    };
}

doubts! {
    // Whether the code runs.
    UnknownSetting = "unknown-setting":
        "The request depends on a setting whose value the package does not show.",
    ClusterApis = "cluster-apis":
        "The request depends on which APIs the cluster has, or on what it allows.",
    AssumedDefault = "assumed-default":
        "The request depends on a setting that the package does not set, and its default was assumed.",
    SettingProbablyOff = "setting-probably-off":
        "The request is behind a setting that the package does not turn on.",
    UnknownSubcommand = "unknown-subcommand":
        "No argument names a subcommand, so this one was assumed to run.",
    SubcommandNotSelected = "subcommand-not-selected":
        "The request is in a subcommand that the container does not seem to run.",
    UnknownImplementation = "unknown-implementation":
        "A method is called on a value of unknown type, so every type that has the method was followed.",
    LibraryCallback = "library-callback":
        "The code runs only if a library calls it.",
    LibraryCondition = "library-condition":
        "The request is behind a condition in a dependency, which may never hold for this program.",
    TooManyFunctions = "too-many-functions":
        "A variable can hold too many functions to track, so this one was assumed to be called.",
    CsiServiceUnused = "csi-service-unused":
        "The request is in a service of a CSI driver that no sidecar in this pod calls.",
    ObjectNotConstructed = "object-not-constructed":
        "The request involves an object that is only constructed in code that does not seem to run.",

    // Whose client it is.
    MaybeOtherCredentials = "maybe-other-credentials":
        "The program also has a client with other credentials, which may be the one used here.",
    ProbablyOtherCredentials = "probably-other-credentials":
        "The client could not be traced, and is probably one with other credentials.",
    UnknownReceiver = "unknown-receiver":
        "The call looks like a Kubernetes client's, but the type of its receiver is unknown.",

    // Which request it is.
    SeveralKinds = "several-kinds":
        "Several kinds of object reach this call, and this one may be filtered out on the way.",
    TooManyKinds = "too-many-kinds":
        "This call would be refused for more than five kinds, so the analysis has probably mixed them up.",
    BuiltInStatus = "built-in-status":
        "Several kinds reach this status update, and operators rarely write the status of a built-in kind.",
    GuessedGroup = "guessed-group":
        "No role names this resource, and its API group is guessed from its Go package.",
    UnexplainedResource = "unexplained-resource":
        "The resource's name is guessed from a Go name, and the account is granted another in its group that no code uses.",
    GuessedPlural = "guessed-plural":
        "The resource's name is guessed from a Go name, and the account may be granted it under another.",
    CachedOrDirect = "cached-or-direct":
        "The source does not show whether this read goes to the cache or to the API server.",
    OtherReadGranted = "other-read-granted":
        "The account is granted one of the two ways in which this read may be made.",
    MaybeAllNamespaces = "maybe-all-namespaces":
        "Nothing limits the request to one namespace, so it was assumed to be made in all of them.",
    NamespaceMayBeDefault = "namespace-may-be-default":
        "The namespace is written in the source, but may be a default that is replaced at run time.",
    NamespaceFromHelper = "namespace-from-helper":
        "The namespace comes from a library's function, and was guessed from what that is given.",
    UnknownLockType = "unknown-lock-type":
        "The type of the leader-election lock is unknown, so a Lease was assumed.",
    LockNotFound = "lock-not-found":
        "The leader-election lock could not be traced.",
    ElectionMayBeOff = "election-may-be-off":
        "Nothing shows that leader election is turned on.",

    // Whether the request is ever sent, or matters.
    ObjectMayExist = "object-may-exist":
        "The object is only created if it does not exist yet.",
    ObjectProbablyExists = "object-probably-exists":
        "The object is only created if it is missing, and this one seems to exist.",
    ObjectMayNotChange = "object-may-not-change":
        "The object is only written if it has changed.",
    ForbiddenHandled = "forbidden-handled":
        "The code checks for a Forbidden error, so it may work without the permission.",
    PermissionTested = "permission-tested":
        "The code asks whether it has permissions on this resource, so it may work without them.",
    OwnerUnblocked = "owner-unblocked":
        "The same file also turns `BlockOwnerDeletion` off.",
    OwnerSetByWebhook = "owner-set-by-webhook":
        "A webhook adds the owner reference, so the permission is checked for whoever sent the object.",
    OwnerMayBeUnchanged = "owner-may-be-unchanged":
        "The permission is only needed if the object exists, and does not have this owner yet.",
    NewerKubernetes = "newer-kubernetes":
        "Only Kubernetes 1.36 and later ask for the permission.",
    EventMayNotRepeat = "event-may-not-repeat":
        "An event is only patched if it happens again.",
    RecorderNotTraced = "recorder-not-traced":
        "Events are recorded through a recorder that could not be traced.",
    NoEventSeen = "no-event-seen":
        "The code sets up event recording here, but may never record an event.",
    LibraryRequest = "library-request":
        "A library usually makes this request, but its source was not read.",
    LibraryFallback = "library-fallback":
        "A library makes this request only in some configurations.",
    RoleContents = "role-contents":
        "The role or binding is built at run time, so what it grants may differ.",
    UnknownIdentity = "unknown-identity":
        "The source does not show whether a user or a service account is impersonated.",
    RouteHostMayBeEmpty = "route-host-may-be-empty":
        "The permission is only needed if the route's host is not empty.",

    // What a script or a well-known image does.
    ScriptBranch = "script-branch":
        "The command is in a part of the script that may not run.",
    FailureIgnored = "failure-ignored":
        "The script goes on if the command fails.",
    AssumedKubectl = "assumed-kubectl":
        "The arguments look like kubectl's, but the image's entry point is not known.",
    KubectlMaySkip = "kubectl-may-skip":
        "kubectl makes this request only for some objects, or if it has to wait.",
    KubectlContinues = "kubectl-continues":
        "kubectl can finish without this request.",
    ImageOnDemand = "image-on-demand":
        "The image makes this request only for some drivers, objects or callers.",
    UnknownImageVersion = "unknown-image-version":
        "The image is well known, but this version of it may need something else.",
    GuessedAccount = "guessed-account":
        "The account in the audit log has another name, and was matched by its requests.",

    // Evidence other than the code.
    MarkerOnly = "marker-only":
        "Only a marker or a generated role asks for the permission; no call that needs it was found.",
    SourceNotRead = "source-not-read":
        "The workload's source was not read, so the need is inferred from the package.",
    CompanionChart = "companion-chart":
        "Another chart in the repository seems meant to grant the permission.",
    BoundLater = "bound-later":
        "The code may bind the account to a role that grants the permission.",
    OtherPlatform = "other-platform":
        "The request is for an OpenShift API, and the package does not seem to target OpenShift.",

    // Whether the chart is meant to grant the permission.
    RuleBehindValue = "rule-behind-value":
        "The chart has the rule behind a value that is off, so leaving it out may be deliberate.",
    FeatureOff = "feature-off":
        "The chart has the rule behind a value that is off, which probably turns the request off too.",
    UnseenGrants = "unseen-grants":
        "The account may get the permission from a role that the check cannot see.",
    AssumedNamespace = "assumed-namespace":
        "No namespace was given, and this does not happen in the one that the chart seems meant for.",
    SharedProgram = "shared-program":
        "Another account runs the same program with other roles, and the analysis could not tell which part each one runs.",
    WrongProgram = "wrong-program":
        "The account seems to lack so much that it may not run the program that was analysed.",
    UnconfirmedProgram = "unconfirmed-program":
        "Only a name suggests that the account runs this program, and its roles do not fit it.",
    LaggingCopy = "lagging-copy":
        "This package is generated from another, or installs a release, so it may lag on purpose.",
    UnprovedPackage = "unproved-package":
        "This package was discovered beside a more likely one, and may not be in use as it is.",
    NarrowerInstallMode = "narrower-install-mode":
        "The bundle grants this in its default install mode, and the code may not need it in others.",
    ChartElsewhere = "chart-elsewhere":
        "The chart is in another repository, and will need this rule when it installs this code.",
    BaseUnchecked = "base-unchecked":
        "The base could not be checked, so this may be older than the change.",

    // Whether a role or an account is really missing.
    ObjectBehindValue = "object-behind-value":
        "The chart has an object of the missing kind behind a value that is off.",
    DependencyNotRendered = "dependency-not-rendered":
        "The missing object may be in a dependency that was not rendered.",
    PlatformRole = "platform-role":
        "The missing role is named like those that a platform provides.",
    UnusedAccount = "unused-account":
        "No workload in the package runs as the missing account.",
    OptionalAccount = "optional-account":
        "No workload runs as the missing account, and other values or a dependency may create it.",

    // Whether the installer is really stopped.
    HelmContinues = "helm-continues":
        "Helm makes this request, but continues if it is refused.",
    UnknownRole = "unknown-role":
        "The rules of the bound role are not known, so the installer may hold them all.",

    // Whether a dead rule does harm.
    NotMissed = "not-missed":
        "Other rules grant what this one was meant to, or the code does not need it.",
    NoCorrection = "no-correction":
        "No working rule is known to be what this one meant.",
}

/// A set of doubts, with one bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Doubts(u128);

const _: () = assert!(Doubt::ALL.len() <= u128::BITS as usize);

impl Doubts {
    pub const NONE: Self = Self(0);

    pub const fn of(doubts: &[Doubt]) -> Self {
        let mut bits = 0;
        let mut index = 0;
        while index < doubts.len() {
            bits |= 1 << doubts[index] as u32;
            index += 1;
        }
        Self(bits)
    }

    /// The set that holds `doubt` if `condition` is true, and is empty otherwise.
    pub fn when(condition: bool, doubt: Doubt) -> Self {
        if condition { doubt.into() } else { Self::NONE }
    }

    pub fn insert(&mut self, doubt: Doubt) {
        *self |= doubt.into();
    }

    pub fn remove(&mut self, doubt: Doubt) {
        self.0 &= !Self::from(doubt).0;
    }

    pub fn contains(self, doubt: Doubt) -> bool {
        self.intersects(doubt.into())
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn names(self) -> Vec<&'static str> {
        self.iter().map(Doubt::name).collect()
    }

    pub fn iter(self) -> impl Iterator<Item = Doubt> {
        let all = Doubt::ALL.iter().copied();
        all.filter(move |doubt| self.contains(*doubt))
    }
}

impl From<Doubt> for Doubts {
    fn from(doubt: Doubt) -> Self {
        Self(1 << doubt as u32)
    }
}

impl BitOr for Doubts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Doubts {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl fmt::Debug for Doubts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
