//! A repository's endpoints; those that read its git history are here.

use serde_json::{Value, json};

use super::super::http::{Handled, Reply, Request};
use super::super::world::World;
use super::auth::Actor;
use super::model::PullId;
use super::{checks, issues, ok, page, payloads, unknown};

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
        (_, ["check-runs" | "statuses", ..] | ["commits", _, "check-runs"]) => {
            checks::api(world, request, actor, repo, path)
        }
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
            let heads =
                repository
                    .git
                    .must(&["for-each-ref", "--format=%(refname)", "--contains", &sha]);
            let merged = heads.contains("refs/heads/main");
            let pulls = pulls(world, repo).filter(|id| {
                heads.contains(&format!("refs/pull/{}/", id.number))
                    && (!merged || world.pull(*id).head == sha)
            });
            page(
                world,
                request,
                None,
                pulls.map(|id| world.pull_json(id)).collect(),
            )
        }
        ("GET", ["pulls"]) => {
            let state = request.parameter("state");
            let pulls = pulls(world, repo)
                .filter(|id| state == "all" || world.pull(*id).closed == (state == "closed"));
            page(
                world,
                request,
                None,
                pulls.map(|id| world.pull_json(id)).collect(),
            )
        }
        ("GET", ["pulls", number, rest @ ..]) => {
            pull(world, request, world.find_pull(repo, number)?, rest)
        }
        _ => Err(unknown()),
    }
}

fn pulls(world: &World, repo: usize) -> impl Iterator<Item = PullId> {
    (1..=world.repositories[repo].pulls.len())
        .rev()
        .map(move |number| PullId { repo, number })
}

fn pull(world: &World, request: &Request, id: PullId, path: &[&str]) -> Handled {
    let files = &world.pull(id).files;
    match path {
        [] => {
            let mut pull = world.pull_json(id);
            pull["changed_files"] = files.len().into();
            ok(pull)
        }
        ["files"] => page(
            world,
            request,
            None,
            files
                .iter()
                .take(world.faults.limits.pull_files)
                .cloned()
                .collect(),
        ),
        ["reviews"] => page(world, request, None, world.pull(id).reviews.clone()),
        _ => Err(unknown()),
    }
}

impl World {
    pub fn find_pull(&self, repo: usize, number: &str) -> Handled<PullId> {
        let number = number
            .parse()
            .ok()
            .filter(|number| (1..=self.repositories[repo].pulls.len()).contains(number));
        Ok(PullId {
            repo,
            number: number.ok_or_else(Reply::not_found)?,
        })
    }

    pub fn repository_for(&self, actor: &Actor, repo: usize) -> Value {
        let (mut json, repository) = (self.repository_json(repo), &self.repositories[repo]);
        let admin = repository.permission(actor.login()) == "admin";
        json["permissions"] =
            json!({"pull": true, "push": repository.may_write(actor.login()), "admin": admin});
        json
    }

    /// What a pull request changes, as the API lists it.
    pub fn diff(&self, id: PullId) -> Vec<Value> {
        let (git, pull) = (&self.repositories[id.repo].git, self.pull(id));
        let range = format!("{}...{}", pull.base, pull.head);
        let output = git
            .run(&["diff", "-z", "-M", "--raw", "--numstat", &range])
            .unwrap_or_default();
        let (mut fields, mut files) = (output.split_terminator('\0').peekable(), Vec::new());
        while let Some(header) = fields.next_if(|field| field.starts_with(':')) {
            let (kind, first) = (&header.rsplit(' ').next().unwrap()[..1], fields.next());
            files.push(match kind {
                "R" => json!({"status": "renamed", "previous_filename": first, "filename": fields.next()}),
                "A" => json!({"status": "added", "filename": first}),
                "D" => json!({"status": "removed", "filename": first}),
                _ => json!({"status": "modified", "filename": first}),
            });
        }
        for (file, counts) in files
            .iter_mut()
            .zip(fields.filter(|field| field.contains('\t')))
        {
            for (name, count) in ["additions", "deletions"]
                .into_iter()
                .zip(counts.split('\t'))
            {
                file[name] = count.parse().unwrap_or(0).into();
            }
        }
        files
    }
}
