//! Renders the settings that `solve` gives for stand-in images, to see that they work.

use super::experiment::Experiment;
use super::forms::Layout;
use crate::checker::package::Error;
use crate::checker::recipe::images::{PackageImage, Replacements, TagKind};
use crate::checker::recipe::proof::{self, STAND_IN_REGISTRY};
use crate::checker::recipe::words::Words;
use crate::checker::source::path::{base_name, directory};

const MAX_IMAGES: usize = 50;

/// Which images a trial replaces.
#[derive(Clone, Copy)]
enum Group {
    /// Those that are kept in the same place, and so are probably built together.
    Siblings,
    Alone,
    All,
}

#[derive(Clone, Copy)]
enum Registry {
    StandIn,
    /// Some charts let only the tag be set.
    Own,
}

/// The chart's images, each with what has been proved of it.
pub fn images(
    experiment: &mut Experiment,
    layout: &Layout,
    before: &Words,
) -> Result<Vec<PackageImage>, Error> {
    let mut images = Vec::new();
    for repository in proof::repositories(before).into_iter().take(MAX_IMAGES) {
        images.push(PackageImage {
            repository,
            proved_with: Vec::new(),
        });
    }
    for kind in TagKind::ALL {
        let mut prover = Prover {
            experiment: &mut *experiment,
            layout,
            before,
            kind,
            tried: Vec::new(),
        };
        for index in 0..images.len() {
            if images[index].proved_with.contains(&kind) {
                continue;
            }
            let proved = prover.prove(&images[index], &images)?;
            for image in &mut images {
                if proved.contains_key(&image.repository) && !image.proved_with.contains(&kind) {
                    image.proved_with.push(kind);
                }
            }
        }
    }
    Ok(images)
}

struct Prover<'a> {
    experiment: &'a mut Experiment,
    layout: &'a Layout,
    before: &'a Words,
    kind: TagKind,
    tried: Vec<Replacements>,
}

impl Prover<'_> {
    /// The replacements of the first trial with `image` in it that holds. Empty if none does.
    fn prove(&mut self, image: &PackageImage, all: &[PackageImage]) -> Result<Replacements, Error> {
        let mut has_failed = false;
        for registry in [Registry::StandIn, Registry::Own] {
            for group in [Group::Siblings, Group::Alone, Group::All] {
                let replacements = self.stand_ins(image, all, group, registry);
                let Some(settings) = self.layout.solve(&replacements) else {
                    continue;
                };
                if !self.tried.contains(&replacements)
                    && let Some(after) = self.experiment.render(&settings)?
                    && proof::holds(self.before, &after, &replacements)
                {
                    return Ok(replacements);
                }
                self.tried.push(replacements);
                has_failed = true;
            }
            // The forms promise a move that does not work, and a real build may ask for one.
            if has_failed {
                break;
            }
        }
        Ok(Replacements::new())
    }

    fn stand_ins(
        &self,
        image: &PackageImage,
        all: &[PackageImage],
        group: Group,
        registry: Registry,
    ) -> Replacements {
        let mut replacements = Replacements::new();
        for PackageImage { repository, .. } in all {
            let is_in_group = match group {
                Group::Siblings => directory(repository) == directory(&image.repository),
                Group::Alone => *repository == image.repository,
                Group::All => true,
            };
            let name = match registry {
                Registry::StandIn if repository.is_empty() => format!("{STAND_IN_REGISTRY}/image"),
                Registry::StandIn => format!("{STAND_IN_REGISTRY}/{}", base_name(repository)),
                Registry::Own => repository.clone(),
            };
            if is_in_group {
                replacements.insert(repository.clone(), self.kind.stand_in(&name));
            }
        }
        replacements
    }
}
