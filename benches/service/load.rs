//! What the load benchmarks share. The HTTP client is minimal, since it competes with the service for CPU.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::{Database, REPOSITORY, Service};
use crate::sim::{Change, Delivery, Repo, Sim};

/// The size of a real `pull_request` webhook.
const WEBHOOK_BYTES: usize = 25_000;

pub struct Client(BufReader<TcpStream>);

impl Client {
    pub fn connect(url: &str) -> io::Result<Self> {
        let stream = TcpStream::connect(url.trim_start_matches("http://"))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_secs(30)))?;
        stream.set_write_timeout(Some(Duration::from_secs(30)))?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(bytes)
    }

    /// Posts `delivery` under a new delivery id, and returns the status.
    pub fn post(&mut self, delivery: &Delivery) -> io::Result<u16> {
        static SENT: AtomicU64 = AtomicU64::new(0);
        let id = SENT.fetch_add(1, Ordering::Relaxed);
        let length = delivery.body.len();
        let mut request = format!(
            "POST {} HTTP/1.1\r\nhost: bench\r\ncontent-length: {length}\r\n",
            delivery.path
        );
        for (name, value) in delivery
            .headers
            .iter()
            .filter(|(name, _)| *name != "x-github-delivery")
        {
            request += &format!("{name}: {value}\r\n");
        }
        self.write(
            format!("{request}x-github-delivery: {id}\r\n\r\n{}", delivery.body).as_bytes(),
        )?;
        self.status()
    }

    /// Reads a whole response, and returns its status.
    pub fn status(&mut self) -> io::Result<u16> {
        let mut head = String::new();
        // The head ends with an empty line.
        while self.0.read_line(&mut head)? > "\r\n".len() {}
        let length = number_after(&head, "content-length: ").unwrap_or(0);
        self.0.read_exact(&mut vec![0; length.into()])?;
        number_after(&head, "HTTP/1.1 ").ok_or(io::ErrorKind::UnexpectedEof.into())
    }
}

fn number_after(text: &str, label: &str) -> Option<u16> {
    let (_, rest) = text.split_once(label)?;
    rest.split_whitespace().next()?.parse().ok()
}

/// A signed `pull_request` webhook, filled out with URLs as real ones are.
pub fn webhook(sim: &Sim, repo: &Repo) -> Delivery {
    let (_, messages) = sim.intercept(|| repo.open_pull("author", Change::none()));
    let mut payload: Value = serde_json::from_str(&messages[0].body).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    while payload.to_string().len() < WEBHOOK_BYTES {
        let word: String = (0..8).map(|_| random.lowercase()).collect();
        payload["pull_request"][format!("{word}_url")] =
            format!("https://api.example/repos/{REPOSITORY}/{word}").into();
    }
    sim.sign(&sim.webhook("pull_request", &payload))
}

/// Posts `delivery` from `clients` connections for `period`. Returns the response times, sorted.
pub fn answer_times(
    url: &str,
    delivery: &Delivery,
    clients: usize,
    period: Duration,
    pause: Duration,
) -> Vec<Duration> {
    let end = Instant::now() + period;
    let one_client = || {
        let mut client = Client::connect(url).unwrap();
        let mut times = Vec::new();
        while Instant::now() < end {
            let sent = Instant::now();
            assert_eq!(client.post(delivery).unwrap(), 202);
            times.push(sent.elapsed());
            std::thread::sleep(pause);
        }
        times
    };
    let mut times: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..clients).map(|_| scope.spawn(one_client)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    times.sort();
    times
}

pub fn percentile(times: &[Duration], percent: usize) -> Duration {
    let mut sorted = times.to_vec();
    sorted.sort();
    sorted[sorted.len() * percent / 100]
}

pub fn p99(times: &[Duration]) -> Duration {
    percentile(times, 99)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Resident memory in MiB, without that of child processes.
pub fn memory(service: &Service) -> f64 {
    let ps = std::process::Command::new("ps")
        .args(["-o", "rss=", "-p", &service.pid().to_string()])
        .output()
        .unwrap();
    let kib: f64 = String::from_utf8_lossy(&ps.stdout).trim().parse().unwrap();
    kib / 1024.0
}

pub fn wait_until_idle(database: &Database) {
    let deadline = Instant::now() + Duration::from_secs(1800);
    while !database.is_idle() {
        assert!(Instant::now() < deadline, "the jobs did not finish");
        std::thread::sleep(Duration::from_millis(250));
    }
}
