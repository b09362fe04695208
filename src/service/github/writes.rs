//! Sends effects that the gate has cleared. These are the only writes to GitHub.

use super::actions::RunAction;
use super::calls::Call;
use super::check_runs::ListedRun;
use super::client::{Caller, GitHub};
use super::comments::Comment;
use super::error::{Error, Result};
use super::repo::Repo;
use super::transport::{self, Request};
use crate::service::gate::Cleared;
use crate::service::model::BuildEffect;
use crate::service::model::effect::{CheckRun, GitHubEffect, NewComment, Redelivery};
use crate::service::model::ids::CheckRunId;

impl Repo {
    pub async fn send(&self, cleared: Cleared<GitHubEffect>) -> Result<()> {
        let call = Call::of(cleared.effect());
        match cleared.effect() {
            GitHubEffect::CollapseComment { .. } => {
                let mutation = call.body.unwrap_or_default();
                self.github.mutate(&cleared, self.name(), &mutation).await
            }
            GitHubEffect::RemoveLabel { .. } => match self.send_call(&cleared, call).await {
                Err(Error::NotFound { .. }) => Ok(()),
                result => result,
            },
            _ => self.send_call(&cleared, call).await,
        }
    }

    pub async fn post_comment(&self, cleared: Cleared<NewComment>) -> Result<Comment> {
        let request = self.request(&cleared, Call::of_new_comment(cleared.effect()));
        let comment: Comment = self.send_and_decode(&request).await?;
        let login = &comment.user.login;
        if !login.is_empty() {
            self.github.known_login().get_or_init(|| login.clone());
        }
        Ok(comment)
    }

    pub async fn act_on_run(
        &self,
        cleared: &Cleared<BuildEffect<'_>>,
        run: &str,
        action: RunAction,
    ) -> Result<()> {
        self.send_call(cleared, Call::of_run_action(run, action))
            .await
    }

    pub async fn write_check_run(&self, cleared: Cleared<CheckRun>) -> Result<CheckRunId> {
        let run = cleared.effect();
        let request = self.request(&cleared, Call::of_check_run(run));
        let written: ListedRun = self.send_and_decode(&request).await?;
        let id = run.existing.map_or(written.id, |existing| existing.id);
        for call in Call::of_further_annotations(run, id) {
            self.send_call(&cleared, call).await?;
        }
        Ok(id)
    }

    async fn send_call<E>(&self, cleared: &Cleared<E>, call: Call) -> Result<()> {
        let request = self.request(cleared, call);
        self.github.send(self.caller(), &request).await?;
        Ok(())
    }

    async fn send_and_decode<T: octocrab::FromResponse>(&self, request: &Request) -> Result<T> {
        let response = self.github.send(self.caller(), request).await?;
        transport::decode(request, response).await
    }

    fn request<E>(&self, cleared: &Cleared<E>, call: Call) -> Request {
        let url = self.github.url(&self.path(&call.path));
        Request::write(cleared, call.method, url, call.body)
    }
}

impl GitHub {
    pub async fn redeliver(&self, cleared: Cleared<Redelivery>) -> Result<()> {
        let call = Call::of_redelivery(cleared.effect());
        let request = Request::write(&cleared, call.method, self.url(&call.path), call.body);
        self.send(Caller::Itself, &request).await?;
        Ok(())
    }
}
