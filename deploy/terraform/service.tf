resource "google_service_account" "service" {
  account_id   = var.name
  display_name = "Bowsprit"

  depends_on = [google_project_service.apis]
}

resource "google_cloud_run_v2_service" "this" {
  name                = var.name
  location            = var.region
  deletion_protection = false
  # GitHub has no Google identity. Bowsprit checks each webhook's signature or token itself.
  invoker_iam_disabled = true

  template {
    service_account = google_service_account.service.email
    # The first generation has no Landlock for helm's sandbox.
    execution_environment = "EXECUTION_ENVIRONMENT_GEN2"

    # Each open dashboard page holds a request, and webhooks must still get in.
    max_instance_request_concurrency = 250

    # Jobs run after their request is answered, so an instance must always be there, with its CPU.
    scaling {
      min_instance_count = 1
      max_instance_count = 2
    }

    containers {
      image = var.image

      ports {
        container_port = 8080
      }

      # The file system counts as memory, hence the small cache below.
      resources {
        cpu_idle = false
        limits   = { cpu = "1", memory = "2Gi" }
      }

      dynamic "env" {
        for_each = merge(
          { for name, file in local.files : file.variable => "/secrets/${name}/value" },
          {
            BOWSPRIT_CLOUD_BUILD__PUSH_AUDIENCE        = local.push_endpoint
            BOWSPRIT_CLOUD_BUILD__PUSH_SERVICE_ACCOUNT = google_service_account.push.email
            BOWSPRIT_RETENTION__CACHE_MIB              = "512"
          },
        )
        content {
          name  = env.key
          value = env.value
        }
      }

      dynamic "volume_mounts" {
        for_each = local.files
        content {
          name       = volume_mounts.key
          mount_path = "/secrets/${volume_mounts.key}"
        }
      }

      volume_mounts {
        name       = "cloudsql"
        mount_path = "/cloudsql"
      }

      startup_probe {
        period_seconds    = 5
        timeout_seconds   = 5
        failure_threshold = 24
        http_get {
          path = "/readyz"
        }
      }

      liveness_probe {
        timeout_seconds = 5
        http_get {
          path = "/healthz"
        }
      }
    }

    dynamic "volumes" {
      for_each = local.files
      content {
        name = volumes.key
        secret {
          secret = google_secret_manager_secret.files[volumes.key].secret_id
          # Settings are read once, so a changed file must start a new revision.
          items {
            path    = "value"
            version = google_secret_manager_secret_version.files[volumes.key].version
          }
        }
      }
    }

    volumes {
      name = "cloudsql"
      cloud_sql_instance {
        instances = [google_sql_database_instance.this.connection_name]
      }
    }
  }

  depends_on = [
    google_project_iam_member.database,
    google_secret_manager_secret_iam_member.files,
    google_sql_database.this,
    google_sql_user.this,
  ]
}
