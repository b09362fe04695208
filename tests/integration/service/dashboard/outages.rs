//! The pages, in a browser, while GitHub or the database is slow or failing.

use std::time::Duration;

use fantoccini::key::Key;

use super::super::harness::{REPOSITORY, Scene, Setup};
use super::browser::{Browser, Kind};
use super::{Visitor, chart};
use crate::sim::{Change, Fault};

#[test]
fn an_open_page_follows_a_pull_request_through_a_slow_and_a_failing_github() {
    let scene = Setup {
        repository: "review = ['lgtm']".into(),
        ..chart::setup()
    }
    .start();
    let pull = scene.repo.open_pull("author", chart::grant("secrets"));
    let first = pull.head();
    let first_build = pull.last_build();
    scene.settle();
    let browser = Browser::start(Kind::Desktop);
    browser.open(&format!("{}/repos/{REPOSITORY}/pulls/1", scene.service.url));
    browser.run("window.isSamePage = true");
    browser.find("//dd/span[.='Waiting']");

    scene
        .sim
        .fail("GET .*/pulls/1$", usize::MAX, Fault::Status(502));
    let second = pull.push(chart::grant("pods"));
    browser.find(&format!("//li[@class='push']//code[.='{}']", &second[..7]));
    scene.sim.heal();
    scene.sim.fail(
        "GET .*/pulls/1$",
        3,
        Fault::SlowReply(Duration::from_millis(500)),
    );
    let third = pull.push(chart::revoke("secrets"));
    let rerun = scene
        .sim
        .submit_build(first_build.json()["substitutions"].clone());
    rerun.succeed(&[]);
    scene.settle();
    let merge = pull.merge();
    scene.settle();

    browser.find("//span[.='Not needed']");
    browser.find("//li[@class='push'][contains(., 'Merged')]");
    let timeline = browser.texts(".rows > li").join("\n");
    let in_order = [
        &first[..7],
        "Gains\nsecrets",
        &rerun.id()[..8],
        &second[..7],
        &third[..7],
        "Loses\nsecrets",
        &format!("Merged as {}", &merge[..7]),
    ];
    let places = in_order.map(|text| timeline.find(text));
    assert!(
        places[0].is_some() && places.is_sorted(),
        "{places:?} in {timeline}"
    );
    browser.audit("pull-request");

    // Without this table the page cannot be made. The change must show once it can, with no other event.
    let database = scene.service.database();
    database.execute(
        "alter table commands rename to hidden; update pull_requests set title = 'A new title'",
    );
    browser.find("//button[.='Out of date, trying again']");
    database.execute("alter table hidden rename to commands");
    browser.find("//h1[contains(., 'A new title')]");
    browser.find("//button[.='Pause live updates']");
    let kept = browser.run("return window.isSamePage && document.title");
    assert!(kept.as_str().unwrap().starts_with("A new title #1"));
}

#[test]
fn access_that_github_cannot_confirm_is_denied_with_the_reason_and_reveals_nothing() {
    let scene = Scene::start();
    scene
        .repo
        .add_collaborator("owner", "admin")
        .set_private(true);
    scene.settle();
    scene
        .sim
        .fail("GET .*/permission$", usize::MAX, Fault::Status(401));
    let owner = Visitor::signed_in(&scene, "owner");
    for page in [
        "/repos/example/{}",
        "/api/v1/repos/example/{}",
        "/builds?repository=example/{}",
    ] {
        let [private, absent] =
            ["operator", "absent"].map(|name| owner.get(&page.replace("{}", name)));
        assert_eq!(
            (private.status, &private.body),
            (503, &absent.body),
            "{page}"
        );
    }

    let browser = Browser::start(Kind::Desktop);
    browser.open(&format!(
        "{}/auth/sign-in?next=/operations",
        scene.service.url
    ));
    assert_eq!(browser.texts("h1"), ["Not available"]);
    assert!(browser.texts("main")[0].contains("GitHub did not confirm your access"));
    browser.audit("unconfirmed");
    browser.open(&scene.service.url);
    let overview = browser.texts("body").remove(0);
    assert!(
        overview.contains("did not confirm") && !overview.contains(REPOSITORY),
        "{overview}"
    );
}

#[test]
fn operations_follows_a_failing_job_says_what_it_is_for_and_confirms_its_retry() {
    let scene = Scene::start();
    scene.repo.add_collaborator("owner", "admin");
    let pull = scene.repo.open_pull("author", Change::none());
    scene.settle();
    scene.sim.browse_as("owner");
    let browser = Browser::start(Kind::Desktop);
    browser.open(&format!(
        "{}/auth/sign-in?next=/operations",
        scene.service.url
    ));
    browser.find("//p[.='No job is failing.']");

    scene
        .sim
        .fail("GET .*/pulls/1$", usize::MAX, Fault::Status(502));
    pull.close();
    // Once it has given up, its row stays still.
    let database = scene.service.database();
    scene.sim.wait_for("the job to fail", || {
        database.execute(
            "update graphile_worker._private_jobs set attempts = max_attempts
             where last_error > '' and locked_at is null",
        );
        (database.count("graphile_worker.jobs where attempts = max_attempts") > 0).then_some(())
    });
    browser.find("//span[.='Gave up']");
    let row = browser.texts(".row").remove(0);
    assert!(
        row.contains("event pull_request") && row.contains(&format!("{REPOSITORY}#1")),
        "{row}"
    );
    assert!(
        browser.texts(".row pre")[0].starts_with("GitHub failed on "),
        "{row}"
    );
    browser.audit("operations");

    scene.sim.heal();
    browser.press("//button[.='Retry now']", &Key::Enter);
    browser.find("//*[@role='status'][contains(., 'was sent to run again')]");
    browser.find("//p[.='No job is failing.']");
    browser.audit("operations-retried");
}
