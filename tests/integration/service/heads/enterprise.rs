//! Enterprise Server and ghe.com, where a "public" repository is not open to the world.

use super::*;

#[test]
fn an_enterprises_public_repository_is_hidden_unless_the_config_opens_it() {
    let mut scene = start(Setup::default(), "");
    scene.repo.set_private(false);
    scene.settle();
    let is_listed = |scene: &Scene| scene.service.get("/").body.contains("example/operator");
    assert!(is_listed(&scene), "on loopback");

    // Nothing is fetched from `web_url`, since the repository gets no push and no pull request.
    let path = scene.service.config_path();
    let config = std::fs::read_to_string(&path).unwrap().replace(
        &format!("web_url = '{}'", scene.sim.url()),
        "web_url = 'https://git.example'",
    );
    for (dashboard, expected) in [("", false), ("[dashboard]\naccess = 'everyone'", true)] {
        std::fs::write(&path, format!("{config}\n{dashboard}")).unwrap();
        scene.service.restart();
        assert_eq!(is_listed(&scene), expected, "{dashboard}");
    }
}
