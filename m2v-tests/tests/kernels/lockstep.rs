//! Lanes that run together make their shared accesses in program order.

use m2v_core::{Options, Simd};
use m2v_tests::{Case, Kernel, Launch, options, uniform_barriers};

use crate::barriers::scopes;
use crate::{ID, each};

const RELAXED: &str = "i32 0, i32 2, i1 true";

fn kernel(body: &str) -> Kernel {
    let body = format!(
        "%own = getelementptr i32, ptr addrspace(1) %scratch, i32 %id
         %counter = getelementptr i32, ptr addrspace(1) %scratch, i32 %group
         %cell = getelementptr i32, ptr addrspace(3) %tile, i32 %id
         {}
         store i32 %y, %out[%id]
         ret void",
        body.replace("RELAXED", RELAXED).replace("BARRIER", "call void @air.wg.barrier(i32 2, i32 1)")
    );
    let signature = format!(
        "device uint* out, device uint* scratch, threadgroup uint* tile, {ID}, \
         uint lane [[thread_index_in_simdgroup]], uint group [[simdgroup_index_in_threadgroup]]"
    );
    Kernel::new(&signature, body)
}

/// Two SIMD groups, with zeros in `scratch`.
fn case(body: &str, out: impl Fn(u32) -> u32, scratch: impl Fn(u32) -> u32) -> Case {
    let launch = Launch::line(64, 64).buffer(1, &[0u32; 64]).threadgroup_length(0, 512);
    Case::new(kernel(body), launch).expect(0, &each(64, out)).expect(1, &each(64, scratch))
}

/// How many barriers and fences the fastest module has, and whether it is the native form.
fn cost(body: &str) -> (usize, bool) {
    let translation = m2v_tests::translate(kernel(body), &Options::default());
    let fastest = translation.native.unwrap_or(translation.shader);
    (scopes(&fastest).len(), fastest.reflection.simd == Some(Simd::Native))
}

macro_rules! stored_cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let text = include_str!(concat!("../../cases/threads/", stringify!($name), ".ll"));
            let answer = include_str!(concat!("../../cases/threads/", stringify!($name), ".json"));
            m2v_tests::known::parse(stringify!($name), text, answer).check();
        }
    )*};
}
stored_cases! {
    lockstep_bins_after_simd_sum lockstep_counter_then_read lockstep_fill_then_mark lockstep_scan_device
    lockstep_stores_of_two_widths poll_for_earlier_group_maximum coherent_word trap_not_taken
}

fn counters(value: u32) -> impl Fn(u32) -> u32 {
    move |index| if index < 2 { value } else { 0 }
}

#[test]
fn lanes_read_the_total_of_their_device_atomics() {
    let body = "%old = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %counter, i32 %lane, RELAXED)
        %y = call i32 @air.atomic.global.load.i32(ptr addrspace(1) %counter, RELAXED)";
    case(body, |_| 496, counters(496)).check();
}

#[test]
fn all_lanes_take_a_first_ticket_before_any_takes_a_second() {
    let body = "br label %loop
        loop:
        %round = phi i32 [ 0, %entry ], [ %next, %loop ]
        %total = phi i32 [ 0, %entry ], [ %y, %loop ]
        %ticket = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %counter, i32 1, RELAXED)
        %turn = lshr i32 %ticket, 5
        %shifted = mul i32 %total, 10
        %y = add i32 %shifted, %turn
        %next = add i32 %round, 1
        %again = icmp ult i32 %next, 4
        br i1 %again, label %loop, label %done
        done:";
    case(body, |_| 123, counters(128)).check();
}

#[test]
fn atomics_that_do_not_commute_keep_their_order() {
    let body = "%a = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %counter, i32 2, RELAXED)
        %b = call i32 @air.atomic.global.max.u.i32(ptr addrspace(1) %counter, i32 50, RELAXED)
        %y = add i32 %id, 0";
    case(body, |id| id, counters(64)).check();
}

/// Applies an operation to `%counter` by compare-exchange, as Metal's users write it.
fn retried(name: &str, operation: &str) -> String {
    format!(
        "%{name}.at = alloca i32
         %{name}.first = call i32 @air.atomic.global.load.i32(ptr addrspace(1) %counter, RELAXED)
         store i32 %{name}.first, ptr %{name}.at
         br label %{name}
         {name}:
         %{name}.seen = load i32, ptr %{name}.at
         %{name}.new = {operation} %{name}.seen, 1
         %{name}.old = call i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1) %counter, ptr %{name}.at, i32 %{name}.new, i32 0, RELAXED)
         %{name}.won = icmp eq i32 %{name}.old, %{name}.seen
         br i1 %{name}.won, label %{name}.done, label %{name}
         {name}.done:\n"
    )
}

#[test]
fn loops_of_compare_exchange_are_updates() {
    let twice = retried("a", "add i32") + &retried("b", "add i32") + "%y = add i32 %id, 0";
    assert_eq!(cost(&twice), (0, false));
    case(&twice, |id| id, counters(64)).check();

    let load = "%y = call i32 @air.atomic.global.load.i32(ptr addrspace(1) %counter, RELAXED)";
    case(&(retried("a", "add i32") + load), |_| 32, counters(32)).check();
    let mixed = retried("a", "add i32") + &retried("b", "or i32") + load;
    case(&mixed, |_| 33, counters(33)).check();
}

#[test]
fn a_barrier_for_threadgroup_memory_keeps_volatile_device_accesses_in_order() {
    let body = "store volatile i32 %id, ptr addrspace(1) %own
        BARRIER
        %other = xor i32 %id, 31
        %theirs = getelementptr i32, ptr addrspace(1) %scratch, i32 %other
        %y = load volatile i32, ptr addrspace(1) %theirs";
    case(body, |id| id ^ 31, |id| id).check();
}

#[test]
fn coherent_accesses_and_volatile_copies_are_in_lockstep() {
    let theirs = "%other = xor i32 %id, 31\n %theirs = getelementptr i32, ptr addrspace(1) %scratch, i32 %other\n";
    let coherent = "call void @air.store.device_coherent.i32.p1i32(i32 %id, ptr addrspace(1) %own)
        %y = call i32 @air.load.device_coherent.i32.p1i32(ptr addrspace(1) %theirs)";
    let copied = "%here = alloca i32
        store i32 %id, ptr %here
        call void @llvm.memcpy.p1.p0.i32(ptr addrspace(1) align 4 %own, ptr align 4 %here, i32 4, i1 true)
        call void @llvm.memcpy.p0.p1.i32(ptr align 4 %here, ptr addrspace(1) align 4 %theirs, i32 4, i1 true)
        %y = load i32, ptr %here";
    for body in [coherent, copied] {
        case(&format!("{theirs}{body}"), |id| id ^ 31, |id| id).check();
    }
}

/// The barrier in the arm holds only the lanes that took it.
#[test]
fn lanes_that_skip_an_arm_see_what_was_written_in_it() {
    let body = "%leads = icmp eq i32 %lane, 31
        br i1 %leads, label %lead, label %join
        lead:
        call void @air.simdgroup.barrier(i32 2, i32 4)
        store i32 %id, %tile[%group]
        call void @air.simdgroup.barrier(i32 2, i32 4)
        br label %join
        join:
        %y = load i32, %tile[%group]";
    case(body, |id| id | 31, |_| 0).check();
}

#[test]
fn lanes_that_leave_a_loop_first_see_its_last_round() {
    let body = "%last = lshr i32 %lane, 3
        br label %loop
        loop:
        %round = phi i32 [ 0, %entry ], [ %next, %loop ]
        %next = add i32 %round, 1
        store i32 %next, ptr addrspace(3) %cell
        call void @air.simdgroup.barrier(i32 2, i32 4)
        %again = icmp ult i32 %round, %last
        br i1 %again, label %loop, label %done
        done:
        %other = xor i32 %id, 31
        %y = load i32, %tile[%other]";
    case(body, |id| 4 - id % 32 / 8, |_| 0).check();
}

#[test]
fn a_later_write_wins_in_a_kernel_without_simd_operations() {
    let body = "store i32 %id, ptr addrspace(3) %cell
        %other = xor i32 %id, 31
        store i32 %id, %tile[%other]
        BARRIER
        %y = load i32, ptr addrspace(3) %cell";
    case(body, |id| id ^ 31, |_| 0).check();
    assert_eq!(cost(body), (2, false));
}

#[test]
fn accesses_that_cannot_show_their_order_get_no_barrier() {
    let add = |name: &str| {
        format!("%{name} = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %counter, i32 1, RELAXED)\n")
    };
    let id = "%y = add i32 %id, 0";
    assert_eq!(cost(&format!("{}{}{id}", add("a"), add("b"))), (0, false));
    assert_eq!(cost(&format!("store <4 x i16> zeroinitializer, %tile[%id]\n{id}")), (0, false));
    assert_eq!(cost("%a = load i32, %tile[%id]\n%b = load i32, %tile[%lane]\n%y = add i32 %a, %b"), (0, false));
    assert_eq!(cost("store i32 %id, %scratch[%id]\n%y = load i32, %scratch[%lane]"), (0, false));
}

/// The first SIMD group waits for the second, which a driver that runs them in turn never starts.
#[test]
fn a_simd_group_may_wait_for_a_later_one() {
    let (device, threadgroup) = ("ptr addrspace(1) %scratch", "ptr addrspace(3) %tile");
    let atomically = |space: &str, flag: &str| {
        [
            format!("call void @air.atomic.{space}.store.i32({flag}, i32 7, RELAXED)"),
            format!("call i32 @air.atomic.{space}.load.i32({flag}, RELAXED)"),
        ]
    };
    let by_volatile = |flag: &str| [format!("store volatile i32 7, {flag}"), format!("load volatile i32, {flag}")];
    let by_update = [
        atomically("local", threadgroup)[0].clone(),
        format!("call i32 @air.atomic.local.or.u.i32({threadgroup}, i32 0, RELAXED)"),
    ];
    for [write, read] in [
        atomically("local", threadgroup),
        atomically("global", device),
        by_volatile(threadgroup),
        by_volatile(device),
        by_update,
    ] {
        let body = format!(
            "store i32 0, ptr addrspace(3) %cell
             BARRIER
             %waits = icmp eq i32 %group, 0
             br i1 %waits, label %poll, label %publish
             publish:
             {write}
             br label %done
             poll:
             %round = phi i32 [ 0, %entry ], [ %next, %poll ]
             %flag = {read}
             %next = add i32 %round, 1
             %none = icmp eq i32 %flag, 0
             %patient = icmp ult i32 %next, 20000
             %again = and i1 %none, %patient
             br i1 %again, label %poll, label %done
             done:
             %y = phi i32 [ 7, %publish ], [ %flag, %poll ]"
        );
        case(&body, |_| 7, |index| if index == 0 && write.contains(device) { 7 } else { 0 }).check();
    }
}

#[test]
fn a_loop_that_only_looks_at_atomics_is_no_poll() {
    let body = "br label %loop
        loop:
        %bin = phi i32 [ %id, %entry ], [ %y, %latch ]
        %at = getelementptr i32, ptr addrspace(3) %tile, i32 %bin
        %count = call i32 @air.atomic.local.load.i32(ptr addrspace(3) %at, RELAXED)
        %any = icmp ne i32 %count, 0
        br i1 %any, label %add, label %latch
        add:
        %old = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %own, i32 %count, RELAXED)
        br label %latch
        latch:
        %y = add i32 %bin, 64
        %again = icmp ult i32 %y, 128
        br i1 %again, label %loop, label %done
        done:";
    assert_eq!(cost(body), (0, false));
}

/// The emulated form takes the sums and shuffles on plain barriers, and only the wait between them in rounds.
#[test]
fn simd_operations_may_stand_before_after_and_beside_a_poll() {
    for (before_poll, after_poll) in [("BARRIER", "BARRIER"), ("BARRIER", ""), ("", "BARRIER")] {
        // The second way out is taken by no thread, which only the buffer's contents show.
        let body = format!(
            "%first = call i32 @air.simd_sum.u.i32(i32 %id)
             %stop = load i32, %scratch[63]
             %stops = icmp ne i32 %stop, 0
             {before_poll}
             br i1 %stops, label %leave, label %stay
             leave:
             ret void
             stay:
             %waits = icmp eq i32 %group, 0
             br i1 %waits, label %poll, label %publish
             publish:
             %most = call i32 @air.simd_max.u.i32(i32 %first)
             call void @air.atomic.global.store.i32(ptr addrspace(1) %scratch, i32 %most, RELAXED)
             br label %done
             poll:
             %round = phi i32 [ 0, %stay ], [ %next, %poll ]
             %flag = call i32 @air.atomic.global.load.i32(ptr addrspace(1) %scratch, RELAXED)
             %next = add i32 %round, 1
             %none = icmp eq i32 %flag, 0
             %patient = icmp ult i32 %next, 20000
             %again = and i1 %none, %patient
             br i1 %again, label %poll, label %done
             done:
             %seen = phi i32 [ 5, %publish ], [ %flag, %poll ]
             %mine = add i32 %seen, %lane
             {after_poll}
             %theirs = call i32 @air.simd_shuffle_xor.u.i32(i32 %mine, i16 1)
             %y = add i32 %theirs, %first"
        );
        let sums: [u32; 2] = [(0..32).sum(), (32..64).sum()];
        let expected = |id: u32| if id < 32 { sums[1] + sums[0] } else { 5 + sums[1] } + ((id % 32) ^ 1);
        let case = case(&body, expected, |index| if index == 0 { sums[1] } else { 0 });
        case.check();
        let emulated = case.translate(&options(|options| options.simd = Simd::Emulated)).unwrap().unwrap().shader;
        assert!(uniform_barriers(&emulated) > Some(3), "more than those of the rounds");
    }
}

/// Metal promises no such order, but a Mac keeps it.
#[test]
fn a_simd_barrier_without_flags_stays_between_accesses_to_one_buffer() {
    let body = "store i32 %id, ptr addrspace(1) %own
        call void @air.simdgroup.barrier(i32 0, i32 4)
        %other = xor i32 %id, 31
        %y = load i32, %scratch[%other]";
    assert_eq!(cost(body).0, 1);
    assert_eq!(cost(&body.replace("store i32 %id,", "%x = load i32,")).0, 0);
}
