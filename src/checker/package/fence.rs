//! Runs a program on a stranger's input, with caps on time, memory and output.

use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, setrlimit};

const MAX_ERROR_BYTES: u64 = 16 << 10;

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
            output_bytes: super::yaml::MAX_BYTES,
        }
    }
}

pub enum Ended {
    Succeeded(Vec<u8>),
    /// With the start of what it wrote to standard error.
    Failed(String),
    /// With the cap that it reached, as a phrase.
    Stopped(String),
}

/// Runs `command` to its end. Given `only_readable`, and a kernel with Landlock, it can read
/// nothing else but system libraries, write nothing and reach no network.
pub fn run(
    mut command: Command,
    limits: Limits,
    only_readable: Option<&[&Path]>,
) -> io::Result<Ended> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    cap_resources(&mut command, limits);
    std::thread::scope(|scope| {
        // Landlock binds the calling thread for good, so a thread of its own starts the child.
        let starter = scope.spawn(|| {
            if let Some(paths) = only_readable {
                confine_this_thread(paths)?;
            }
            command.spawn()
        });
        let child = starter
            .join()
            .map_err(|_| io::Error::other("could not start the child"))??;
        supervise(child, limits)
    })
}

fn supervise(mut child: Child, limits: Limits) -> io::Result<Ended> {
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let (Some(stdout), Some(mut stderr)) = (stdout, stderr) else {
        unreachable!("both are piped")
    };
    let (sender, output) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(
            stdout
                .take(limits.output_bytes as u64 + 1)
                .read_to_end(&mut bytes)
                .map(|_| bytes),
        )
    });
    let errors = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = stderr
            .by_ref()
            .take(MAX_ERROR_BYTES)
            .read_to_end(&mut bytes);
        let _ = io::copy(&mut stderr, &mut io::sink());
        String::from_utf8_lossy(&bytes).into_owned()
    });
    let output = match output.recv_timeout(limits.wall_time) {
        Ok(Ok(bytes)) if bytes.len() <= limits.output_bytes => Ok(bytes),
        Ok(_) => Err(format!("wrote more than {} MiB", limits.output_bytes >> 20)),
        Err(_) => Err(format!(
            "ran for more than {} s",
            limits.wall_time.as_secs()
        )),
    };
    if output.is_err() {
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    let status = child.wait()?;
    let errors = errors.join().unwrap_or_default();
    let out_of_memory = ["out of memory", "cannot allocate memory", "stack overflow"];
    Ok(match (output, status.signal()) {
        (Err(cap), _) => Ended::Stopped(cap),
        (Ok(bytes), _) if status.success() => Ended::Succeeded(bytes),
        (_, Some(libc::SIGKILL | libc::SIGXCPU)) => Ended::Stopped(format!(
            "used more than {} s of processor time",
            limits.cpu_seconds
        )),
        _ if status.code() != Some(1) && out_of_memory.iter().any(|sign| errors.contains(sign)) => {
            Ended::Stopped(format!(
                "needed more than {} MiB of memory",
                limits.memory_bytes >> 20
            ))
        }
        (_, Some(signal)) => {
            return Err(io::Error::other(format!("it was ended by signal {signal}")));
        }
        _ => Ended::Failed(errors),
    })
}

#[allow(unsafe_code)]
fn cap_resources(command: &mut Command, limits: Limits) {
    // Go reserves far more address space than it uses, so the cap is on data.
    let caps = [
        (Resource::Data, limits.memory_bytes),
        (Resource::Cpu, limits.cpu_seconds),
        (Resource::Core, 0),
    ];
    let apply = move || {
        for (resource, cap) in caps {
            // This fails where the limit is lower already, or the system has no such limit.
            let _ = setrlimit(
                resource,
                Rlimit {
                    current: Some(cap),
                    maximum: Some(cap),
                },
            );
        }
        Ok(())
    };
    // SAFETY: between fork and exec, `apply` only makes system calls. It neither locks nor allocates.
    unsafe { command.pre_exec(apply) };
}

#[cfg(target_os = "linux")]
fn confine_this_thread(readable: &[&Path]) -> io::Result<()> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
        path_beneath_rules,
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
    let confine = || -> Result<_, RulesetError> {
        Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V5))?
            .handle_access(AccessNet::from_all(ABI::V10))?
            .create()?
            .add_rules(path_beneath_rules(SYSTEM, AccessFs::from_read(ABI::V5)))?
            .add_rules(path_beneath_rules(readable, AccessFs::from_read(ABI::V5)))?
            .restrict_self()
    };
    confine().map(drop).map_err(io::Error::other)
}

#[cfg(not(target_os = "linux"))]
fn confine_this_thread(_readable: &[&Path]) -> io::Result<()> {
    Ok(())
}
