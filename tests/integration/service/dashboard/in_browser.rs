//! The pages, used in a real browser.

use fantoccini::key::Key;
use serde_json::json;

use super::super::harness::{REPOSITORY, Scene, Setup};
use super::browser::{Browser, Kind};
use super::{Visitor, add_failed_job, captures, with_history};
use crate::sim::{Change, CommentControl, Outcome, Trigger};

#[test]
fn a_comments_link_leads_to_the_failed_step_and_to_commands_that_can_be_copied() {
    let scene = Scene::start();
    let pull = scene.repo.open_pull("author", Change::none());
    pull.last_build().finish(
        Outcome::new("FAILURE")
            .step("lint", "FAILURE", 20, "")
            .allowed_to_fail()
            .step("e2e", "FAILURE", 600, "--- FAIL: TestFailover (3.00s)")
            .step("publish", "QUEUED", 0, ""),
    );
    let link = |text| {
        captures(
            r"\((http[^)]*/builds/[\w-]+)\)",
            &pull.wait_for_comment(text).body,
        )
    };
    let dashboard_link = |text| {
        link(text)
            .into_iter()
            .find(|link| link.starts_with(&scene.service.url))
            .unwrap()
    };
    let browser = Browser::start(Kind::Desktop);
    browser.open(&dashboard_link("Build Failed"));
    assert_eq!(
        browser.texts("#cause .lead"),
        ["Step e2e failed after 10m, with exit code 1."]
    );
    assert!(browser.texts("#cause")[0].contains("TestFailover"));
    assert_eq!(
        browser.texts(".steps .status"),
        ["Tolerated", "Failed", "Not run"]
    );
    browser.click("#cause .lead a");
    assert_eq!(browser.texts(":target .name"), ["e2e"]);

    pull.start_build()
        .succeed(&["registry.example/operator:1.2.3"]);
    browser.open(&dashboard_link("Build Succeeded"));
    browser.click("button.copy");
    browser.find("//button[.='Copied']");
    browser.press("#search", &(Key::Control + "v"));
    assert_eq!(
        browser.run("return search.value"),
        "registry.example/operator:1.2.3"
    );
}

#[test]
fn builds_are_filtered_and_paged_by_keyboard_without_scripts() {
    let scene = with_history("");
    let browser = Browser::start(Kind::WithoutScripts);
    browser.open(&format!("{}/builds", scene.service.url));
    browser.press("body", &Key::Tab);
    assert_eq!(browser.texts(":focus"), ["Skip to the content"]);
    browser.press("select[name=status]", "passed");
    browser.press("input[name=trigger]", &format!("unit{}", Key::Enter));
    browser.find("input[name=trigger][value=unit]");
    let ids = || {
        browser.run("return [...document.querySelectorAll('a.title')].map(link => link.pathname)")
    };
    let first_page = ids();

    browser.press("a[rel=next]", &Key::Enter);
    browser.find("//a[contains(., 'Newest')]");
    let expected = scene
        .service
        .get("/api/v1/builds?status=passed&trigger=unit&limit=100")
        .json();
    let expected = expected["builds"].as_array().unwrap().iter();
    let expected: Vec<_> = expected
        .map(|build| format!("/builds/{}", build["id"].as_str().unwrap()))
        .collect();
    assert_eq!(
        (first_page, ids()),
        (json!(expected[..50]), json!(expected[50..]))
    );
    assert_eq!(browser.texts("#live[hidden]").len(), 1, "no script ran");
}

#[test]
fn the_overview_follows_a_build_without_a_reload() {
    let scene = Scene::start();
    let browser = Browser::start(Kind::Desktop);
    let build = scene.repo.open_pull("author", Change::none()).last_build();
    scene.settle();
    browser.open(&scene.service.url);
    browser.run("window.isSamePage = true; document.querySelector('#builds a.title').focus()");
    build.start();
    browser.find("//section[.//h2='Running now']//span[.='Running']");
    build.succeed(&[]);
    browser.find("//section[.//h2='Latest builds']//span[.='Passed']");
    browser.find("//p[.='Nothing is running.']");
    let kept = browser.run("return [window.isSamePage, document.activeElement.pathname]");
    assert_eq!(kept, json!([true, format!("/builds/{}", build.id())]));
}

#[test]
fn signing_in_opens_a_private_page_and_lets_an_admin_retry_a_job() {
    let scene = Scene::start();
    scene
        .repo
        .add_collaborator("owner", "admin")
        .set_private(true);
    scene
        .repo
        .open_described_pull("reviewer", "A private change", "change", "", Change::none());
    scene.settle();
    add_failed_job(&scene, "git could not fetch");
    let (browser, page) = (
        Browser::start(Kind::Desktop),
        format!("{}/repos/{REPOSITORY}/pulls/1", scene.service.url),
    );
    browser.open(&page);
    assert_eq!(browser.texts("h1"), ["Not found"]);

    let first_tab = browser.current_tab();
    let help = format!("{}/help", scene.service.url);
    let second_tab = browser.open_tab(&help);

    scene.sim.browse_as("owner");
    browser.switch_to(&first_tab);
    browser.click("//a[.='Sign in with GitHub']");
    browser.find("//h1[contains(., 'A private change')]");
    assert_eq!(browser.url(), page);

    // The second tab's page is from before the sign-in.
    browser.switch_to(&second_tab);
    browser.click("//a[starts-with(., 'Sign in')]");
    browser.find("//button[.='Sign out']");
    assert_eq!(browser.url(), help);

    browser.switch_to(&first_tab);
    browser.click("//a[.='Operations']");
    browser.find("//pre[.='git could not fetch']");
    browser.click("//button[.='Retry now']");
    scene.settle();
    assert_eq!(
        scene
            .service
            .database()
            .count("checks where pull_request is null"),
        1
    );

    browser.open(&page);
    browser.click("//button[.='Sign out']");
    browser.find("//h1[.='Nothing to show yet']");

    // Its form belongs to the session that has just ended.
    browser.switch_to(&second_tab);
    browser.click("//button[.='Sign out']");
    browser.find("//a[starts-with(., 'Sign in')]");
    assert_eq!(browser.url(), help);
}

const HOSTILE: &str = r#""'></a></pre></title></svg><img src=x onerror=alert(1) id=planted><script>alert(2)</script>"#;

#[test]
fn hostile_text_in_every_field_stays_text() {
    let triggers = vec![Trigger::pull_request(HOSTILE, CommentControl::Nobody)];
    let scene = Setup {
        triggers,
        ..Setup::default()
    }
    .start();
    scene
        .repo
        .add_collaborator("owner", "admin")
        .push(Change::none());
    let pull = scene
        .repo
        .open_described_pull("author", HOSTILE, "change", HOSTILE, Change::none());
    let add_hostile_text = |json: &mut serde_json::Value| {
        json["substitutions"]["_HEAD_BRANCH"] = HOSTILE.into();
        json["statusDetail"] = HOSTILE.into();
        json["logUrl"] = "javascript:alert(3)".into();
    };
    let failed = pull.last_build();
    failed.edit(add_hostile_text).fail(HOSTILE, "");
    scene.settle();
    pull.comment("stranger", &format!("/retest {HOSTILE}"));
    pull.start_build()
        .edit(add_hostile_text)
        .succeed(&[HOSTILE]);
    scene.settle();
    add_failed_job(&scene, HOSTILE);

    // Text from logs and charts is written straight into the stored explanations and reports.
    let h = HOSTILE;
    let place = json!({"path": h, "line": 1});
    let explanation = json!({
        "causes": [{"step": h, "child": {"id": failed.id(), "cluster": h}, "tests": [{"name": h, "package": h}],
                    "errors": [{"path": h, "line": 1, "message": h}], "excerpt": [h]}],
        "denials": [{"summary": h, "reason": h, "fix": h}]});
    let item = json!([{"rule": "missing-permission", "severity": "error", "message": h, "evidence": [place], "fix": h, "change": "added",
                       "account": h, "verb": h, "group": h, "resource": h, "namespace": h, "name": h, "danger": h,
                       "what": h, "why": h, "location": place, "reason": h, "new_waiver": true}]);
    let report = json!({"charts": [h], "findings": item, "existing": item, "waived": item, "changes": item,
                        "unchecked": item, "failures": item, "grants": item});
    scene.service.database().execute(&format!(
        "update builds set explanation = $text${explanation}$text$, branch = $text${h}$text$, author = $text${h}$text$;
         update checks set report = $text${report}$text$, errors = 1, passed = false;
         update commands set reason = $text${h}$text$, author = $text${h}$text$;
         update pull_requests set head_branch = $text${h}$text$, base_branch = $text${h}$text$;
         update repositories set shadow_since = now();
         insert into shadow_writes (repository_id, pull_request, kind, summary, body, call, request)
         values (1, 1, 'comment', $text${h}$text$, $text${h}$text$, '', '{{}}')"
    ));

    let mut pages = Visitor::signed_in(&scene, "owner").crawl();
    pages.retain(|page| !page.starts_with("/api/") && !page.ends_with(".svg"));
    let query = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("q", h), ("author", h)])
        .finish();
    pages.extend([
        format!("/builds/{}", failed.id()),
        format!("/builds?{query}"),
    ]);
    let browser = Browser::start(Kind::Desktop);
    browser.open(&format!("{}/auth/sign-in", scene.service.url));
    let mut showing = 0;
    for page in &pages {
        browser.open(&format!("{}{page}", scene.service.url));
        let planted = browser.texts("#planted, body script, [onerror], [href^=javascript]");
        let text = &browser.texts("body")[0];
        assert!(
            planted.is_empty() && text.contains("Sign out") && text.contains("Shadow mode"),
            "{page}: {text}"
        );
        if text.contains(HOSTILE) {
            showing += 1;
        }
    }
    assert!(showing >= 12, "only {showing} of {pages:#?} show the text");
    browser.open(&format!("{}/repos/{REPOSITORY}/pulls/1", scene.service.url));
    assert!(browser.texts("main")[0].contains(&format!("Would have: {HOSTILE}")));
}

#[test]
fn every_page_has_enough_contrast_names_its_controls_and_fits_a_phone() {
    let scene = with_history("");
    let mut pages = Visitor::stranger(&scene).crawl();
    pages.retain(|page| {
        !page.starts_with("/api/") && !page.ends_with(".svg") && !page.contains('?')
    });
    for status in ["passed", "failed"] {
        let found = scene
            .service
            .get(&format!("/api/v1/builds?trigger=e2e&status={status}"))
            .json();
        pages.push(format!(
            "/builds/{}",
            found["builds"][0]["id"].as_str().unwrap()
        ));
    }
    let browser = Browser::start(Kind::Desktop);
    for page in &pages {
        browser.open(&format!("{}{page}", scene.service.url));
        browser.audit(page);
    }
}
