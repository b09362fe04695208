//! The programs, the disk and the database.

use std::path::Path;

use rustix::fs::{Access, access};
use sqlx::postgres::PgConnectOptions;

use super::Report;
use crate::checker::package;
use crate::checker::source::Git;
use crate::service::config::Config;
use crate::service::store::{self, private_postgres};

/// The first version that reads its config from the environment, which is how it gets our token.
const OLDEST_GIT: [u32; 2] = [2, 31];
const OLDEST_POSTGRES: i32 = 14;

pub fn git(report: &mut Report) {
    let version_line = match Git::at("/").run(&["version"]) {
        Ok(version_line) => String::from_utf8_lossy(&version_line).trim().to_owned(),
        Err(error) => return report.error(&error),
    };
    let version: Vec<u32> = version_line
        .split([' ', '.'])
        .filter_map(|part| part.parse().ok())
        .collect();
    if version[..] < OLDEST_GIT[..] {
        let [major, minor] = OLDEST_GIT;
        report.fault(
            format!("{version_line} is too old"),
            format!("install git {major}.{minor} or later"),
        );
    } else {
        report.ok(version_line);
    }
}

pub fn helm(report: &mut Report) {
    let probe = match package::probe() {
        Ok(probe) => probe,
        Err(error) => {
            report.error(&error);
            return report.unchecked("helm's sandbox", "it needs helm");
        }
    };
    report.ok(format!("helm {} renders a chart", probe.helm_major_version));
    match (probe.fences_files, probe.fences_network) {
        (true, true) => report.ok("Landlock keeps helm from other files and from the network"),
        (true, false) => report.warning(
            "Landlock keeps helm from other files, but cannot keep it from the network",
            "use Linux 6.7 or later",
        ),
        (false, true) => report.warning(
            "helm is a script or a shim, so it runs without Landlock",
            "put helm's own binary first on PATH",
        ),
        (false, false) => report.warning(
            "helm runs without Landlock; only a safe copy of the chart and resource limits confine it",
            "use Linux 6.7 or later with Landlock on; on Cloud Run, the second generation",
        ),
    }
}

pub fn kustomize(report: &mut Report) {
    match package::kustomize_program() {
        Ok(program) => report.ok(format!("{} renders a kustomization", program.display())),
        Err(error) => report.warning("kustomizations will not be checked", format!("{error:#}")),
    }
}

pub fn data_dir(report: &mut Report, data_dir: &Path) {
    // The server makes the directory, so its nearest existing parent decides.
    let existing = data_dir
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(Path::new("."));
    if existing.is_dir() && access(existing, Access::WRITE_OK).is_ok() {
        report.ok(format!("{} can be written", data_dir.display()));
    } else {
        report.fault(
            format!("{} cannot be written", data_dir.display()),
            "set `data_dir` to a writable directory",
        );
    }
}

pub async fn database(report: &mut Report, config: &Config) {
    let Some(url) = config.database_url.as_ref().filter(|url| !url.is_empty()) else {
        return private_database(report, config);
    };
    let Ok(options) = url.expose().parse::<PgConnectOptions>() else {
        return report.fault(
            "DATABASE_URL is not a valid URL",
            "write it as postgres://USER:PASSWORD@HOST/NAME",
        );
    };
    match store::probe::run(&options).await {
        Err(error) => report.fault(
            format!(
                "cannot connect to Postgres at {}: {error}",
                options.get_host()
            ),
            "start it, or correct DATABASE_URL",
        ),
        Ok(found) if found.major_version < OLDEST_POSTGRES => report.fault(
            format!("Postgres {} is too old", found.major_version),
            format!("use {OLDEST_POSTGRES} or later"),
        ),
        Ok(found) if found.is_read_only => {
            report.fault(
                "the database is read-only",
                "point DATABASE_URL at the primary",
            );
        }
        Ok(found) if !found.may_migrate => report.fault(
            format!(
                "{} may not create tables and schemas",
                options.get_username()
            ),
            "make that user the database's owner",
        ),
        Ok(found) => report.ok(format!(
            "Postgres {} answers, and can be migrated",
            found.major_version
        )),
    }
}

fn private_database(report: &mut Report, config: &Config) {
    if !config.private_database {
        return report.fault(
            "DATABASE_URL is not set, and `private_database` is off",
            "set DATABASE_URL",
        );
    }
    match private_postgres::programs() {
        Ok(programs) => {
            report.ok(format!(
                "DATABASE_URL is not set, so a private Postgres will run from {}",
                programs.display()
            ));
        }
        Err(error) => report.error(&error),
    }
}
