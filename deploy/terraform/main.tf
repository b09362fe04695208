# Bowsprit on Cloud Run, with Cloud SQL and Cloud Build's results. See docs/deploy.md.

terraform {
  # Write-only arguments keep the secrets out of the state.
  required_version = ">= 1.11"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 7.0"
    }
  }
}

provider "google" {
  project = var.project
  region  = var.region
}

data "google_project" "this" {}

resource "google_project_service" "apis" {
  for_each = toset(["cloudbuild", "iam", "logging", "pubsub", "run", "secretmanager", "sqladmin"])

  service            = "${each.key}.googleapis.com"
  disable_on_destroy = false
}

locals {
  build_project = coalesce(var.build_project, var.project)
  # This address is known before the service exists, unlike the service's `uri`.
  url = "https://${var.name}-${data.google_project.this.number}.${var.region}.run.app"
}

output "url" {
  description = "The dashboard's address, and the config's `public_url`."
  value       = local.url
}

output "service_account" {
  description = "The identity that Bowsprit runs as."
  value       = google_service_account.service.email
}
