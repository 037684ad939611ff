//! `verify` reports each function, and outlives a worker that hangs or dies.

use std::process::Command;

use m2v_tests::{Kernel, device, tools};

use crate::sandbox::{Ran, Sandbox};

/// A sandbox with a kernel that agrees, one that writes nothing and one that does not translate.
fn kernels(name: &str) -> Option<Sandbox> {
    device()?;
    let kernel = |body: &str| {
        let body = format!("%p = getelementptr i32, ptr addrspace(1) %out, i32 %id\n{body}\nret void");
        Kernel::new("device uint* out, uint id [[thread_position_in_grid]]", body).to_string()
    };
    let sandbox = Sandbox::new(name);
    sandbox.write("good.ll", kernel("store i32 %id, ptr addrspace(1) %p"));
    sandbox.write("idle.ll", kernel("")).write("it's odd.ll", kernel("call void @air.unheard_of()"));
    Some(sandbox)
}

fn verify(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(&format!("verify --jobs 1 {arguments}"));
    command.envs(tools::vulkan_environment());
    command
}

#[test]
fn each_function_gets_a_verdict() {
    let Some(sandbox) = kernels("verify-verdicts") else { return };
    Ran::of(&mut verify(&sandbox, "good.ll idle.ll"))
        .exits(0)
        .prints("agree test: ")
        .prints("not checked test: the function writes nothing")
        .says("1 agree, 0 differ, 1 not checked, 0 failed");

    let mut command = verify(&sandbox, "--seed 7 --every 2 --message-format json good.ll idle.ll");
    let lines = Ran::of(command.arg("it's odd.ll")).exits(1).lines();
    assert_eq!(lines.iter().map(|line| &line["status"]).collect::<Vec<_>>(), ["agree", "failed"]);
    assert_eq!(lines[0]["coverage"], 1.0);
    assert_eq!(lines[1]["reproduce"], r"cargo metal2vulkan verify --entry=test --jobs 1 --seed 7 'it'\''s odd.ll'");
}

/// `m2v-tests` turns on the runner's feature for this build of the subcommand.
#[test]
fn modules_for_wgpu_run_through_wgpu() {
    let Some(sandbox) = kernels("verify-wgpu") else { return };
    Ran::of(&mut verify(&sandbox, "--target wgpu good.ll")).exits(0).says("through wgpu").prints("agree test: ");
}

#[cfg(unix)]
#[test]
fn a_worker_that_hangs_or_dies_costs_one_function() {
    use std::io::{BufRead, BufReader};

    let Some(sandbox) = kernels("verify-workers") else { return };
    let files: Vec<String> = (0..500).map(|n| format!("{n}.ll")).collect();
    files.iter().for_each(|file| _ = sandbox.write(file, sandbox.read("good.ll")));
    let mut child = verify(&sandbox, "--timeout 5").args(files).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    // A worker that stops in its search for inputs leaves the function not checked, and one that stops later fails it.
    for (signal, report) in
        [("-KILL", "failed test: the process that ran it ended with signal: 9"), ("-STOP", "no result in 5s")]
    {
        assert!(lines.any(|line| line.contains("agree test")));
        assert!(Command::new("pkill").args([signal, "-P", &child.id().to_string()]).status().unwrap().success());
        assert!(lines.any(|line| line.contains(report)));
    }
    assert!(lines.any(|line| line.contains("agree test")));
    drop(lines);
    child.wait().unwrap();
}
