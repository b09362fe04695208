# The config and each secret reach the container as a file.

locals {
  config_file            = "${var.settings_dir}/bowsprit.toml"
  database_password_file = "${var.settings_dir}/secrets/database_password"
  database_password      = sensitive(trimspace(file(local.database_password_file)))
  database_url = format(
    "postgres://bowsprit:%s@localhost/bowsprit?host=/cloudsql/%s:%s:%s",
    urlencode(local.database_password), var.project, var.region, var.name,
  )

  github_keys = toset([
    for key in ["private_key", "webhook_secret", "previous_webhook_secret", "client_secret"] :
    key if fileexists("${var.settings_dir}/secrets/${key}")
  ])

  # For each secret: the local file that it is made from, and the variable that gives its path in the container.
  files = merge(
    {
      config       = { source = local.config_file, variable = "BOWSPRIT_CONFIG" }
      database-url = { source = local.database_password_file, variable = "BOWSPRIT_DATABASE_URL_FILE" }
    },
    {
      for key in local.github_keys : replace(key, "_", "-") => {
        source   = "${var.settings_dir}/secrets/${key}"
        variable = "BOWSPRIT_GITHUB__${upper(key)}_FILE"
      }
    },
  )

  # A write-only argument is sent again only when its version changes.
  versions = { for name, file in local.files : name => parseint(substr(filesha256(file.source), 0, 7), 16) }
}

resource "google_secret_manager_secret" "files" {
  for_each = local.files

  secret_id = "${var.name}-${each.key}"
  replication {
    auto {}
  }

  depends_on = [google_project_service.apis]
}

resource "google_secret_manager_secret_version" "files" {
  for_each = local.files

  secret                 = google_secret_manager_secret.files[each.key].id
  secret_data_wo         = each.key == "database-url" ? local.database_url : sensitive(file(each.value.source))
  secret_data_wo_version = local.versions[each.key]

  # The running revision needs its version until the next one has started.
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_secret_manager_secret_iam_member" "files" {
  for_each = local.files

  secret_id = google_secret_manager_secret.files[each.key].id
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.service.member
}
