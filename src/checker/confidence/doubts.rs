//! How much each doubt lowers the certainty of a need.

use crate::checker::needs::{Doubt, Doubts, Need};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    Possible,
    Likely,
    Certain,
}

/// The doubts about what is sent, or by whom, even if the code does run.
const GUESSED_REQUEST: Doubts = Doubts::of(&[
    Doubt::SeveralKinds,
    Doubt::RoleContents,
    Doubt::UnknownReceiver,
    Doubt::MaybeOtherCredentials,
]);

impl Certainty {
    /// A need is only as certain as its most serious doubt allows. One combination counts for more
    /// than its parts: a guessed request, in code that depends on both a setting and the cluster's APIs.
    pub fn of(doubts: Doubts) -> Self {
        let is_optional_twice =
            doubts.contains(Doubt::UnknownSetting) && doubts.contains(Doubt::ClusterApis);
        if is_optional_twice && doubts.intersects(GUESSED_REQUEST) {
            return Self::Possible;
        }
        let lowest = doubts.iter().map(Self::allowed_by).min();
        lowest.unwrap_or(Self::Certain)
    }

    /// The highest certainty that a need with this doubt can have.
    pub fn allowed_by(doubt: Doubt) -> Self {
        match doubt {
            Doubt::UnknownSetting
            | Doubt::ClusterApis
            | Doubt::AssumedDefault
            | Doubt::UnknownSubcommand
            | Doubt::UnknownImplementation
            | Doubt::LibraryCallback
            | Doubt::LibraryCondition
            | Doubt::TooManyFunctions
            | Doubt::MaybeOtherCredentials
            | Doubt::UnknownReceiver
            | Doubt::SeveralKinds
            | Doubt::GuessedGroup
            | Doubt::UnexplainedResource
            | Doubt::CachedOrDirect
            | Doubt::MaybeAllNamespaces
            | Doubt::NamespaceMayBeDefault
            | Doubt::NamespaceFromHelper
            | Doubt::OwnerMayBeUnchanged
            | Doubt::NewerKubernetes
            | Doubt::UnknownLockType
            | Doubt::ObjectMayExist
            | Doubt::ObjectMayNotChange
            | Doubt::EventMayNotRepeat
            | Doubt::RecorderNotTraced
            | Doubt::LibraryRequest
            | Doubt::ScriptBranch
            | Doubt::FailureIgnored
            | Doubt::AssumedKubectl
            | Doubt::KubectlMaySkip
            | Doubt::ImageOnDemand
            | Doubt::UnknownImageVersion
            | Doubt::GuessedAccount
            | Doubt::RoleContents
            | Doubt::RouteHostMayBeEmpty
            | Doubt::SourceNotRead
            | Doubt::RuleBehindValue
            | Doubt::UnseenGrants
            | Doubt::AssumedNamespace
            | Doubt::SharedProgram
            | Doubt::LaggingCopy
            | Doubt::UnprovedPackage
            | Doubt::ChartElsewhere
            | Doubt::BaseUnchecked
            | Doubt::ObjectBehindValue
            | Doubt::UnusedAccount
            | Doubt::HelmContinues
            | Doubt::UnknownRole => Self::Likely,

            Doubt::SettingProbablyOff
            | Doubt::SubcommandNotSelected
            | Doubt::CsiServiceUnused
            | Doubt::ObjectNotConstructed
            | Doubt::ProbablyOtherCredentials
            | Doubt::TooManyKinds
            | Doubt::BuiltInStatus
            | Doubt::GuessedPlural
            | Doubt::OtherReadGranted
            | Doubt::LockNotFound
            | Doubt::ElectionMayBeOff
            | Doubt::ObjectProbablyExists
            | Doubt::ForbiddenHandled
            | Doubt::PermissionTested
            | Doubt::OwnerUnblocked
            | Doubt::OwnerSetByWebhook
            | Doubt::UnknownIdentity
            | Doubt::NoEventSeen
            | Doubt::KubectlContinues
            | Doubt::LibraryFallback
            | Doubt::MarkerOnly
            | Doubt::CompanionChart
            | Doubt::BoundLater
            | Doubt::OtherPlatform
            | Doubt::FeatureOff
            | Doubt::NarrowerInstallMode
            | Doubt::WrongProgram
            | Doubt::UnconfirmedProgram
            | Doubt::DependencyNotRendered
            | Doubt::PlatformRole
            | Doubt::OptionalAccount
            | Doubt::NotMissed
            | Doubt::NoCorrection => Self::Possible,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Certain => "certain",
            Self::Likely => "likely",
            Self::Possible => "possible",
        }
    }
}

impl Need {
    pub fn certainty(&self) -> Certainty {
        Certainty::of(self.doubts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guessed_request_in_code_that_is_optional_twice_over_is_only_possible() {
        let optional = Doubts::of(&[Doubt::UnknownSetting, Doubt::ClusterApis]);
        let guessed = Doubts::from(Doubt::SeveralKinds);
        assert_eq!(Certainty::of(optional), Certainty::Likely);
        assert_eq!(
            Certainty::of(guessed | Doubt::ClusterApis.into()),
            Certainty::Likely
        );
        assert_eq!(Certainty::of(guessed | optional), Certainty::Possible);
    }
}
