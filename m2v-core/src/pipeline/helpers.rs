//! Takes a function's helpers through the passes. They have no interface, no barrier and no memory but their own.
//!
//! What the passes make of a helper counts against the budget of the entry point.

use super::runner::Runner;
use super::{Expanded, Kind, Legalized, Pass, Watchers, free_arrays, make_scalar, structure};
use crate::error::Result;
use crate::expand::maths;
use crate::ir::{Function, Helper, HelperId, Helpers, Phase, StructuredHelper, Table};
use crate::legalize::{numbers, pointers};
use crate::simplify::inline::Inlining;
use crate::simplify::{dead_code, fold};
use crate::state::{Input, Plan, Resources, Schedule, Stop, Traits};

fn charge(entry: &mut Function, spent: usize) -> Result<()> {
    entry.charge(spent);
    entry.check_budget()
}

pub fn simplify(
    entry: &mut Function,
    mut inlining: Inlining,
    input: Input,
    watchers: &mut Watchers,
) -> Result<Helpers> {
    let mut helpers = Helpers::default();
    while helpers.len() < inlining.helper_count() {
        let id = HelperId(helpers.len() as u32);
        let mut runner =
            Runner::new(Function::default(), Phase::Read, Resources::new(input.entry.stage), input, watchers);
        let (parameters, results) = runner.try_run(Pass::Inline, |f| inlining.fill(f, id))?;
        make_scalar(&mut runner, input)?;
        charge(entry, runner.f.spent())?;
        helpers.push(Helper { f: runner.f, parameters, results });
    }
    Ok(helpers)
}

pub fn expand(entry: &mut Function, helpers: &mut Helpers, input: Input, watchers: &mut Watchers) -> Result<()> {
    for helper in helpers.values_mut() {
        let before = helper.f.spent();
        let f = std::mem::take(&mut helper.f);
        let mut runner = Runner::new(f, Phase::Scalar, Resources::new(input.entry.stage), input, watchers);
        runner.try_run(Pass::Maths, |f| maths::expand(f, input))?;
        helper.f = runner.f;
        charge(entry, helper.f.spent() - before)?;
    }
    Ok(())
}

/// Adds the helpers that the entry point still calls, directly or not.
pub fn legalize(
    mut entry: Legalized,
    expanded: &Expanded,
    plan: Plan,
    watchers: &mut Watchers,
) -> Result<Legalized, Stop> {
    let plan = Plan { schedule: Schedule::AsWritten, has_stretch_of_rounds: false, ..plan };
    let mut is_started = Table::filled(expanded.helpers.len(), false);
    // Each helper that waits for its callees, with those that are still to be looked at. The entry point is first.
    let mut callers = vec![(None, entry.f.called_helpers())];
    while let Some((caller, callees)) = callers.last_mut() {
        let Some(id) = callees.pop() else {
            entry.helpers.extend(caller.take());
            callers.pop();
            continue;
        };
        if std::mem::replace(&mut is_started[id], true) {
            continue;
        }
        let Helper { ref f, parameters, results } = expanded.helpers[id];
        let runner = Runner::new(f.compacted(), Phase::Expanded, entry.resources, expanded.input, watchers);
        let legalized = legalize_one(runner, expanded, plan)?;
        entry.resources = legalized.resources;
        charge(&mut entry.f, legalized.f.spent().saturating_sub(f.spent()))?;
        let callees = legalized.f.called_helpers();
        let helper = Helper { f: legalized.f, parameters, results };
        callers.push((Some(StructuredHelper { id, helper, structure: legalized.structure }), callees));
    }
    Ok(entry)
}

fn legalize_one(
    mut runner: Runner,
    &Expanded { input, ref probes, .. }: &Expanded,
    plan: Plan,
) -> Result<Legalized, Stop> {
    if input.module.is_unoptimized {
        free_arrays(&mut runner, input)?;
    }
    runner.try_run_with(Pass::Pointers, |f, resources| pointers::lower(f, input, probes, plan, resources))?;
    runner.run(Pass::DeadCode, dead_code::remove)?;
    runner.try_run_with(Pass::Numbers, |f, resources| {
        numbers::legalize(f, input.options.target(), plan, &resources.memory)
    })?;
    runner.run(Pass::Fold, |f| fold::fold(f, input.module))?;
    structure(runner, Kind::Helper, input, Traits::default(), plan)
}
