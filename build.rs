fn main() {
    // `sqlx::migrate!` embeds this directory, but cannot tell cargo when a file is added to it.
    println!("cargo:rerun-if-changed=migrations");

    // `sqlx::query!` would connect to DATABASE_URL, which users set for the service. Make it read
    // the descriptions in .sqlx instead, except when scripts/queries.sh is regenerating them.
    println!("cargo:rerun-if-env-changed=SQLX_OFFLINE");
    println!("cargo:rerun-if-env-changed=SQLX_OFFLINE_DIR");
    if std::env::var_os("SQLX_OFFLINE").is_none() {
        println!("cargo:rustc-env=SQLX_OFFLINE=true");
    }
}
