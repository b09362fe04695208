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
    let (calm, memory_before) = (measure(), memory(&service));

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
        let oversized = scope.spawn(|| repeat(end, 413, || announce(url, 1 << 30)?.status()));
        let unsigned = scope.spawn(|| repeat(end, 401, || Client::connect(url)?.post(&forged)));
        let bulky = [(); 4]
            .map(|()| scope.spawn(|| repeat(end, 401, || Client::connect(url)?.post(&large))));
        let peak = scope.spawn(|| {
            let sample = || {
                std::thread::sleep(Duration::from_millis(100));
                (Instant::now() < end).then(|| memory(&service))
            };
            std::iter::from_fn(sample).fold(0.0, f64::max)
        });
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
        let bulky: usize = bulky
            .into_iter()
            .map(|thread| thread.join().unwrap().len())
            .sum();
        println!("20 MiB bodies with bad signatures: {bulky} read and refused, the rest cut off");
        println!(
            "{SLOW_CLIENTS} stalled clients: the last was dropped after {:.1?}",
            slow.join().unwrap()
        );
    });
}

/// Sends a head that promises `length` bytes.
fn announce(url: &str, length: usize) -> io::Result<Client> {
    let mut client = Client::connect(url)?;
    let head = format!(
        "POST /webhooks/github HTTP/1.1\r\nx-hub-signature-256: sha256=00\r\ncontent-length: {length}\r\n\r\n"
    );
    client.write(head.as_bytes())?;
    Ok(client)
}

fn slow_clients(url: &str) -> Duration {
    let stalled = |_| {
        let mut client = announce(url, 200_000).unwrap();
        client.write(&[b' '; 100_000]).unwrap();
        client
    };
    let clients: Vec<_> = (0..SLOW_CLIENTS).map(stalled).collect();
    let started = Instant::now();
    clients
        .into_iter()
        .for_each(|mut client| drop(client.status()));
    started.elapsed()
}

/// The times of the requests that got `status`, sorted. None may succeed.
fn repeat(end: Instant, status: u16, request: impl Fn() -> io::Result<u16>) -> Vec<Duration> {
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
    times.sort();
    times
}
