//! Good deliveries while slow clients, oversized bodies and bad signatures flood in.

use std::io;
use std::time::{Duration, Instant};

use crate::harness::{Postgres, Service, world};
use crate::load::{self, Client, answer_times, memory, p99};
use crate::sim::Delivery;

const PERIOD: Duration = Duration::from_secs(12);
const SLOW_CLIENTS: usize = 400;

pub fn run() {
    let postgres = Postgres::durable();
    let (sim, repo, config) = world();
    let good = load::webhook(&sim, &repo);
    let service = Service::start(&config, Some(postgres.new_database()));
    let url = service.url.as_str();
    let measure = || answer_times(url, &good, 2, PERIOD, Duration::from_millis(50));
    let calm = measure();
    let memory_before = memory(&service);

    let forged = Delivery {
        body: good.body.replace("opened", "closed"),
        ..good.clone()
    };
    let large = Delivery {
        body: " ".repeat(20 << 20),
        ..good.clone()
    };
    let end = Instant::now() + PERIOD;
    std::thread::scope(|scope| {
        let slow = scope.spawn(|| slow_clients(url));
        let oversized =
            scope.spawn(|| repeat_until(end, 413, || send_head(url, 1 << 30)?.status()));
        let unsigned =
            scope.spawn(|| repeat_until(end, 401, || Client::connect(url)?.post(&forged)));
        let large_bodies = [(); 4].map(|()| {
            scope.spawn(|| repeat_until(end, 401, || Client::connect(url)?.post(&large)))
        });
        let peak = scope.spawn(|| peak_memory_until(end, &service));
        let flooded = measure();
        println!(
            "good deliveries: all {} accepted, p99 {:.1?}; calm p99 {:.1?}",
            flooded.len(),
            p99(&flooded),
            p99(&calm)
        );
        println!(
            "memory: peak {:.0} MiB; before the flood {memory_before:.0} MiB",
            peak.join().unwrap()
        );
        for (what, thread) in [
            ("bad signatures", unsigned),
            ("oversized bodies", oversized),
        ] {
            let times = thread.join().unwrap();
            println!("{what}: {} refused, p99 {:.1?}", times.len(), p99(&times));
        }
        let large_bodies: usize = large_bodies
            .into_iter()
            .map(|thread| thread.join().unwrap().len())
            .sum();
        println!(
            "20 MiB bodies with bad signatures: {large_bodies} read and refused, the rest cut off"
        );
        println!(
            "{SLOW_CLIENTS} stalled clients: the last was dropped after {:.1?}",
            slow.join().unwrap()
        );
    });
}

fn peak_memory_until(end: Instant, service: &Service) -> f64 {
    let mut peak: f64 = 0.0;
    while Instant::now() < end {
        peak = peak.max(memory(service));
        std::thread::sleep(Duration::from_millis(100));
    }
    peak
}

/// Sends only the head of a request whose body would have `length` bytes.
fn send_head(url: &str, length: usize) -> io::Result<Client> {
    let mut client = Client::connect(url)?;
    let head = format!(
        "POST /webhooks/github HTTP/1.1\r\nx-hub-signature-256: sha256=00\r\ncontent-length: {length}\r\n\r\n"
    );
    client.write(head.as_bytes())?;
    Ok(client)
}

/// Stalls many clients halfway through a body, and returns how long the service keeps them.
fn slow_clients(url: &str) -> Duration {
    let stalled = |_| {
        let mut client = send_head(url, 200_000).unwrap();
        client.write(&[b' '; 100_000]).unwrap();
        client
    };
    let clients: Vec<_> = (0..SLOW_CLIENTS).map(stalled).collect();
    let started = Instant::now();
    for mut client in clients {
        // This returns when the service answers or hangs up.
        _ = client.status();
    }
    started.elapsed()
}

/// Repeats a bad request, and returns the response times of those that got `status`.
fn repeat_until(end: Instant, status: u16, request: impl Fn() -> io::Result<u16>) -> Vec<Duration> {
    let mut times = Vec::new();
    while Instant::now() < end {
        let sent = Instant::now();
        match request() {
            Ok(answer) if answer == status => times.push(sent.elapsed()),
            Ok(answer) => assert!(answer >= 400, "a bad request got {answer}"),
            Err(_) => {}
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    times
}
