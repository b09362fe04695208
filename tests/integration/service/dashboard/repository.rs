//! A repository's health, permissions and withheld writes, in a browser.

use fantoccini::key::Key;
use serde_json::json;

use super::super::harness::{REPOSITORY, Scene, Setup};
use super::browser::{Browser, Kind};
use super::chart;
use crate::sim::{Change, CommentControl, Trigger};

fn open(scene: &Scene, subpath: &str) -> Browser {
    let browser = Browser::start(Kind::Desktop);
    browser.open(&format!(
        "{}/repos/{REPOSITORY}{subpath}",
        scene.service.url
    ));
    browser
}

#[test]
fn the_chosen_trigger_applies_to_the_whole_page_and_held_builds_hide_no_running_one() {
    let triggers = vec![
        Trigger::push("unit"),
        Trigger::push("e2e"),
        Trigger::pull_request("held", CommentControl::Nobody).with_approval(),
    ];
    let scene = Setup {
        triggers,
        ..Setup::default()
    }
    .start();
    scene.repo.push(Change::none());
    scene.sim.builds()[0].succeed(&[]);
    scene.sim.builds()[1].fail("e2e", "no");
    scene.repo.push(Change::none());
    scene.sim.builds()[2].succeed(&[]);
    scene.sim.builds()[3].start();
    let pull = scene.repo.open_pull("author", Change::none());
    for _ in 0..11 {
        pull.start_build();
    }
    scene.settle();

    let browser = open(&scene, "");
    assert_eq!(
        browser.texts("#builds section:first-child .status"),
        ["Running"]
    );
    assert_eq!(browser.texts("#base .pill"), ["main is failing"]);
    browser.audit("health");
    browser.press("//nav[@aria-label='Trigger']/a[.='unit']", &Key::Enter);
    browser.find("//nav[@aria-label='Trigger']/a[@aria-current][.='unit']");
    assert_eq!(browser.texts("#base .pill"), ["main is passing"]);
    let rows = browser.texts(".row");
    assert!(
        rows.len() == 3 && rows.iter().all(|row| row.contains("unit")),
        "{rows:?}"
    );
    browser.find("a[href$='trigger=unit']:not([aria-current])");

    browser.open(&browser.url().replace("unit", "retired"));
    assert_eq!(
        browser.texts("[aria-label=Trigger] [aria-current]"),
        ["retired"]
    );

    // The branch has moved on for weeks with no build at all.
    scene.repo.push(Change::none());
    scene.settle();
    scene.service.database().execute(
        "delete from builds where status = 'QUEUED'; update builds set created_at = created_at - interval '20 days'",
    );
    let health = scene
        .service
        .get(&format!("/api/v1/repos/{REPOSITORY}"))
        .json();
    assert_eq!(health["base"]["results"], json!([]));
}

#[test]
fn who_may_touch_a_resource_is_answered_from_the_last_check_with_a_verdict() {
    let scene = chart::setup().start();
    let wildcards = chart::role("any-app", "apps", "*") + &chart::role("scaler", "*", "*/scale");
    let pushed = scene
        .repo
        .push(Change::none().write("chart/templates/more.yaml", wildcards));
    scene
        .repo
        .open_pull("author", chart::grant("secrets"))
        .merge();
    scene.settle();
    let browser = open(&scene, "/permissions");
    browser.find("//h2[.='ops/scaler']");
    scene
        .repo
        .push(Change::none().write("chart/templates/broken.yaml", "{{ end }}"));
    browser.find("//p[contains(., 'this is the last good list')]");
    scene.settle();
    browser.audit("permissions");

    let ask = |words: &str, shown: &str| {
        browser.run("document.querySelector('main [name=q]').value = ''");
        browser.press("main [name=q]", &format!("{words}{}", Key::Enter));
        browser.find(&format!("//p[@id='question'][contains(., '{shown}')]"));
        browser.texts("section:has(.grants) h2")
    };
    assert_eq!(ask("secrets", "on secrets"), ["ops/operator"]);
    assert_eq!(browser.texts("td[data-label]"), ["#1"]);
    assert_eq!(
        ask("deploy/scale in games", "in namespace games"),
        ["ops/any-app", "ops/scaler"]
    );
    browser.audit("permissions-asked");
    assert_eq!(
        ask("system:serviceaccount:ops:scaler", "of system:"),
        ["ops/scaler"]
    );
    assert_eq!(browser.texts("td[data-label]"), [&pushed[..7]]);
    assert!(ask("delete secrets", "to delete").is_empty());

    // The commit that mends the chart may not be the one that added this.
    let mended = scene
        .repo
        .push(chart::grant("pods").remove("chart/templates/broken.yaml"));
    scene.settle();
    assert_eq!(ask("pods", "on pods"), ["ops/operator"]);
    assert_eq!(
        browser.texts("td[data-label]"),
        [format!("{} or earlier", &mended[..7])]
    );
}

#[test]
fn shadow_mode_lists_every_withheld_write_and_shows_comments_as_github_would() {
    let scene = Setup {
        repository: "shadow = true\n[repository.builds]\nlog_excerpts = true".into(),
        ..chart::setup()
    }
    .start();
    let pull = scene.repo.open_pull("author", chart::grant("secrets"));
    pull.last_build()
        .fail("e2e", "--- FAIL: TestFailover (3.00s)");
    scene.settle();
    let browser = open(&scene, "");
    browser.press(".banner a", &Key::Enter);
    browser.find("//h1[.='What Bowsprit would have done']");
    browser.find("//div[@class='markdown']//strong[.='Build Failed']");
    browser.find("//div[@class='markdown']//summary[.='Log excerpt']");
    let stored = scene.service.database().count("shadow_writes") as usize;
    assert_eq!(browser.texts(".row").len(), stored);
    browser.audit("withheld");

    let listed = scene
        .service
        .get(&format!("/api/v1/repos/{REPOSITORY}/withheld"))
        .json();
    assert_eq!(listed["withheld"].as_array().unwrap().len(), stored);
}
