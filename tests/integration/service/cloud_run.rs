//! What is different on Cloud Run.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::harness::{REPOSITORY, Scene};
use crate::sim::Change;

#[test]
fn live_streams_leave_half_of_the_request_slots_to_webhooks() {
    let mut scene = Scene::start();
    let mut serve = scene.service.command("serve");
    serve.env("K_SERVICE", "bowsprit");
    scene.service.launch_as(serve);
    scene.service.wait_until_ready();
    scene.repo.open_pull("author", Change::none());
    scene.settle();

    let address = scene.service.url.trim_start_matches("http://");
    let mut streams = Vec::new();
    let mut statuses = Vec::new();
    for _ in 0..41 {
        let mut socket = TcpStream::connect(address).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        write!(socket, "GET /live?repository={REPOSITORY} HTTP/1.1\r\n\r\n").unwrap();
        let mut stream = BufReader::new(socket);
        let mut status_line = String::new();
        stream.read_line(&mut status_line).unwrap();
        statuses.push(status_line.split(' ').nth(1).unwrap().to_owned());
        streams.push(stream);
    }
    assert_eq!(statuses[..40], ["200"; 40]);
    assert_eq!(statuses[40], "503");
}

/// Cloud Run's first generation has no Landlock.
#[cfg(target_os = "linux")]
#[test]
fn a_kernel_without_landlock_gets_a_warning_at_start_up() {
    let mut scene = Scene::start();
    let mut serve = scene.service.command("serve");
    hide_landlock(&mut serve);
    scene.service.launch_as(serve);
    scene.service.wait_until_ready();
    assert!(scene.service.log().contains("this kernel has no Landlock"));
}

/// Makes Landlock's first system call fail in the program, as it does on a kernel without it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn hide_landlock(command: &mut std::process::Command) {
    use std::os::unix::process::CommandExt;

    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};

    let instruction = |code: u32, operand: u32, skip_if_false: u8| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_false,
        k: operand,
    };
    let landlock = libc::SYS_landlock_create_ruleset as u32;
    let not_implemented = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
    let mut filter = [
        // The number of the system call is at offset 0.
        instruction(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        instruction(BPF_JMP | BPF_JEQ | BPF_K, landlock, 1),
        instruction(BPF_RET | BPF_K, not_implemented, 0),
        instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let install = move || {
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        // SAFETY: `program` and its instructions outlive the calls.
        let has_failed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
                || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) != 0
        };
        if has_failed {
            return Err(std::io::Error::last_os_error());
        }
        Ok(())
    };
    // SAFETY: between fork and exec, `install` only makes system calls.
    unsafe { command.pre_exec(install) };
}
