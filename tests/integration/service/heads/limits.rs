//! Secondary rate limits, and GraphQL's limit.

use super::*;

#[test]
fn waits_grow_under_a_secondary_limit_and_writes_are_then_spaced_out() {
    let scene = Scene::start();
    let pulls = ["a", "b", "c", "d", "e"].map(|name| scene.repo.open_pull("author", notes(name)));
    drain(&scene);
    scene.sim.take_calls();
    scene.sim.fail("POST .*/comments$", 3, Fault::RetryAfter(1));
    pulls[0].last_build().succeed(&[]);
    pulls[0].wait_for_comment("Build Succeeded");
    for pull in &pulls[1..] {
        pull.last_build().succeed(&[]);
    }
    drain(&scene);

    let mut posts = scene.sim.calls();
    posts.retain(|call| call.method == "POST" && call.path.ends_with("/comments"));
    assert_eq!(posts.len(), 8);
    // These are lower bounds, which a slow machine cannot break.
    let between = |from: usize, to: usize| (posts[to].at - posts[from].at).as_secs_f64();
    assert!(between(0, 3) > 6.9, "1, 2 and 4 seconds: {posts:?}");
    assert!(between(2, 7) > 7.9, "4 seconds, then 1 for each: {posts:?}");
}

#[test]
fn graphqls_limit_postpones_a_collapse_until_it_resets_and_stops_no_other_call() {
    let scene = Scene::start();
    let pull = scene.repo.open_pull("author", notes("a"));
    pull.last_build().succeed(&[]);
    drain(&scene);
    scene.sim.fail("graphql", 1, Fault::GraphQlExhausted(1800));
    pull.start_build().succeed(&[]);
    scene.settle();
    let waiting = "graphile_worker.jobs where run_at > now() + interval '25 minutes'";
    assert_eq!(scene.service.database().count(waiting), 1);
    scene.repo.open_pull("author", notes("b")).wait_for_check();
}
