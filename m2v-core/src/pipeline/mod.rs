//! The passes in order, each with the reason for its place.
//!
//! | Part | Runs | Leaves the phase |
//! |---|---|---|
//! | [`simplify`] | Once for a function | Scalar |
//! | [`expand`] | Once for a function | Expanded |
//! | [`legalize`] | Once for each plan, on a copy | Structured |
//! | [`write`](fn@write) | Once for each plan that gets so far | It gives the module |
//!
//! In each part the function's [`helpers`] follow it, and take the same passes, less those that they have no use for.
//!
//! A [`Runner`] runs each pass, and then checks the budget. It also times, prints and verifies for those who watch.

mod helpers;
mod listing;
mod pass;
mod runner;

pub use pass::Pass;
pub use runner::{Observer, PassText, Watchers};

use self::runner::Runner;
use crate::analysis::declarations;
use crate::back::{self, Program, Shader};
use crate::error::{Error, ErrorKind, Result};
use crate::expand::{
    gradients, interface, maths, matrix_memory, probes, products, rays, refuse, routines, sparse_arrays, tensors,
    threads, tile_copy, traps, units, wide_accesses,
};
use crate::ir::{Function, Helpers, Phase, Structure, StructuredHelper};
use crate::legalize::control::{
    emulate, flatten, linearize, locals, meetings, reducible, repair, scopes, selectors, structurize,
};
use crate::legalize::{brackets, numbers, pointers, positions, renumber, simd, textures, wgpu};
use crate::limits;
use crate::metal::Stage;
use crate::reflect::{self, DeclineReason};
use crate::simplify::inline::Sharing;
use crate::simplify::{
    copies, dead_code, fold, inline, pragmas, promote, recursion, scalarize, selects, shared_loads, single_trips,
};
use crate::state::{Form, Input, Plan, Probes, Products, Resources, Schedule, Stop, Traits};

/// Promoting a variable that holds a pointer can free the variable that it points to.
const PROMOTION_ROUNDS: usize = 8;
/// Each round takes one more level of nested choices.
const OPTIMIZATION_ROUNDS: usize = 3;
/// Each round takes one more level of nested loops.
const UNROLLING_ROUNDS: usize = 6;

/// Scalar code, with its variables promoted to values where they can be.
pub struct Simplified {
    pub f: Function,
    pub helpers: Helpers,
}

/// A function as every plan starts from it, and what is known of it.
pub struct Expanded<'a> {
    pub input: Input<'a>,
    pub f: Function,
    pub helpers: Helpers,
    pub probes: Probes<'a>,
    pub traits: Traits,
    pub resources: Resources,
}

/// A function that the writer can take.
pub struct Legalized {
    pub f: Function,
    pub structure: Structure,
    pub helpers: Vec<StructuredHelper>,
    pub resources: Resources,
}

/// Whether a function is the entry point or one of its helpers.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Entry,
    Helper,
}

/// Makes one function from the entry point, and perhaps some helpers.
pub fn simplify(input: Input, watchers: &mut Watchers) -> Result<Simplified> {
    let simplified = simplify_deeply(input, Sharing::WhereItPays, watchers)?;
    if !simplified.helpers.is_empty() && inline::passes_address(&simplified.f, input.module) {
        return simplify_deeply(input, Sharing::Never, watchers);
    }
    Ok(simplified)
}

/// Recursion is inlined to some depth, and again to a greater one while calls remain.
fn simplify_deeply(input: Input, sharing: Sharing, watchers: &mut Watchers) -> Result<Simplified> {
    let [first, deeper @ ..] = limits::RECURSION_DEPTHS;
    let mut simplified = simplify_to_depth(input, first, sharing, 0, watchers)?;
    for depth in deeper {
        if !recursion::remains(&simplified.f, input.module) {
            break;
        }
        match simplify_to_depth(input, depth, sharing, simplified.f.spent(), watchers) {
            // `refuse` then names the recursion, which is the real cause.
            Err(error) if error.kind() == ErrorKind::Limit => break,
            deeper => simplified = deeper?,
        }
    }
    Ok(simplified)
}

/// `spent` is what earlier tries took of the budget.
fn simplify_to_depth(
    input: Input,
    recursion_depth: u32,
    sharing: Sharing,
    spent: usize,
    watchers: &mut Watchers,
) -> Result<Simplified> {
    let module = input.module;
    let mut f = Function::default();
    f.charge(spent);
    let mut runner = Runner::new(f, Phase::Read, Resources::new(input.entry.stage), input, watchers);
    let inlining = runner.try_run(Pass::Inline, |f| inline::inline(f, input, recursion_depth, sharing))?;
    make_scalar(&mut runner, input)?;
    // These two need the constants and the shared values that settling finds.
    if runner.try_run(Pass::Tensors, |f| tensors::lower(f, input))? {
        settle(&mut runner, input)?;
    }
    if recursion::remains(&runner.f, module) {
        runner.run(Pass::Recursion, recursion::decide_branches)?;
        settle(&mut runner, input)?;
    }
    let mut f = runner.f;
    let helpers = helpers::simplify(&mut f, inlining, input, watchers)?;
    Ok(Simplified { f, helpers })
}

/// The passes that follow inlining.
fn make_scalar(runner: &mut Runner, input: Input) -> Result<()> {
    runner.try_run(Pass::Scalarize, |f| scalarize::scalarize(f, input.module))?;
    // After scalarizing, so that copies are cut at scalar fields.
    runner.try_run(Pass::Copies, copies::expand)?;
    // Function constants are variables until now, and decide much of what is dead.
    runner.run(Pass::Promote, promote::promote)?;
    settle(runner, input)?;
    if input.module.is_unoptimized {
        optimize(runner, input)?;
    }
    Ok(())
}

/// Does the few of LLVM's optimisations that later passes count on. Apple's compiler has done them already.
fn optimize(runner: &mut Runner, input: Input) -> Result<()> {
    for _ in 0..OPTIMIZATION_ROUNDS {
        // A constant counter can free an array.
        if runner.run(Pass::SingleTrips, single_trips::remove)? {
            settle(runner, input)?;
        }
        // Before `selects`, since an arm that loads nothing can move.
        let shared = runner.run(Pass::SharedLoads, shared_loads::share)?;
        let converted = runner.run(Pass::Selects, selects::convert)?;
        if !shared && !converted {
            break;
        }
        runner.run(Pass::Fold, |f| fold::fold(f, input.module))?;
    }
    Ok(())
}

/// Folds and promotes in turn, until nothing more is promoted.
fn settle(runner: &mut Runner, input: Input) -> Result<()> {
    runner.run(Pass::Fold, |f| fold::fold(f, input.module))?;
    for _ in 0..PROMOTION_ROUNDS {
        if !runner.run(Pass::Promote, promote::promote)? {
            break;
        }
        runner.run(Pass::Fold, |f| fold::fold(f, input.module))?;
    }
    Ok(())
}

/// Replaces the operations that only Metal has by plain code. Every plan shares the result.
pub fn expand<'a>(
    Simplified { f, mut helpers }: Simplified,
    input: Input<'a>,
    watchers: &mut Watchers,
) -> Result<Expanded<'a>> {
    let module = input.module;
    let stage = input.entry.stage;
    let mut runner = Runner::new(f, Phase::Scalar, Resources::new(stage), input, watchers);
    let probes = runner.run(Pass::Probes, |f| probes::record(f, input))?;
    if runner.run_with(Pass::Rays, |f, resources| rays::lower(f, input, &probes, &mut resources.handles))? {
        settle(&mut runner, input)?;
    }
    // Only now are the arms that constants kill gone.
    runner.try_run(Pass::Refuse, |f| refuse::refuse(f, module))?;
    let mut changed =
        runner.try_run_with(Pass::Interface, |f, resources| interface::lower(f, input, &probes, resources))?;
    if stage == Stage::Fragment {
        // After `interface`, which says what inputs are flat.
        changed |=
            runner.run_with(Pass::Gradients, |f, resources| gradients::take_first(f, input.interface, resources))?;
    }
    if changed {
        // An array of handles is a new variable, and inputs are vectors until their lanes are folded.
        runner.run(Pass::Promote, promote::promote)?;
        runner.run(Pass::Fold, |f| fold::fold(f, module))?;
    }
    if runner.run(Pass::Unroll, wide_accesses::unroll)? {
        runner.run(Pass::Fold, |f| fold::fold(f, module))?;
    }
    runner.run(Pass::SparseArrays, sparse_arrays::shrink)?;
    runner.run(Pass::MatrixMemory, matrix_memory::lower)?;
    runner.try_run(Pass::TileCopy, |f| tile_copy::lower(f, module))?;
    runner.run(Pass::Traps, |f| traps::lower(f, stage))?;
    // After everything that reads or writes threadgroup memory is a plain access.
    match input.products {
        Products::InLanes => _ = runner.run(Pass::Products, |f| products::read_operands(f, input))?,
        Products::OnUnits => use_units(&mut runner, input)?,
    }
    // Every threadgroup access is a load, store or atomic by now, and every way out is a return.
    let traits = runner.try_run(Pass::Threads, |f| threads::order_threads(f, input, &probes))?;
    // Before `maths` splits blocks.
    runner.run(Pass::MergeAccesses, |f| wide_accesses::merge(f, input, traits))?;
    runner.run(Pass::Routines, |f| routines::share(f, &mut helpers))?;
    runner.try_run(Pass::Maths, |f| maths::expand(f, input))?;
    let Runner { mut f, resources, .. } = runner;
    helpers::expand(&mut f, &mut helpers, input, watchers)?;
    Ok(Expanded { input, f, helpers, probes, traits, resources })
}

/// Puts what products it can on the matrix units, and keeps a copy of the code without them for other layouts.
fn use_units(runner: &mut Runner, input: Input) -> Result<()> {
    let mut plain = runner.f.clone();
    let fold = |f: &mut Function| fold::fold(f, input.module);
    for _ in 0..UNROLLING_ROUNDS {
        if !runner.run(Pass::UnrollProducts, units::unroll)? {
            break;
        }
        runner.run(Pass::Fold, fold)?;
    }
    runner.run(Pass::Forward, units::forward)?;
    runner.run(Pass::Fold, fold)?;
    runner.run(Pass::Products, |f| products::read_operands(f, input))?;
    if runner.run(Pass::Units, units::pack)? {
        runner.run(Pass::Fold, fold)?;
        products::read_operands(&mut plain, Input { products: Products::InLanes, ..input });
        runner.run(Pass::Guard, |f| units::guard(f, plain))?;
    }
    Ok(())
}

/// Makes a copy of the function that has only what SPIR-V has.
pub fn legalize(expanded: &Expanded, plan: Plan, watchers: &mut Watchers) -> Result<Legalized, Stop> {
    let Expanded { input, ref probes, traits, .. } = *expanded;
    let f = expanded.f.compacted();
    let resources = expanded.resources.clone();
    watchers.observer.step("copy");

    let mut runner = Runner::new(f, Phase::Expanded, resources, input, watchers);
    // The emulated form would get a sync point for each copy of a SIMD operation.
    if input.module.is_unoptimized && plan.form != Form::Emulated {
        free_arrays(&mut runner, input)?;
    }
    if plan.has_stretch_of_rounds {
        runner.run(Pass::Stretch, threads::stretch::mark)?;
    }
    if traits.exchanges {
        runner.run(Pass::Simd, |f| simd::lower(f, input, plan))?;
    }
    // After `simd`, which asks for the lane.
    runner.try_run(Pass::Positions, |f| positions::lower(f, input, plan))?;
    if plan.uses_units {
        runner.run(Pass::Renumber, renumber::renumber)?;
    }
    runner.try_run_with(Pass::Pointers, |f, resources| pointers::lower(f, input, probes, plan, resources))?;
    // After `pointers`, which traces each handle.
    runner.try_run_with(Pass::Textures, |f, resources| textures::legalize(f, input, probes, resources))?;
    // After everything that makes narrow or 64-bit arithmetic, and with no dead users of high halves.
    runner.run(Pass::DeadCode, dead_code::remove)?;
    if input.profile().is_read_by_naga {
        runner.try_run_with(Pass::RefuseWgpu, |f, resources| wgpu::refuse::refuse(f, input, plan, resources))?;
    }
    runner.try_run_with(Pass::Numbers, |f, resources| {
        numbers::legalize(f, input.options.target(), plan, &resources.memory)
    })?;
    runner.run(Pass::Fold, |f| fold::fold(f, input.module))?;
    // The barrier before a poll orders nothing, but lets other SIMD groups run.
    let may_wait_less = match plan.form {
        // NVIDIA's driver shares fewer of the shuffles of unrolled products once no barrier parts them.
        Form::Native if traits.multiplies && !plan.uses_units => traits.simd_barriers && !simd::has_shuffles(&runner.f),
        Form::Native => traits.simd_barriers,
        Form::Plain | Form::Emulated => traits.has_lanes(),
    };
    if may_wait_less && !traits.polls && plan.schedule != Schedule::Rounds && input.entry.stage.has_threadgroups() {
        runner.run_with(Pass::Meetings, |f, resources| meetings::thin_out(f, &resources.memory))?;
    }
    let mut legalized = structure(runner, Kind::Entry, input, traits, plan)?;
    if !expanded.helpers.is_empty() {
        legalized = helpers::legalize(legalized, expanded, plan, watchers)?;
    }
    Ok(legalized)
}

/// Unrolls the loops that the source asks for, from the inside out. It is undone unless it gets a variable promoted.
fn free_arrays(runner: &mut Runner, input: Input) -> Result<()> {
    let variables = promote::variable_count(&runner.f);
    if variables == 0 {
        return Ok(());
    }
    let rolled = runner.f.clone();
    for _ in 0..UNROLLING_ROUNDS {
        if !runner.run(Pass::Pragmas, pragmas::unroll)? {
            break;
        }
        settle(runner, input)?;
    }
    if promote::variable_count(&runner.f) >= variables {
        runner.f = rolled;
    }
    Ok(())
}

/// Brings every thread to every barrier, and makes control flow structured.
fn structure(mut runner: Runner, kind: Kind, input: Input, traits: Traits, plan: Plan) -> Result<Legalized, Stop> {
    const TOO_DEEP: Stop = Stop::Declined(DeclineReason::DeepNesting);
    let stage = input.entry.stage;
    // First, so that the passes after it can move edges freely.
    runner.run_with(Pass::Locals, |f, resources| locals::replace_params(f, &mut resources.memory))?;
    if plan.form != Form::Emulated && (traits.has_lanes() || traits.takes_derivatives) {
        runner.run(Pass::Selectors, selectors::unify)?;
    }
    if plan.schedule != Schedule::AsWritten {
        // Both schedules go by natural loops.
        runner
            .run_with(Pass::Reducible, |f, resources| reducible::make_reducible(f, &mut resources.memory))?
            .ok_or(TOO_DEEP)?;
    }
    if plan.has_stretch_of_rounds {
        // Before `scopes`, which widens the barriers that this leaves.
        runner.try_run_with(Pass::Emulate, |f, resources| emulate::emulate_stretch(f, &mut resources.memory))?;
        runner
            .run_with(Pass::Reducible, |f, resources| reducible::make_reducible(f, &mut resources.memory))?
            .ok_or(TOO_DEEP)?;
    }
    if plan.form != Form::Native {
        runner.run(Pass::Scopes, |f| scopes::widen(f, stage, plan.schedule))?;
    }
    // The part of the function that `flatten` may turn into a switch. `emulate` keeps its own loop out of it.
    let region = match plan.schedule {
        Schedule::AsWritten if kind == Kind::Helper => flatten::Region::up_to_return(&runner.f),
        Schedule::AsWritten => flatten::Region::WHOLE_FUNCTION,
        Schedule::Linear => {
            runner.run_with(Pass::Linearize, |f, resources| {
                linearize::linearize(f, input.interface, &mut resources.memory)
            })?;
            flatten::Region::WHOLE_FUNCTION
        }
        Schedule::Rounds => {
            runner.try_run_with(Pass::Emulate, |f, resources| emulate::emulate(f, &mut resources.memory))?
        }
    };
    // Threads that run one block at a time from a switch have no neighbours for derivatives and quads.
    let needs_structure = traits.takes_derivatives || traits.has_lanes() && plan.form != Form::Emulated;
    if plan.relaxed.dispatch && !needs_structure {
        runner.try_run_with(Pass::Flatten, |f, resources| flatten::flatten(f, &mut resources.memory, region))?;
    }
    // After the schedules, so that no thread can leave before the others.
    if kind == Kind::Entry
        && runner.run_with(Pass::Brackets, |f, resources| brackets::add(f, stage, plan.form, resources))?
    {
        runner.run_with(Pass::Locals, |f, resources| locals::replace_params(f, &mut resources.memory))?;
    }
    if !input.profile().has_switches {
        // Otherwise `structurize` would make the function reducible, with switches of its own.
        runner
            .run_with(Pass::Reducible, |f, resources| reducible::make_reducible(f, &mut resources.memory))?
            .ok_or(TOO_DEEP)?;
        runner.run(Pass::Switches, wgpu::switches::lower)?;
    }
    runner.step(Pass::Structurize, |runner| {
        let structure = structurize::structurize(&mut runner.f, &mut runner.resources.memory);
        runner.structure = Some(structure.ok_or(TOO_DEEP)?);
        Ok::<(), Stop>(())
    })?;
    runner.run_with(Pass::Repair, |f, resources| repair::repair(f, &mut resources.memory))?;
    spell_out(&mut runner, input)?;
    let structure = runner.structure.ok_or_else(|| Error::internal("the function has no structure"))?;
    Ok(Legalized { f: runner.f, structure, helpers: Vec::new(), resources: runner.resources })
}

/// Rewrites what the target would reject or misread. It comes last, so that nothing folds it back.
fn spell_out(runner: &mut Runner, input: Input) -> Result<()> {
    let profile = input.profile();
    if profile.is_read_by_naga {
        runner.run(Pass::Instructions, wgpu::instructions::lower)?;
    }
    if !profile.has_float_controls {
        runner.run_with(Pass::Roundings, |f, resources| wgpu::roundings::keep(f, input.entry.stage, resources))?;
    }
    if profile.is_read_by_naga {
        runner.run_with(Pass::Constants, |f, resources| wgpu::constants::shield(f, &mut resources.memory))?;
    }
    Ok(())
}

/// Writes the module and its reflection, and checks both. `history` is how the cascade came to this plan.
pub fn write(
    expanded: &Expanded,
    plan: Plan,
    Legalized { f, structure, helpers, resources }: &Legalized,
    history: reflect::Plan,
    observer: &mut dyn Observer,
) -> Result<Shader> {
    let Expanded { input, ref probes, .. } = *expanded;
    let declarations = &declarations::decide(f, structure, helpers, input, plan, resources)?;
    observer.step("declarations");
    let program = Program { f, structure, helpers, input, probes, plan, resources, declarations };
    let body = back::write::write(program)?;
    observer.step("write");
    let checked = back::check::code(&body)?;
    observer.step("check");
    // After the check, so that it can take each instruction as well formed.
    let (words, requires) = back::requirements::derive(&body, &checked.ids, input.options.target())?;
    observer.step("requirements");
    let reflection = back::reflection::describe(program, requires, history)?;
    observer.step("reflection");
    back::check::interface(&checked, input.options.vulkan, &reflection)?;
    if input.profile().is_read_by_naga {
        back::check::naga::check(&words, &checked.ids, &reflection)?;
    }
    observer.step("check-interface");
    let words =
        if input.options.debug_info { back::debug::annotate(&words, &body, program, &reflection)? } else { words };
    Ok(Shader { words, reflection })
}
