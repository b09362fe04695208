//! Outages, restarts, replicas and settings.

use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::harness::{Postgres, Request, Scene, Service, Setup, world};
use crate::sim::{self, Auth, Change, Fault, Push, Sim};
use crate::support::Run;

const MINIMAL: &str =
    "[github]\ntoken = 't'\nwebhook_secret = 's'\napi_url = 'http://127.0.0.1:9'\n";

/// Runs `serve`, which must refuse to start, and returns its error.
fn start_up_error(service: &Service) -> String {
    let run: Run = service.command("serve").output().unwrap().into();
    assert_eq!(run.code, 2, "{run:?}");
    run.stderr
}

#[test]
fn bad_settings_stop_start_up_and_say_how_to_fix_them() {
    for (config, cure) in [
        (
            "[github]\ntoken = 't'".to_owned(),
            "BOWSPRIT_GITHUB__WEBHOOK_SECRET",
        ),
        (
            format!("{MINIMAL}webhok_secret = 's'"),
            "did you mean `webhook_secret`",
        ),
        (
            format!("{MINIMAL}[[repository]]\nname = 'operator'"),
            "OWNER/NAME",
        ),
        (
            format!("{MINIMAL}token_file = 'absent'"),
            "cannot read `token` from",
        ),
        (
            format!("private_database = false\n{MINIMAL}"),
            "set DATABASE_URL",
        ),
    ] {
        let error = start_up_error(&Service::prepare(&config, None));
        assert!(error.contains(cure), "{error}");
    }
}

#[test]
fn a_secret_from_a_file_works_beside_the_previous_one() {
    let sim = Sim::start();
    let config = sim.config(Auth::Token, Push::Token).replace(
        "webhook_secret =",
        "webhook_secret_file = 'new'\nprevious_webhook_secret =",
    );
    let mut service = Service::prepare(&config, Some(Postgres::shared().new_database()));
    std::fs::write(
        service.config_path().with_file_name("new"),
        "It's a Secret to Everybody\n",
    )
    .unwrap();
    service.restart();
    sim.deliver_to(&service.url);
    assert_eq!(
        sim.deliver(&sim.webhook("ping", &serde_json::json!({})))
            .status,
        200
    );

    // GitHub's published test vector: its signature is accepted, and its body is not a webhook.
    let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    let request = Request::post(&format!("{}/webhooks/github", service.url), "Hello, World!");
    assert_eq!(
        request
            .header("x-hub-signature-256", signature)
            .send()
            .status,
        400
    );
}

#[test]
fn the_private_postgres_is_closed_to_other_users_servers_and_versions() {
    let mut first = Service::start(MINIMAL, None);
    let home = first.data_dir().join("postgres");
    for directory in ["postgres", "git", "renders"] {
        assert_eq!(
            first.data_dir().join(directory).metadata().unwrap().mode() & 0o777,
            0o700,
            "{directory}"
        );
    }
    assert_eq!(
        first
            .database()
            .rows("select current_setting('listen_addresses') as on")[0]["on"],
        ""
    );

    let second: Run = first
        .command("serve")
        .env("PORT", "0")
        .output()
        .unwrap()
        .into();
    assert!(
        second.stderr.contains("another Bowsprit is using"),
        "{second:?}"
    );

    assert!(first.terminate().unwrap().success());
    std::fs::write(home.join("data/PG_VERSION"), "12\n").unwrap();
    assert!(start_up_error(&first).contains("was written by Postgres 12"));
}

#[test]
fn replicas_migrate_together_and_recover_from_a_database_crash() {
    let (sim, repo, config) = world();
    let postgres = Postgres::durable();
    let database = postgres.new_database();
    let mut replicas = [(); 3].map(|()| Service::prepare(&config, Some(database.clone())));
    replicas.iter_mut().for_each(Service::launch);
    replicas.iter_mut().for_each(Service::wait_until_ready);
    sim.deliver_to_replicas(&replicas.each_ref().map(|replica| replica.url.as_str()));
    let pull = repo.open_pull("author", Change::none());
    pull.wait_for_check();
    let (_, messages) = sim.intercept(|| _ = pull.last_build().fail("test", ""));
    let result = messages.last().unwrap();

    postgres.crash();
    assert_eq!(replicas[0].get("/healthz").status, 200);
    assert_eq!(replicas[0].get("/readyz").status, 503);
    assert_eq!(
        Request::delivery(&replicas[0].url, &sim.sign(result))
            .send()
            .status,
        503
    );
    assert!(replicas[2].terminate().unwrap().success());

    postgres.start();
    replicas[2].launch();
    replicas.iter_mut().for_each(Service::wait_until_ready);
    for _ in &replicas {
        sim.deliver(result);
    }
    pull.wait_for_comment("Build Failed");
    sim.wait_for("the jobs to finish", || database.is_idle().then_some(()));
    assert_eq!(pull.bot_comments().len(), 1);
    // Three replicas with two worker pools each, where the job queue and our own code both listen.
    let listeners = "pg_stat_activity where query ilike 'listen%'";
    sim.wait_for("the workers to listen again", || {
        (database.count(listeners) == 12).then_some(())
    });
}

#[test]
fn sigterm_lets_a_running_job_finish() {
    let mut scene = Scene::start();
    let pull = scene.repo.open_pull("author", Change::none());
    scene.settle();
    scene.sim.fail(
        "POST .*/comments$",
        1,
        Fault::SlowReply(Duration::from_secs(1)),
    );
    pull.last_build().succeed(&[]);
    pull.wait_for_comment("Build Succeeded");
    assert!(scene.service.terminate().unwrap().success());
    assert_eq!(
        scene
            .service
            .database()
            .count("comments where github_id is not null"),
        1
    );
}

#[test]
fn stuck_checks_hold_up_neither_comments_nor_another_repository() {
    let scene = Setup {
        repository: "[[repository]]\nname = 'example/quiet'".into(),
        ..Setup::default()
    }
    .start();
    scene.sim.fail(
        "operator.git/",
        usize::MAX,
        Fault::SlowReply(Duration::from_secs(55)),
    );
    let pulls: Vec<_> = (0..8)
        .map(|_| scene.repo.open_pull("author", Change::none()))
        .collect();
    let quiet = scene.sim.add_repository(
        "example/quiet",
        Change::none().write("README.md", "Quiet.\n"),
    );
    quiet.open_pull("author", Change::none()).wait_for_check();
    pulls[0].last_build().succeed(&[]);
    pulls[0].wait_for_comment("Build Succeeded");
    let mut runs = pulls.iter().flat_map(|pull| pull.check_runs());
    assert!(runs.all(|run| run.status == "in_progress"));
}

#[test]
fn logs_follow_a_delivery_to_its_comment_and_hold_no_secret() {
    let scene = Setup {
        auth: Auth::Token,
        push: Push::Token,
        ..Setup::default()
    }
    .start();
    let pull = scene.repo.open_pull("author", Change::none());
    scene.sim.fail("POST .*/comments$", 1, Fault::Status(502));
    pull.last_build().succeed(&[]);
    scene.settle();

    let log = scene.service.log();
    let lines: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let received = lines
        .iter()
        .find(|line| line["event"] == "SUCCESS")
        .unwrap();
    let posted = lines
        .iter()
        .find(|line| line["message"] == "posted a comment")
        .unwrap();
    assert_eq!(
        posted["span"]["delivery"].as_str().unwrap(),
        received["delivery"]
    );
    for secret in [
        sim::TOKEN,
        sim::WEBHOOK_SECRET,
        sim::PUSH_TOKEN,
        sim::GOOGLE_TOKEN,
    ] {
        assert!(!log.contains(secret), "{secret}");
    }

    let metrics = scene.service.get("/metrics").body;
    for line in [
        r#"bowsprit_deliveries_total{source="cloud_build",outcome="accepted"} 3"#,
        r#"bowsprit_jobs_total{pool="talk",outcome="failed"} 1"#,
        "bowsprit_database_up 1",
    ] {
        assert!(metrics.contains(line), "{line} is not in {metrics}");
    }
    let alerts =
        std::fs::read_to_string(crate::support::project_path("deploy/alerts.yaml")).unwrap();
    for name in regex::Regex::new(r"bowsprit_\w+")
        .unwrap()
        .find_iter(&alerts)
    {
        assert!(metrics.contains(name.as_str()), "an alert uses {name:?}");
    }
}

#[test]
fn old_payloads_are_deleted_and_the_history_is_kept() {
    let mut scene = Scene::start();
    scene.repo.open_pull("author", Change::none());
    scene.settle();
    let database = scene.service.database();
    database.execute(
        "update deliveries set processed_at = now() - interval '15 days' where source = 'cloud_build'",
    );
    scene.service.restart();
    scene.sim.wait_for("retention", || {
        (database.count("deliveries") == 1).then_some(())
    });
    assert_eq!(database.count("builds"), 1);
}

#[test]
fn an_old_job_that_used_up_its_attempts_is_deleted_with_its_payload() {
    let mut scene = Scene::start();
    scene.sim.fail(" /api/", usize::MAX, Fault::Status(502));
    scene.repo.open_pull("author", Change::none());
    let database = scene.service.database();
    let failed = "graphile_worker.jobs where last_error > ''";
    scene.sim.wait_for("a failed job", || {
        (database.count(failed) > 0).then_some(())
    });
    scene.service.terminate();
    database.execute(&format!(
        "select graphile_worker.reschedule_jobs(array(select id from {failed}), now() - interval '15 days', attempts => 25)"
    ));
    scene.service.restart();
    scene
        .sim
        .wait_for("retention", || (database.count(failed) == 0).then_some(()));
    assert_eq!(database.count("deliveries where source = 'github'"), 0);
}

/// Runs the commands from the manual's section on backups.
#[test]
fn a_restored_backup_has_the_history_and_finishes_the_waiting_work() {
    let mut scene = Scene::start();
    let pull = scene.repo.open_pull("author", Change::none());
    scene.settle();
    scene
        .sim
        .fail("POST .*/comments$", usize::MAX, Fault::Status(502));
    pull.last_build().succeed(&[]);
    let old = scene.service.database();
    let new = Postgres::shared().new_database();
    scene.sim.wait_for("a failed job", || {
        (old.count("graphile_worker.jobs where last_error > ''") > 0).then_some(())
    });
    scene.service.terminate();
    scene.sim.heal();

    let dump = scene.service.config_path().with_file_name("bowsprit.dump");
    let run = |program, args: &[&str]| {
        assert!(
            Command::new(Postgres::program(program))
                .args(args)
                .arg(&dump)
                .status()
                .unwrap()
                .success()
        );
    };
    run(
        "pg_dump",
        &["--format=custom", "--dbname", &old.url, "--file"],
    );
    run(
        "pg_restore",
        &["--no-owner", "--exit-on-error", "--dbname", &new.url],
    );

    scene.service.use_database(new);
    scene.service.restart();
    pull.wait_for_comment("Build Succeeded");
    assert_eq!(
        scene.service.get("/api/v1/builds").json()["builds"][0]["status"],
        "SUCCESS"
    );
}

#[test]
fn a_private_postgres_that_dies_is_started_again() {
    let scene = Setup {
        private_database: true,
        ..Setup::default()
    }
    .start();
    let pid_file = scene
        .service
        .data_dir()
        .join("postgres/data/postmaster.pid");
    let pid_file = std::fs::read_to_string(pid_file).unwrap();
    let pid = pid_file.lines().next().unwrap().parse().unwrap();
    let pid = rustix::process::Pid::from_raw(pid).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    scene.sim.wait_for("the database to come back", || {
        let has_restarted = scene.service.log().contains("the private Postgres died");
        (has_restarted && scene.service.get("/readyz").status == 200).then_some(())
    });
    let pull = scene.repo.open_pull("author", Change::none());
    pull.wait_for_check();
}

#[test]
fn a_job_that_keeps_killing_its_worker_is_set_aside_and_the_others_go_on() {
    let mut scene = Setup {
        private_database: true,
        ..Setup::default()
    }
    .start();
    scene.settle();
    // The job never ends, and the test plays the part of the kernel that kills the service.
    let slow = Fault::SlowReply(Duration::from_secs(55));
    scene.sim.fail("operator.git/", usize::MAX, slow);
    let pull = scene.repo.open_pull("author", Change::none());
    let wait_for_row = |scene: &Scene, rows: &str| {
        let find = || (scene.service.database().count(rows) > 0).then_some(());
        scene.sim.wait_for(rows, find);
    };
    wait_for_row(&scene, "check_runs where confirmed");
    for crashes in 1..=4 {
        scene.service.restart();
        wait_for_row(&scene, &format!("unfinished_tries where count = {crashes}"));
    }
    scene.sim.heal();
    scene.service.restart();
    wait_for_row(
        &scene,
        "graphile_worker.jobs where last_error like '%this job is set aside%'",
    );
    assert_eq!(
        pull.check_runs()[0].title,
        "Could not finish; needs an admin"
    );
    let other = scene.repo.open_pull("author", Change::none());
    other.wait_for_check();
}

#[test]
fn the_back_of_a_long_queue_waits_apart_and_every_job_runs_once_in_order() {
    let mut scene = Scene::start();
    scene.settle();
    scene.service.terminate();
    let database = scene.service.database();
    database.add_trivial_jobs(400, 1);
    database.execute(
        "create table ended (place serial, delivery text);
         create function record_end() returns trigger language plpgsql as $$ begin
             insert into ended (delivery) values (old.payload ->> 'delivery'); return null; end $$;
         create trigger record_end after delete on graphile_worker._private_jobs
             for each row when (old.locked_at is not null and old.payload ->> 'delivery' ~ '^[0-9]+$')
             execute function record_end()",
    );
    scene.service.restart();
    let has_overflow = || (database.count("overflow_jobs") > 0).then_some(());
    scene.sim.wait_for("the overflow", has_overflow);
    scene.settle();
    let ended = database.rows("select delivery::integer from ended order by place");
    let ended: Vec<_> = ended
        .iter()
        .map(|row| row["delivery"].as_i64().unwrap())
        .collect();
    assert_eq!(ended, Vec::from_iter(1..=400));
}
