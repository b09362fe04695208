variable "project" {
  description = "The project to run Bowsprit in."
  type        = string
}

variable "region" {
  description = "The region of the service and its database."
  type        = string
  default     = "us-central1"
}

variable "name" {
  description = "The name of the service, and the prefix of the other resources' names."
  type        = string
  default     = "bowsprit"

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{4,23}[a-z0-9]$", var.name))
    error_message = "Use 6 to 25 lower-case letters, digits and hyphens, starting with a letter."
  }
}

variable "image" {
  description = "The image built from deploy/Dockerfile, in Artifact Registry."
  type        = string
}

variable "settings_dir" {
  description = "The directory that holds bowsprit.toml and secrets/."
  type        = string

  validation {
    condition = alltrue([
      for file in ["bowsprit.toml", "secrets/private_key", "secrets/webhook_secret", "secrets/database_password"] :
      fileexists("${var.settings_dir}/${file}")
    ])
    error_message = "Run `bowsprit init`, `bowsprit setup` and `openssl rand -hex 24 >secrets/database_password` there first."
  }
}

variable "database_tier" {
  description = "The machine type of the Cloud SQL instance."
  type        = string
  default     = "db-g1-small"
}

variable "build_project" {
  description = "The project whose builds are reported, if it is not `project`."
  type        = string
  default     = null
}

variable "create_topic" {
  description = "Whether to create the topic `cloud-builds`. Set it to false if the build project has one."
  type        = bool
  default     = true
}

variable "log_buckets" {
  description = "The buckets that hold build logs."
  type        = set(string)
  default     = []
}

variable "read_cloud_logging" {
  description = "Whether to grant reading the build project's logs, for builds that keep theirs in no bucket."
  type        = bool
  default     = false
}

variable "start_builds" {
  description = "Whether to grant retrying, starting and cancelling builds. This allows running any build in the project."
  type        = bool
  default     = false
}

variable "approve_builds" {
  description = "Whether to grant approving and rejecting pending builds."
  type        = bool
  default     = false
}

variable "build_service_accounts" {
  description = "With `start_builds`, the emails of the accounts that the triggers run as."
  type        = set(string)
  default     = []
}
