//! Threadgroup barriers that only some threads reach.

use std::collections::HashMap;

use m2v_core::{Options, Shader, Simd, Translation};
use m2v_tests::{Case, Kernel, Launch, uniform_barriers};
use rspirv::dr::{self, Operand};
use rspirv::spirv::{Op, Scope};

use crate::{ID, UNTOUCHED, each};

const BARRIER: &str = "call void @air.wg.barrier(i32 2, i32 1)";

fn case(body: &str, threads: u32, threadgroup: u32, expected: impl Fn(u32) -> u32) -> Case {
    let kernel = Kernel::new(
        &format!(
            "device uint* out, threadgroup uint* tile, {ID}, uint lid [[thread_index_in_threadgroup]], \
             uint group [[simdgroup_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]]"
        ),
        body.replace("BARRIER", BARRIER),
    );
    Case::new(kernel, Launch::line(threads, threadgroup).threadgroup_length(0, 512)).expect(0, &each(threads, expected))
}

fn translated(case: &Case) -> Translation {
    case.translate(&Options::default()).unwrap().unwrap()
}

fn forms(case: &Case) -> Vec<Option<Simd>> {
    let translation = translated(case);
    [translation.shader].iter().chain(&translation.native).map(|shader| shader.reflection.simd).collect()
}

/// The scopes that each barrier or fence names.
pub fn scopes(shader: &Shader) -> Vec<Scope> {
    let module = dr::load_words(&shader.words).unwrap();
    let constants = constants(&module);
    let barriers =
        module.all_inst_iter().filter(|inst| matches!(inst.class.opcode, Op::ControlBarrier | Op::MemoryBarrier));
    barriers.map(|inst| Scope::from_u32(constants[&inst.operands[0].id_ref_any().unwrap()]).unwrap()).collect()
}

fn constants(module: &dr::Module) -> HashMap<u32, u32> {
    let value = |inst: &dr::Instruction| match (inst.class.opcode, inst.operands.first()) {
        (Op::Constant, Some(&Operand::LiteralBit32(value))) => Some((inst.result_id?, value)),
        _ => None,
    };
    module.types_global_values.iter().filter_map(value).collect()
}

/// In every form there are workgroup barriers, and every invocation reaches them.
#[track_caller]
pub fn assert_every_thread_meets(case: &Case) {
    let translation = translated(case);
    for shader in [translation.shader].iter().chain(&translation.native) {
        assert!(uniform_barriers(shader) > Some(0), "SIMD {:?}", shader.reflection.simd);
        assert!(!shader.reflection.kernel.as_ref().unwrap().whole_groups);
    }
}

/// Threads outside the grid return before the barrier, which is why such a module needs whole threadgroups.
#[test]
fn a_barrier_as_written_is_not_uniform_in_an_edge_group() {
    let shader = translated(&case("BARRIER\nstore i32 1, %out[%id]\nret void", 64, 64, |_| 1)).shader;
    assert!(shader.reflection.kernel.as_ref().unwrap().whole_groups);
    assert_eq!(uniform_barriers(&shader), None);
}

fn early_return(work: &str) -> String {
    format!(
        "%spare = icmp uge i32 %lid, 40
         br i1 %spare, label %end, label %work
         work:
         {work}
         store i32 %x, %tile[%lid]
         BARRIER
         %other = xor i32 %lid, 7
         %theirs = load i32, %tile[%other]
         store i32 %theirs, %out[%id]
         br label %end
         end:
         ret void"
    )
}

#[test]
fn a_kernel_that_returns_before_a_barrier_is_one_module_for_any_device_and_grid() {
    let case = case(&early_return("%x = add i32 %id, 0"), 112, 96, |id| if id % 96 < 40 { id ^ 7 } else { UNTOUCHED });
    case.check();
    assert_every_thread_meets(&case);
    assert_eq!(forms(&case), [None]);
}

#[test]
fn the_native_form_skips_no_barrier() {
    let work = "%x = call i32 @air.simd_sum.u.i32(i32 1)";
    let case =
        case(&early_return(work), 96, 96, |id| [32, 32, 32, 32, 8].get(id as usize / 8).copied().unwrap_or(UNTOUCHED));
    case.check();
    assert_every_thread_meets(&case);
    assert_eq!(forms(&case), [Some(Simd::Emulated), Some(Simd::Native)]);
}

#[test]
fn the_others_see_what_a_thread_wrote_before_it_returned() {
    let body = "%spare = icmp uge i32 %lid, 32
        br i1 %spare, label %leave, label %work
        work:
        BARRIER
        %other = add i32 %lid, 32
        %theirs = load i32, %tile[%other]
        store i32 %theirs, %out[%id]
        ret void
        leave:
        store i32 %id, %tile[%lid]
        ret void";
    let case = case(body, 64, 64, |id| if id < 32 { id + 32 } else { UNTOUCHED });
    case.check();
    assert_every_thread_meets(&case);
    assert_eq!(forms(&case), [None]);
}

/// Thread `n` takes part in `n % 4 + 1` rounds of the inner loop, twice, and the whole second threadgroup in none.
#[test]
fn threads_leave_nested_loops_of_barriers_one_by_one() {
    let body = "%idle = icmp uge i32 %id, 64
        %last = and i32 %id, 3
        %top = or i32 %lid, 35
        br i1 %idle, label %end, label %outer
        outer:
        %row = phi i32 [ 0, %entry ], [ %next_row, %outer_latch ]
        %before = phi i32 [ 0, %entry ], [ %sum, %outer_latch ]
        br label %inner
        inner:
        %round = phi i32 [ 0, %outer ], [ %next, %inner ]
        %total = phi i32 [ %before, %outer ], [ %sum, %inner ]
        %mine = add i32 %round, %id
        store i32 %mine, %tile[%lid]
        BARRIER
        %theirs = load i32, %tile[%top]
        BARRIER
        %sum = add i32 %total, %theirs
        %next = add i32 %round, 1
        %again = icmp ult i32 %round, %last
        br i1 %again, label %inner, label %outer_latch
        outer_latch:
        %next_row = add i32 %row, 1
        %more = icmp ult i32 %next_row, 2
        br i1 %more, label %outer, label %done
        done:
        store i32 %sum, %out[%id]
        br label %end
        end:
        ret void";
    let sum = |id: u32| 2 * (0..=id % 4).map(|round| round + (id | 35)).sum::<u32>();
    let case = case(body, 128, 64, |id| if id < 64 { sum(id) } else { UNTOUCHED });
    case.check();
    assert_every_thread_meets(&case);
    assert_eq!(forms(&case), [None]);
}

/// Apple's GPUs count the SIMD groups at a barrier without asking which one it is.
#[test]
fn simd_groups_may_wait_at_different_barriers() {
    let body = "%other = xor i32 %lid, 32
        %first = icmp eq i32 %group, 0
        br i1 %first, label %left, label %right
        left:
        store i32 %id, %tile[%lid]
        BARRIER
        %a = load i32, %tile[%other]
        store i32 %a, %out[%id]
        ret void
        right:
        %twice = add i32 %id, %id
        store i32 %twice, %tile[%lid]
        BARRIER
        %b = load i32, %tile[%other]
        store i32 %b, %out[%id]
        ret void";
    let case = case(body, 64, 64, |id| if id < 32 { 2 * (id + 32) } else { id - 32 });
    case.check();
    assert_every_thread_meets(&case);
    assert_eq!(forms(&case), [Some(Simd::Emulated)]);
}

#[test]
fn a_group_that_skips_a_barrier_finishes_before_the_others_pass_it() {
    let body = "%first = icmp eq i32 %group, 0
        br i1 %first, label %wait, label %end
        wait:
        BARRIER
        %other = add i32 %lid, 32
        %theirs = load i32, %tile[%other]
        store i32 %theirs, %out[%id]
        br label %end
        end:
        store i32 %id, %tile[%lid]
        ret void";
    case(body, 64, 64, |id| if id < 32 { id + 32 } else { UNTOUCHED }).check();
}

#[test]
fn lanes_that_skip_a_barrier_wait_for_their_own_simd_group() {
    let body = "%works = icmp ult i32 %lane, 4
        br i1 %works, label %work, label %end
        work:
        BARRIER
        store i32 %id, %tile[%lid]
        BARRIER
        br label %end
        end:
        %source = and i32 %lid, 35
        %theirs = load i32, %tile[%source]
        store i32 %theirs, %out[%id]
        ret void";
    case(body, 64, 64, |id| id & 35).check();
}

#[test]
fn lanes_that_leave_a_loop_of_barriers_see_the_device_atomics_of_its_last_round() {
    let body = "%counter = getelementptr i32, ptr addrspace(1) %out, i32 0
        call void @air.atomic.global.store.i32(ptr addrspace(1) %counter, i32 0, i32 0, i32 2, i1 true)
        %last = and i32 %lane, 1
        br label %loop
        loop:
        %round = phi i32 [ 0, %entry ], [ %next, %loop ]
        BARRIER
        %old = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %counter, i32 1, i32 0, i32 2, i1 true)
        %next = add i32 %round, 1
        %again = icmp ult i32 %round, %last
        br i1 %again, label %loop, label %done
        done:
        %total = call i32 @air.atomic.global.load.i32(ptr addrspace(1) %counter, i32 0, i32 2, i1 true)
        %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
        store volatile i32 %total, ptr addrspace(1) %own
        ret void";
    case(body, 32, 32, |_| 48).check();
}

/// Such a kernel keeps its barriers as they are written, which is fastest.
#[test]
fn barriers_after_threads_have_met_again_are_not_skipped() {
    let body = "%odd = trunc i32 %lid to i1
        br i1 %odd, label %outer, label %join
        outer:
        %low = icmp ult i32 %lid, 8
        br i1 %low, label %inner, label %between
        inner:
        store i32 1, %out[%id]
        br label %between
        between:
        store i32 2, %out[%id]
        br label %join
        join:
        %lanes = call i32 @air.simd_sum.u.i32(i32 %lane)
        %same = icmp eq i32 %lanes, 496
        br i1 %same, label %meet, label %end
        meet:
        store i32 %id, %tile[%lid]
        BARRIER
        %other = xor i32 %lid, 63
        %theirs = load i32, %tile[%other]
        store i32 %theirs, %out[%id]
        br label %end
        end:
        ret void";
    let case = case(body, 64, 64, |id| id ^ 63);
    case.check();
    assert!(translated(&case).native.unwrap().reflection.kernel.unwrap().whole_groups);
}

/// The 32 lanes of an emulated SIMD group may lie in several subgroups.
#[test]
fn a_fence_for_a_simd_group_covers_the_workgroup_unless_the_form_is_native() {
    let fenced = |exchange: &str| {
        let body = format!(
            "store i32 %id, %out[%id]
             call void @air.atomic.fence(i32 1, i32 5, i32 4)
             {exchange}
             store i32 %x, %tile[%lid]
             ret void"
        );
        translated(&case(&body, 32, 32, |id| id))
    };
    let with_lanes = fenced("%x = call i32 @air.simd_shuffle_xor.u.i32(i32 %id, i16 16)");
    assert_eq!(scopes(&with_lanes.native.unwrap()), [Scope::Subgroup]);
    assert!(scopes(&with_lanes.shader).iter().all(|&scope| scope == Scope::Workgroup));
    assert_eq!(scopes(&fenced("%x = add i32 %id, 1").shader), [Scope::Workgroup]);
}
