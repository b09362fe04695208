//! The config that `init` writes, and what it says about it.

use super::Survey;
use crate::service::github;

/// A list names this many files, and counts the rest.
const MAX_NAMED: usize = 3;

pub fn config(survey: &Survey) -> String {
    [
        server(survey),
        github(survey),
        cloud_build(survey),
        repository(survey),
        actions(survey),
        check(survey),
    ]
    .concat()
}

fn server(survey: &Survey) -> String {
    let public_url = survey
        .public_url
        .as_ref()
        .map(|url| url.as_str().trim_end_matches('/'));
    format!(
        "\
# Bowsprit's server. A variable such as BOWSPRIT_SHADOW or BOWSPRIT_GITHUB__APP_ID overrides its key.
# Set DATABASE_URL in the environment; without it, the server runs a private Postgres.

# Post nothing and touch no build; the dashboard shows what would have been sent. Remove it to go live.
shadow = true

# Where GitHub and people reach this server, through a proxy that terminates TLS.
{}
# listen = \"127.0.0.1:8080\"
",
        setting("public_url", public_url, "https://bowsprit.example.com")
    )
}

fn github(survey: &Survey) -> String {
    let urls = survey.remote.enterprise_url.as_ref().map(|web| {
        format!(
            "api_url = {}\nweb_url = {}\n",
            quoted(&github::Settings::enterprise_api_url(web)),
            quoted(web)
        )
    });
    format!(
        "\n# `bowsprit setup` registers the App and fills this in.\n[github]\n{}",
        urls.unwrap_or_default()
    )
}

fn cloud_build(survey: &Survey) -> String {
    let public_url = survey
        .public_url
        .as_ref()
        .map_or("https://bowsprit.example.com", |url| url.as_str());
    let project = survey
        .cloud_build_project
        .as_deref()
        .unwrap_or("my-project");
    format!(
        "
# A Pub/Sub push is accepted only if its token has this audience and account. The Terraform module sets both.
[cloud_build]
# push_audience = {}
# push_service_account = {}
",
        quoted(&format!("{}/webhooks/cloud-build", public_url.trim_end_matches('/'))),
        quoted(&format!("bowsprit-push@{project}.iam.gserviceaccount.com")),
    )
}

fn repository(survey: &Survey) -> String {
    let mut owners = "";
    let mut review = r#"["labels", "lgtm"]"#;
    if survey.owners_files > 0 {
        owners = " `approve` reads the clone's OWNERS files.";
        review = r#"["labels", "lgtm", "approve"]"#;
    }
    format!(
        "
[[repository]]
name = {}

# The project whose builds are reported.
# Cloud Build files in the clone: {}.
{}
# The triggers whose builds count; all of them by default.
# triggers = [\"pull-request\"]

# Review commands. Leave them off while Prow handles them.{owners}
# review = {review}

# [repository.builds]
# The regions of the triggers.
# locations = [\"global\"]
# Quote the log lines that matter in a failure's comment.
# log_excerpts = true
",
        quoted(&survey.remote.name),
        list(&survey.build_files),
        setting(
            "cloud_build_project",
            survey.cloud_build_project.as_deref(),
            "my-project"
        ),
    )
}

fn actions(survey: &Survey) -> String {
    let off = if survey.workflows.is_empty() {
        "# "
    } else {
        ""
    };
    let example = survey.workflows.first().map_or("ci.yml", String::as_str);
    format!(
        "
# Report the runs of GitHub Actions as builds. Workflows in the clone: {}.
{off}[repository.actions]
# The workflows whose runs count; all of them by default.
# workflows = [{}]
# With any of these, `bowsprit setup` asks for the permission `actions: write`.
# commands = [\"retest\", \"cancel\", \"ok-to-test\"]
",
        list(&survey.workflows),
        quoted(example),
    )
}

fn check(survey: &Survey) -> String {
    if survey.has_check_settings {
        return "\n# The repository's .bowsprit.toml says what to check.\n".to_owned();
    }
    let chart = |path: &str| {
        format!(
            "# [[repository.check.chart]]\n# path = {}\n# namespace = \"default\"\n",
            quoted(path)
        )
    };
    if survey.charts.is_empty() {
        return format!(
            "\n# No chart was found. If there is one, name it. Kustomizations and bundles are found too.\n{}",
            chart("chart")
        );
    }
    let charts: String = survey.charts.iter().map(|path| chart(path)).collect();
    format!(
        "\n# These charts are checked automatically. List them here to check only some, or to set a namespace.\n{charts}"
    )
}

pub fn summary(survey: &Survey, path: &str) -> String {
    let mut steps = Vec::new();
    if survey.public_url.is_none() {
        steps.push(format!("set `public_url` in {path}"));
    }
    if survey.cloud_build_project.is_none() && !survey.build_files.is_empty() {
        steps.push(format!(
            "for build results, set `cloud_build_project` in {path}"
        ));
    }
    steps.extend(
        ["setup", "doctor", "serve"].map(|command| format!("bowsprit {command} --config {path}")),
    );
    let steps: String = steps
        .iter()
        .zip(1..)
        .map(|(step, number)| format!("  {number}. {step}\n"))
        .collect();
    format!(
        "Wrote {path} for {}, in shadow mode.\n  charts: {}\n  Cloud Build files: {}\n  workflows: {}\n  OWNERS files: {}\nNext:\n{steps}",
        survey.remote.name,
        list(&survey.charts),
        list(&survey.build_files),
        list(&survey.workflows),
        survey.owners_files,
    )
}

/// The key with its value, or commented out with an example.
fn setting(key: &str, value: Option<&str>, example: &str) -> String {
    format!(
        "{}{key} = {}",
        if value.is_some() { "" } else { "# " },
        quoted(value.unwrap_or(example))
    )
}

/// A TOML string on one line, so that a file's name cannot end a comment.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\u{7f}', "\\u007f")
}

fn list(paths: &[String]) -> String {
    let mut by_depth: Vec<_> = paths.iter().collect();
    by_depth.sort_by_key(|path| path.matches('/').count());
    let named: Vec<_> = by_depth
        .iter()
        .take(MAX_NAMED)
        .map(|path| path.escape_debug().to_string())
        .collect();
    match paths.len() {
        0 => "none".to_owned(),
        1..=MAX_NAMED => named.join(", "),
        count => format!("{} and {} more", named.join(", "), count - MAX_NAMED),
    }
}
