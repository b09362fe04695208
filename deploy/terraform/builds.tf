# Cloud Build's results, and what Bowsprit may do in the build project.

locals {
  push_endpoint = "${local.url}/webhooks/cloud-build"
}

resource "google_pubsub_topic" "builds" {
  count = var.create_topic ? 1 : 0

  project = local.build_project
  name    = "cloud-builds"

  depends_on = [google_project_service.apis]
}

# This account has no role. It only identifies the sender in the token of each push.
resource "google_service_account" "push" {
  account_id   = "${var.name}-push"
  display_name = "Pub/Sub's pushes to Bowsprit"

  depends_on = [google_project_service.apis]
}

resource "google_pubsub_subscription" "builds" {
  name                 = var.name
  topic                = "projects/${local.build_project}/topics/cloud-builds"
  ack_deadline_seconds = 30

  push_config {
    push_endpoint = local.push_endpoint
    oidc_token {
      service_account_email = google_service_account.push.email
      audience              = local.push_endpoint
    }
  }

  # By default it would be deleted after 31 days without a build.
  expiration_policy {
    ttl = ""
  }

  # By default a refused push is repeated at once.
  retry_policy {
    minimum_backoff = "10s"
    maximum_backoff = "300s"
  }

  depends_on = [google_pubsub_topic.builds]
}

# In older projects, Pub/Sub cannot make the token without this.
resource "google_service_account_iam_member" "push" {
  service_account_id = google_service_account.push.name
  role               = "roles/iam.serviceAccountOpenIdTokenCreator"
  member             = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-pubsub.iam.gserviceaccount.com"

  depends_on = [google_pubsub_subscription.builds]
}

resource "google_project_iam_custom_role" "builds" {
  project = local.build_project
  role_id = "${replace(var.name, "-", "_")}_builds"
  title   = "Bowsprit's access to builds"
  permissions = concat(
    ["cloudbuild.builds.get", "cloudbuild.builds.list"],
    var.start_builds ? ["cloudbuild.builds.create", "cloudbuild.builds.update"] : [],
    var.approve_builds ? ["cloudbuild.builds.approve"] : [],
    var.read_cloud_logging ? ["logging.logEntries.list"] : [],
  )
}

resource "google_project_iam_member" "builds" {
  project = local.build_project
  role    = google_project_iam_custom_role.builds.name
  member  = google_service_account.service.member
}

resource "google_storage_bucket_iam_member" "logs" {
  for_each = var.log_buckets

  bucket = each.key
  role   = "roles/storage.objectViewer"
  member = google_service_account.service.member
}

resource "google_service_account_iam_member" "builders" {
  for_each = var.start_builds ? var.build_service_accounts : toset([])

  service_account_id = "projects/${local.build_project}/serviceAccounts/${each.key}"
  role               = "roles/iam.serviceAccountUser"
  member             = google_service_account.service.member
}
