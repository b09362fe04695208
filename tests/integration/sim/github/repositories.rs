//! Routes a repository's endpoints, and answers those about its git history and pull requests.

use serde_json::{Value, json};

use super::auth::Actor;
use super::model::PullId;
use super::{actions, checks, issues, ok, page, payloads, unknown_endpoint};
use crate::sim::http::{Handled, Reply, Request};
use crate::sim::world::World;

pub fn api(
    world: &mut World,
    request: &Request,
    actor: &Actor,
    repo: usize,
    path: &[&str],
) -> Handled {
    if !actor.may_read(world, repo) {
        return Err(Reply::not_found());
    }
    if let ["pulls", number] = path
        && let Some(reply) = world.stale_read(world.find_pull(repo, number)?)
    {
        return reply;
    }
    let repository = &world.repositories[repo];
    let commit = |revision: &str| {
        repository
            .git
            .resolve(revision, "commit")
            .ok_or_else(Reply::not_found)
    };
    match (request.method.as_str(), path) {
        (_, ["issues", ..] | ["pulls", "comments", ..]) => {
            issues::api(world, request, actor, repo, path)
        }
        ("GET", ["check-runs", id, "annotations"]) => actions::job_annotations(world, request, id),
        (_, ["check-runs" | "statuses", ..] | ["commits", _, "check-runs"]) => {
            checks::api(world, request, actor, repo, path)
        }
        (_, ["actions", rest @ ..]) => actions::api(world, request, actor, repo, rest),
        ("GET", []) => ok(world.repository_for(actor, repo)),
        ("GET", ["labels"]) => page(world, request, None, payloads::labels(&repository.labels)),
        ("GET", ["collaborators", login, "permission"]) => {
            ok(json!({"permission": repository.permission(login), "user": payloads::user(login)}))
        }
        ("GET", ["branches", name]) => {
            ok(json!({"name": name, "commit": {"sha": commit(&format!("refs/heads/{name}"))?}}))
        }
        ("GET", ["commits", revision]) => ok(
            json!({"sha": commit(revision)?, "commit": {"tree": {"sha": repository.git.resolve(revision, "tree")}}}),
        ),
        ("GET", ["compare", range]) => {
            let (base, head) = range.split_once("...").ok_or_else(Reply::not_found)?;
            let found = repository
                .git
                .run(&["merge-base", &commit(base)?, &commit(head)?])
                .ok_or_else(Reply::not_found)?;
            ok(json!({"merge_base_commit": {"sha": found.trim()}}))
        }
        ("GET", ["commits", revision, "pulls"]) => {
            let sha = commit(revision).map_err(|_| Reply::error(422, "No commit found for SHA"))?;
            page(world, request, None, pulls_of_commit(world, repo, &sha))
        }
        ("GET", ["pulls"]) => {
            let mut pulls = pulls_in_state(world, repo, request.parameter("state"));
            if let Some((owner, branch)) = request.parameter("head").split_once(':') {
                pulls.retain(|pull| is_from(pull, owner, branch));
            }
            page(world, request, None, pulls)
        }
        ("GET", ["pulls", number, rest @ ..]) => {
            pull(world, request, world.find_pull(repo, number)?, rest)
        }
        _ => Err(unknown_endpoint()),
    }
}

/// The pull requests that contain a commit. For a commit on `main`, only those whose head it is, and
/// the one whose merge made it. GitHub finds none for a commit that is only in a fork.
fn pulls_of_commit(world: &World, repo: usize, sha: &str) -> Vec<Value> {
    let git = &world.repositories[repo].git;
    let references = git.run_or_panic(&["for-each-ref", "--format=%(refname)", "--contains", sha]);
    let is_on_main = references.contains("refs/heads/main");
    let mut pulls = Vec::new();
    for id in world.pulls_newest_first(repo) {
        let contains_commit = references.contains(&format!("refs/pull/{}/", id.number));
        let made_it = world.pull(id).merge_commit.as_deref() == Some(sha);
        let is_visible = if is_on_main {
            world.pull(id).head == sha
        } else {
            !world.pull(id).from_fork
        };
        if made_it || contains_commit && is_visible {
            pulls.push(world.pull_json(id));
        }
    }
    pulls
}

fn is_from(pull: &Value, owner: &str, branch: &str) -> bool {
    let repository = pull["head"]["repo"]["full_name"].as_str().unwrap();
    pull["head"]["ref"] == branch && repository.split('/').next() == Some(owner)
}

fn pulls_in_state(world: &World, repo: usize, state: &str) -> Vec<Value> {
    let is_wanted = |id: &PullId| match state {
        "all" => true,
        "closed" => world.pull(*id).closed,
        _ => !world.pull(*id).closed,
    };
    let wanted = world.pulls_newest_first(repo).filter(is_wanted);
    wanted.map(|id| world.pull_json(id)).collect()
}

fn pull(world: &World, request: &Request, id: PullId, path: &[&str]) -> Handled {
    let files = &world.pull(id).files;
    match path {
        [] => {
            let mut pull = world.pull_json(id);
            pull["changed_files"] = files.len().into();
            ok(pull)
        }
        ["files"] => {
            let listed = files.iter().take(world.faults.limits.pull_files);
            page(world, request, None, listed.cloned().collect())
        }
        ["reviews"] => page(world, request, None, world.pull(id).reviews.clone()),
        _ => Err(unknown_endpoint()),
    }
}

impl World {
    pub fn find_pull(&self, repo: usize, number: &str) -> Handled<PullId> {
        let number: usize = number.parse().map_err(|_| Reply::not_found())?;
        if number == 0 || number > self.repositories[repo].pulls.len() {
            return Err(Reply::not_found());
        }
        Ok(PullId { repo, number })
    }

    /// The repository's JSON, with what `actor` may do there.
    pub fn repository_for(&self, actor: &Actor, repo: usize) -> Value {
        let mut json = self.repository_json(repo);
        let repository = &self.repositories[repo];
        let admin = repository.permission(actor.login()) == "admin";
        json["permissions"] =
            json!({"pull": true, "push": repository.may_write(actor.login()), "admin": admin});
        json
    }

    /// What a pull request changes, as the API lists it.
    pub fn diff(&self, id: PullId) -> Vec<Value> {
        let git = &self.repositories[id.repo].git;
        let range = format!("{}...{}", self.pull(id).base, self.pull(id).head);
        let output = git
            .run(&["diff", "-z", "-M", "--raw", "--numstat", &range])
            .unwrap_or_default();
        let mut fields = output.split_terminator('\0').peekable();

        // `--raw` comes first: for each file ":MODES IDS STATUS" and its path, or two for a rename.
        let mut files = Vec::new();
        while let Some(header) = fields.next_if(|field| field.starts_with(':')) {
            let status = header.rsplit(' ').next().unwrap();
            let path = fields.next();
            files.push(match &status[..1] {
                "R" => json!({"status": "renamed", "previous_filename": path, "filename": fields.next()}),
                "A" => json!({"status": "added", "filename": path}),
                "D" => json!({"status": "removed", "filename": path}),
                _ => json!({"status": "modified", "filename": path}),
            });
        }

        // `--numstat` follows in the same order. A binary file has dashes in place of numbers.
        let line_counts = fields.filter(|field| field.contains('\t'));
        for (file, counts) in files.iter_mut().zip(line_counts) {
            let mut numbers = counts.split('\t').map(|number| number.parse().unwrap_or(0));
            file["additions"] = json!(numbers.next());
            file["deletions"] = json!(numbers.next());
        }
        files
    }
}
