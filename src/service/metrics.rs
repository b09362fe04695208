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
    answer_seconds: Timings,
    jobs: Family<Labels<2>, Counter>,
    job_seconds: Timings,
    due_jobs: Family<Labels<1>, Gauge>,
    wait_seconds: Family<Labels<1>, Gauge>,
    failing_jobs: Family<Labels<1>, Gauge>,
    pub database_up: Gauge,
}

impl Metrics {
    fn new() -> Self {
        fn add<M: prometheus_client::registry::Metric + Clone>(
            to: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            to.register(name, help, metric.clone());
            metric
        }
        let timings = || {
            Timings::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 3.0, 11)))
        };
        let mut registry = Registry::with_prefix("bowsprit");
        let to = &mut registry;
        Self {
            deliveries: add(
                to,
                "deliveries",
                "Webhooks and pushes, by outcome",
                Family::default(),
            ),
            answer_seconds: add(
                to,
                "delivery_seconds",
                "Time to answer a delivery",
                timings(),
            ),
            jobs: add(
                to,
                "jobs",
                "Attempts at jobs, by outcome",
                Family::default(),
            ),
            job_seconds: add(to, "job_seconds", "Time that an attempt took", timings()),
            due_jobs: add(
                to,
                "due_jobs",
                "Jobs that are due and not running",
                Family::default(),
            ),
            wait_seconds: add(
                to,
                "job_wait_seconds",
                "How long the oldest due job has waited",
                Family::default(),
            ),
            failing_jobs: add(
                to,
                "failing_jobs",
                "Jobs whose last attempt failed",
                Family::default(),
            ),
            database_up: add(
                to,
                "database_up",
                "Whether Postgres answers",
                Gauge::default(),
            ),
            registry,
        }
    }

    pub fn answered(&self, source: &'static str, outcome: &'static str, time: Duration) {
        self.deliveries
            .get_or_create(&[("source", source), ("outcome", outcome)])
            .inc();
        self.answer_seconds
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
            .expect("a string takes any text");
        text
    }
}
