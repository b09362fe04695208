//! Access control: who may see each repository, and who may retry a job.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::super::harness::{REPOSITORY, Request, Scene, Setup};
use super::{Visitor, add_failed_job, api_routes, cookie, header};
use crate::sim::Change;

const TOKENS: &str = "
[[dashboard.api_token]]
token = 'a-token-that-only-reads'
[[dashboard.api_token]]
token = 'a-token-of-another-repository'
repositories = ['example/other']
admin = true
[[dashboard.api_token]]
token = 'a-token-that-administers'
admin = true
";

fn two_repositories(config: &str) -> Scene {
    let repository = "[[repository]]\nname = 'example/other'".into();
    let scene = Setup {
        config: config.into(),
        repository,
        ..Setup::default()
    }
    .start();
    scene
        .sim
        .add_repository("example/other", Change::none().write("README.md", ""))
        .set_private(false);
    scene
        .repo
        .add_collaborator("owner", "admin")
        .add_collaborator("reader", "read");
    scene.settle();
    scene
}

#[test]
fn no_route_reveals_a_private_repository_to_outsiders() {
    let scene = two_repositories(TOKENS);
    scene.repo.set_private(true);
    scene.repo.push(Change::none());
    let pull = scene.repo.open_pull("reviewer", Change::none());
    pull.last_build()
        .fail("secret-step", "--- FAIL: TestSecret (1.00s)");
    scene.settle();
    pull.comment("reviewer", "/retest");
    pull.wait_for_build(2)
        .succeed(&["registry.example/secret:tag"]);
    scene.settle();

    let owner = Visitor::signed_in(&scene, "owner");
    let build = pull.last_build().id();
    let mut paths = owner.crawl();
    paths.extend(
        api_routes(&scene, REPOSITORY, &build, 1, 1, "secret-step")
            .into_iter()
            .map(|route| route.path),
    );
    for list in ["/builds", "/api/v1/builds"] {
        let queries = [
            format!("q={build}"),
            format!("q={}", pull.head()),
            "q=tag".into(),
            "author=reviewer".into(),
        ];
        paths.extend(queries.map(|query| format!("{list}?{query}")));
    }
    assert!(paths.len() > 45, "{paths:#?}");
    for path in &paths {
        assert_eq!(owner.get(path).status, 200, "{path}");
    }
    assert!(
        Visitor::signed_in(&scene, "reader")
            .get("/")
            .body
            .contains("secret-step")
    );
    paths.push(format!("/live?repository={REPOSITORY}"));

    let outsiders = [
        Visitor::stranger(&scene),
        Visitor::signed_in(&scene, "stranger"),
    ];
    let token = Visitor::with_token(&scene, "a-token-of-another-repository");
    let responses = || {
        let mut responses = Vec::new();
        for path in &paths {
            let mut visitors = Vec::from_iter(&outsiders);
            // The token may list its own repository's deliveries, which are checked below.
            if !path.contains("deliveries") {
                visitors.push(&token);
            }
            for visitor in visitors {
                let reply = visitor.get(path);
                responses.push((path, reply.status, reply.body));
            }
        }
        responses
    };

    assert!(!token.get("/api/v1/deliveries").body.contains(REPOSITORY));
    let while_private = responses();

    // Deleting the repository must not change any response that an outsider gets.
    scene.service.database().execute(
        "truncate builds, checks, commands, comments, pull_requests, pushes, build_days, failure_days, failure_months, pass_days cascade;
         set session_replication_role = replica; delete from repositories where id = 1",
    );
    for (before, after) in while_private.iter().zip(responses()) {
        assert_eq!(*before, after);
    }
}

#[test]
fn a_repository_is_hidden_until_known_to_be_public_and_after_it_leaves_the_config() {
    let mut scene = Scene::start();
    let page = format!("/repos/{REPOSITORY}");
    scene
        .service
        .database()
        .execute("update repositories set private = null");
    assert_eq!(scene.service.get(&page).status, 404);
    scene.repo.open_pull("author", Change::none());
    scene.settle();
    assert_eq!(scene.service.get(&page).status, 200);

    scene.service.write_config(
        &scene
            .sim
            .config(crate::sim::Auth::App, crate::sim::Push::Oidc),
    );
    scene.service.restart();
    assert_eq!(scene.service.get(&page).status, 404);
    assert_eq!(
        scene.service.get("/api/v1/builds").json()["builds"],
        serde_json::json!([])
    );
}

#[test]
fn the_config_can_restrict_a_public_repository_to_writers() {
    let scene = two_repositories("[dashboard]\naccess = 'writers'");
    let visitors = [
        Visitor::stranger(&scene),
        Visitor::signed_in(&scene, "reader"),
        Visitor::signed_in(&scene, "reviewer"),
    ];
    assert_eq!(
        visitors.map(|visitor| visitor.get(&format!("/repos/{REPOSITORY}")).status),
        [404, 404, 200]
    );
}

#[test]
fn retrying_a_job_requires_an_admin_with_write_access_and_a_csrf_token() {
    let scene = two_repositories(&format!("[dashboard]\nadmins = ['Reader']\n{TOKENS}"));
    let job = add_failed_job(&scene, "git could not fetch");
    let retry = format!("/operations/jobs/{job}/retry");
    let api_retry = format!("/api/v1/jobs/{job}/retry");
    let [owner, reader, reviewer] =
        ["owner", "reader", "reviewer"].map(|login| Visitor::signed_in(&scene, login));
    let token = |token| Visitor::with_token(&scene, token);

    assert!(
        reader
            .get("/operations")
            .body
            .contains("git could not fetch")
    );
    assert_eq!(reviewer.get("/operations").status, 403);
    assert_eq!(
        token("a-token-that-nobody-made")
            .get("/api/v1/builds")
            .status,
        401
    );
    let refused = [
        Visitor::stranger(&scene).post(&retry, ""),
        reviewer.post(&retry, &reviewer.csrf()),
        reader.post(&retry, &reader.csrf()),
        owner.post(&retry, ""),
        owner.post(&retry, &reader.csrf()),
        owner.post(&api_retry, ""),
        token("a-token-that-only-reads").post(&api_retry, ""),
        token("a-token-of-another-repository").post(&api_retry, ""),
    ];
    assert_eq!(
        refused.map(|reply| reply.status),
        [403, 403, 403, 403, 403, 403, 403, 404]
    );
    assert_eq!(scene.service.database().count("checks"), 0);

    assert_eq!(
        token("a-token-that-administers")
            .post(&api_retry, "")
            .status,
        204
    );
    scene.settle();
    assert_eq!(scene.service.database().count("checks"), 1);
}

#[test]
fn only_the_browser_that_started_a_sign_in_can_finish_it_and_signing_out_ends_it() {
    let scene = Scene::start();
    scene.sim.browse_as("reviewer");
    let start = scene.service.get("/auth/sign-in?next=//elsewhere.example");
    let other = scene.service.get("/auth/sign-in");
    let back = Request::get(header(&start, "location")).send();
    let callback = || Request::get(header(&back, "location"));
    assert_eq!(callback().send().status, 400);
    assert_eq!(
        callback().header("cookie", &cookie(&other)).send().status,
        400
    );
    let done = callback().header("cookie", &cookie(&start)).send();
    assert_eq!(header(&done, "location"), "/");
    assert!(header(&done, "set-cookie").contains("HttpOnly; SameSite=Lax"));
    assert_eq!(
        callback().header("cookie", &cookie(&start)).send().status,
        502,
        "a code must work only once"
    );

    let person = Visitor {
        header: ("cookie", cookie(&done)),
        ..Visitor::stranger(&scene)
    };
    assert_eq!(person.post("/auth/sign-out", "").status, 403);
    assert_eq!(person.post("/auth/sign-out", &person.csrf()).status, 303);
    assert!(!person.get("/").body.contains("reviewer"));
}

#[test]
fn two_tabs_can_sign_in_and_out_and_each_returns_to_its_page() {
    let scene = Scene::start();
    scene.sim.browse_as("reviewer");
    let starts =
        ["/checks", "/help"].map(|page| scene.service.get(&format!("/auth/sign-in?next={page}")));
    let mut cookies = Vec::from(starts.each_ref().map(cookie));
    let name = |cookie: &str| cookie.split('=').next().unwrap().to_owned();
    assert_ne!(name(&cookies[0]), name(&cookies[1]));
    let mut finish = |start| {
        let at_github = Request::get(header(start, "location")).send();
        let callback = Request::get(header(&at_github, "location"));
        let done = callback.header("cookie", &cookies.join("; ")).send();
        cookies.push(cookie(&done));
        header(&done, "location").to_owned()
    };
    assert_eq!(
        [finish(&starts[0]), finish(&starts[1])],
        ["/checks", "/help"]
    );
    assert_eq!(scene.service.database().count("sessions"), 1);

    // The first has a form from an earlier session. By the second, the session has ended.
    for site in ["same-origin", "cross-site"] {
        let signed_out = Request::post(
            &format!("{}/auth/sign-out?next=/help", scene.service.url),
            "csrf=old",
        )
        .header("cookie", &cookies[2])
        .header("sec-fetch-site", site)
        .send();
        assert_eq!(header(&signed_out, "location"), "/help");
        assert_eq!(
            signed_out.headers.contains_key("set-cookie"),
            site == "same-origin"
        );
    }
    assert_eq!(scene.service.database().count("sessions"), 0);
}

#[test]
fn a_live_stream_ends_when_its_repository_turns_private_and_when_the_service_stops() {
    let mut scene = two_repositories("");
    scene.repo.set_private(false);
    scene.settle();
    let watch = |repository: &str| {
        let mut socket =
            TcpStream::connect(scene.service.url.trim_start_matches("http://")).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        write!(
            socket,
            "GET /live?repository={repository} HTTP/1.1\r\nconnection: close\r\n\r\n"
        )
        .unwrap();
        let mut lines = BufReader::new(socket).lines().map(Result::unwrap);
        assert!(lines.any(|line| line == "data: changed"));
        lines
    };
    let (own, other) = (watch(REPOSITORY), watch("example/other"));
    scene.repo.set_private(true);
    scene.settle();
    scene.repo.open_pull("reviewer", Change::none());
    assert_eq!(own.filter(|line| line.starts_with("data")).count(), 0);

    assert!(scene.service.terminate().unwrap().success());
    let rest: Vec<_> = other.filter(|line| !line.is_empty()).collect();
    assert_eq!(
        rest.last().map(String::as_str),
        Some("0"),
        "the stream must end with the last chunk of a chunked body"
    );
    assert!(
        !rest.iter().any(|line| line.starts_with("data")),
        "{rest:?}"
    );
}
