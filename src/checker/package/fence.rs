//! Runs a program on untrusted input, with limits on its time, memory and output, and on what it
//! may read.

use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, setrlimit};

use super::objects::yaml;

const MAX_ERROR_BYTES: u64 = 16 << 10;

/// How the Go runtime says that it hit the memory limit.
const OUT_OF_MEMORY_SIGNS: &[&str] = &["out of memory", "cannot allocate memory", "stack overflow"];

#[derive(Clone, Copy)]
pub struct Limits {
    pub cpu_seconds: u64,
    pub wall_time: Duration,
    pub memory_bytes: u64,
    pub output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            cpu_seconds: 20,
            wall_time: Duration::from_secs(60),
            memory_bytes: 512 << 20,
            output_bytes: yaml::MAX_BYTES,
        }
    }
}

/// What the program may do besides compute.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    Unrestricted,
    /// On a kernel with Landlock it can read only these paths and system libraries, write nothing,
    /// and open no TCP connection.
    ReadOnly(&'a [&'a Path]),
}

pub enum Exit {
    /// With what it wrote to standard output.
    Success(Vec<u8>),
    /// With the start of what it wrote to standard error.
    Error(String),
    OverLimit(Limit),
}

/// A limit that the program went over.
pub enum Limit {
    Cpu { seconds: u64 },
    WallTime(Duration),
    Memory { bytes: u64 },
    Output { bytes: usize },
}

/// Follows the program's name, as in "helm ran for more than 60 s".
impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cpu { seconds } => write!(f, "used more than {seconds} s of processor time"),
            Self::WallTime(time) => write!(f, "ran for more than {} s", time.as_secs()),
            Self::Memory { bytes } => write!(f, "needed more than {} MiB of memory", bytes >> 20),
            Self::Output { bytes } => write!(f, "wrote more than {} MiB", bytes >> 20),
        }
    }
}

/// Runs `command` and waits for it to end.
pub fn run(mut command: Command, limits: Limits, access: Access<'_>) -> io::Result<Exit> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    limit_resources(&mut command, limits);
    // Landlock restricts the calling thread permanently, so a throwaway thread starts the child.
    let start = || {
        if let Access::ReadOnly(paths) = access {
            restrict_this_thread(paths)?;
        }
        command.spawn()
    };
    let Ok(child) = std::thread::scope(|scope| scope.spawn(start).join()) else {
        return Err(io::Error::other("could not start the child"));
    };
    supervise(child?, limits)
}

fn supervise(mut child: Child, limits: Limits) -> io::Result<Exit> {
    let stdout = child.stdout.take().expect("standard output is piped");
    let stderr = child.stderr.take().expect("standard error is piped");
    let errors = std::thread::spawn(|| read_start_and_drain(stderr));
    let output = read_within_limits(stdout, limits);
    if output.is_err() {
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    let status = child.wait()?;
    let errors = errors.join().unwrap_or_default();

    let output = match output {
        Ok(output) => output,
        Err(limit) => return Ok(Exit::OverLimit(limit)),
    };
    if status.success() {
        return Ok(Exit::Success(output));
    }
    if matches!(status.signal(), Some(libc::SIGKILL | libc::SIGXCPU)) {
        let seconds = limits.cpu_seconds;
        return Ok(Exit::OverLimit(Limit::Cpu { seconds }));
    }
    // Status 1 is an ordinary error, whose text may come from the input.
    if status.code() != Some(1) && OUT_OF_MEMORY_SIGNS.iter().any(|sign| errors.contains(sign)) {
        let bytes = limits.memory_bytes;
        return Ok(Exit::OverLimit(Limit::Memory { bytes }));
    }
    if let Some(signal) = status.signal() {
        return Err(io::Error::other(format!("it was ended by signal {signal}")));
    }
    Ok(Exit::Error(errors))
}

fn read_within_limits(pipe: impl Read + Send + 'static, limits: Limits) -> Result<Vec<u8>, Limit> {
    let bytes = limits.output_bytes;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut output = Vec::new();
        let result = pipe.take(bytes as u64 + 1).read_to_end(&mut output);
        sender.send(result.map(|_| output))
    });
    match receiver.recv_timeout(limits.wall_time) {
        Ok(Ok(output)) if output.len() <= bytes => Ok(output),
        Ok(_) => Err(Limit::Output { bytes }),
        Err(_) => Err(Limit::WallTime(limits.wall_time)),
    }
}

/// Reads to the end, so that the program never blocks on a full pipe.
fn read_start_and_drain(mut pipe: impl Read) -> String {
    let mut start = Vec::new();
    let _ = pipe.by_ref().take(MAX_ERROR_BYTES).read_to_end(&mut start);
    let _ = io::copy(&mut pipe, &mut io::sink());
    String::from_utf8_lossy(&start).into_owned()
}

#[allow(unsafe_code)]
fn limit_resources(command: &mut Command, limits: Limits) {
    // Go reserves far more address space than it uses, so the limit is on data.
    let maximums = [
        (Resource::Data, limits.memory_bytes),
        (Resource::Cpu, limits.cpu_seconds),
        (Resource::Core, 0),
    ];
    let apply = move || {
        for (resource, maximum) in maximums {
            // This fails where the limit is lower already, or the system has no such limit.
            let _ = setrlimit(
                resource,
                Rlimit {
                    current: Some(maximum),
                    maximum: Some(maximum),
                },
            );
        }
        Ok(())
    };
    // SAFETY: between fork and exec, `apply` only makes system calls. It neither locks nor allocates.
    unsafe { command.pre_exec(apply) };
}

/// Whether [`Access::ReadOnly`] has any effect on this machine.
#[cfg(feature = "service")]
pub fn has_landlock() -> bool {
    let is_refused = || restrict_this_thread(&[]).is_ok() && std::fs::read_dir("/").is_err();
    std::thread::spawn(is_refused).join().unwrap_or(false)
}

#[cfg(target_os = "linux")]
fn restrict_this_thread(readable: &[&Path]) -> io::Result<()> {
    use landlock::{
        ABI, Access as _, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr,
        RulesetError, path_beneath_rules,
    };
    const SYSTEM: [&str; 7] = [
        "/dev/null",
        "/etc/ld.so.cache",
        "/lib",
        "/lib64",
        "/nix/store",
        "/usr/lib",
        "/usr/lib64",
    ];
    let restrict = || -> Result<_, RulesetError> {
        Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V5))?
            .handle_access(AccessNet::from_all(ABI::V10))?
            .create()?
            .add_rules(path_beneath_rules(SYSTEM, AccessFs::from_read(ABI::V5)))?
            .add_rules(path_beneath_rules(readable, AccessFs::from_read(ABI::V5)))?
            .restrict_self()
    };
    restrict().map(drop).map_err(io::Error::other)
}

#[cfg(not(target_os = "linux"))]
fn restrict_this_thread(_readable: &[&Path]) -> io::Result<()> {
    Ok(())
}
