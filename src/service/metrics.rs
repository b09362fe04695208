//! Prometheus metrics. Anyone may read them, so no label names a repository or a person.

use std::sync::LazyLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels<const N: usize> = [(&'static str, &'static str); N];
type Timings = Family<Labels<1>, Histogram, fn() -> Histogram>;

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

pub struct Metrics {
    registry: Registry,
    deliveries: Family<Labels<2>, Counter>,
    delivery_seconds: Timings,
    jobs: Family<Labels<2>, Counter>,
    job_seconds: Timings,
    due_jobs: Family<Labels<1>, Gauge>,
    wait_seconds: Family<Labels<1>, Gauge>,
    failing_jobs: Family<Labels<1>, Gauge>,
    pub database_up: Gauge,
}

impl Metrics {
    fn new() -> Self {
        let mut registry = Registry::with_prefix("bowsprit");
        let deliveries = Family::default();
        registry.register(
            "deliveries",
            "Webhooks and pushes, by outcome",
            deliveries.clone(),
        );
        let delivery_seconds = timings();
        registry.register(
            "delivery_seconds",
            "Time to answer a delivery",
            delivery_seconds.clone(),
        );
        let jobs = Family::default();
        registry.register("jobs", "Attempts at jobs, by outcome", jobs.clone());
        let job_seconds = timings();
        registry.register(
            "job_seconds",
            "Time that an attempt took",
            job_seconds.clone(),
        );
        let due_jobs = Family::default();
        registry.register(
            "due_jobs",
            "Jobs that are due and not running",
            due_jobs.clone(),
        );
        let wait_seconds = Family::default();
        registry.register(
            "job_wait_seconds",
            "How long the oldest due job has waited",
            wait_seconds.clone(),
        );
        let failing_jobs = Family::default();
        registry.register(
            "failing_jobs",
            "Jobs whose last attempt failed",
            failing_jobs.clone(),
        );
        let database_up = Gauge::default();
        registry.register(
            "database_up",
            "Whether Postgres answers",
            database_up.clone(),
        );
        Self {
            registry,
            deliveries,
            delivery_seconds,
            jobs,
            job_seconds,
            due_jobs,
            wait_seconds,
            failing_jobs,
            database_up,
        }
    }

    /// Records that we answered a webhook or a Pub/Sub push.
    pub fn answered(&self, source: &'static str, outcome: &'static str, time: Duration) {
        self.deliveries
            .get_or_create(&[("source", source), ("outcome", outcome)])
            .inc();
        self.delivery_seconds
            .get_or_create(&[("source", source)])
            .observe(time.as_secs_f64());
    }

    pub fn record_job(&self, pool: &'static str, outcome: &'static str, time: Duration) {
        self.jobs
            .get_or_create(&[("pool", pool), ("outcome", outcome)])
            .inc();
        self.job_seconds
            .get_or_create(&[("pool", pool)])
            .observe(time.as_secs_f64());
    }

    pub fn set_backlog(&self, pool: &'static str, due: i64, wait_seconds: i64, failing: i64) {
        let labels = [("pool", pool)];
        self.due_jobs.get_or_create(&labels).set(due);
        self.wait_seconds.get_or_create(&labels).set(wait_seconds);
        self.failing_jobs.get_or_create(&labels).set(failing);
    }

    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("writing to a string cannot fail");
        text
    }
}

/// Histograms with buckets from a millisecond to about a minute.
fn timings() -> Timings {
    Timings::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 3.0, 11)))
}
