//! Chooses a function's forms, and tries plans for each until one gives a module.
//!
//! A *form* is a way to provide SIMD groups, and each form that is wanted gets a module of its own. A *plan* is a form
//! together with what is given up for the function to fit Vulkan. The first plan gives up nothing. A pass that cannot
//! follow a plan *declines* it with a reason, and the next plan also gives up the *tier* that answers that reason. A
//! tier is never taken back, so there are at most four attempts.
//!
//! A module that fails the translator's own check declines its plan too. The fault is kept as a *rejection*, so that it
//! is reported even if a later plan succeeds.

use crate::back::Shader;
use crate::error::{Error, ErrorKind, Result};
use crate::expand::stages::{feed_patches, is_post_tessellation};
use crate::expand::units;
use crate::ir::{Entry, Helpers, Module};
use crate::legalize::control::structurize::DEEPEST_NESTING;
use crate::metal::Stage;
use crate::options::{ConstantKey, Options};
use crate::pipeline::{self, Expanded, Watchers};
use crate::reflect::{self, DeclineReason, Declined};
use crate::state::stages::Patch;
use crate::state::{Form, Input, Lockstep, Plan, Probes, Products, Relaxations, Resources, Skipping, Stop, Traits};
use crate::target::{Simd, Tier, VulkanVersion};
use crate::translation::Translation;

pub(crate) fn translate(
    module: &Module,
    entry: &Entry,
    options: &Options,
    watchers: &mut Watchers,
) -> Result<Translation> {
    watchers.observer.step("read");
    let as_stage = |stage| Entry { stage, ..entry.clone() };
    let evaluation = is_post_tessellation(entry).then(|| as_stage(Stage::TessellationEvaluation));
    let input = Input::new(module, evaluation.as_ref().unwrap_or(entry), options)?;
    let simplified = pipeline::simplify(input, watchers)?;
    let expanded = pipeline::expand(simplified, input, watchers)?;

    let (form, faster_form) = forms(&expanded);
    let faster_form = faster_form.filter(|_| input.profile().has_native_form);
    let mut cascade = Cascade { watchers, rejections: Vec::new() };
    let mut matrix = if options.matrix_units { cascade.run_with_units(&expanded)? } else { None };
    let shader = match matrix.take_if(|_| options.simd == Simd::Native) {
        Some(matrix) => matrix,
        None => cascade.run(&expanded, form)?,
    };
    let native = faster_form.map(|form| cascade.run(&expanded, form)).transpose()?;
    let mut before = Vec::new();
    if let Some(patch) = &expanded.resources.stage.patch {
        for entry in [Stage::Vertex, Stage::TessellationControl].map(as_stage) {
            let generated = stage_before(patch, Input::new(module, &entry, options)?);
            before.push(cascade.run(&generated, Form::Plain)?);
        }
    }

    let keys = options.constants.iter().map(|(key, _)| key);
    let is_given = |key: &&ConstantKey| module.constants.iter().any(|constant| key.names(&constant.info));
    let given_constants = keys.filter(is_given).cloned().collect();
    let native = native.filter(|native| native.reflection.simd != Some(Simd::Emulated));
    Ok(Translation { shader, native, matrix, before, given_constants, rejections: cascade.rejections })
}

/// The vertex or control stage that goes before a post-tessellation vertex function.
fn stage_before<'a>(patch: &Patch, input: Input<'a>) -> Expanded<'a> {
    let mut resources = Resources::new(input.entry.stage);
    let f = feed_patches(input.entry.stage, &mut resources, patch);
    Expanded {
        input,
        f,
        helpers: Helpers::default(),
        probes: Probes::new(input.module, Vec::new()),
        traits: Traits::default(),
        resources,
    }
}

/// The form that was asked for, and with `Simd::Both` the faster one.
fn forms(Expanded { input, traits, .. }: &Expanded) -> (Form, Option<Form>) {
    if !input.entry.stage.has_threadgroups() {
        // Quads lie the same way in subgroups of any size.
        return (if traits.spans_simd_group { Form::Native } else { Form::Plain }, None);
    }
    if traits.skipping == Skipping::SeveralWays {
        return (Form::Emulated, None);
    }
    // Where lanes only overwrite each other's data, a few more of the barriers that a kernel has anyway will do.
    let barriers_suffice = traits.lockstep == Lockstep::Overwrites
        && traits.barriers
        && traits.skipping == Skipping::Never
        && !(traits.simd_barriers || traits.exchanges || traits.polls);
    match input.options.simd {
        Simd::Both if traits.has_lanes() && !barriers_suffice => (Form::Emulated, Some(Form::Native)),
        Simd::Native if traits.has_lanes() => (Form::Native, None),
        Simd::Emulated if traits.has_lanes() || traits.barriers => (Form::Emulated, None),
        _ => (Form::Plain, None),
    }
}

struct Cascade<'a, 'w> {
    watchers: &'a mut Watchers<'w>,
    rejections: Vec<Error>,
}

impl Cascade<'_, '_> {
    /// The form with matrix units, if the function has a use for them. `plain` is the function without.
    fn run_with_units(&mut self, plain: &Expanded) -> Result<Option<Shader>> {
        let input = Input { products: Products::OnUnits, ..plain.input };
        if input.options.vulkan == VulkanVersion::V1_1 {
            return Err(Error::bad_option("matrix units need Vulkan 1.2 or later"));
        }
        let can_be_native = input.options.simd != Simd::Emulated && input.options.tier != Some(Tier::Dispatch);
        if !can_be_native || !units::may_serve(&plain.f, input, &plain.resources) {
            return Ok(None);
        }
        let printed_earlier = self.watchers.printed.as_mut().map(|(_, text)| text.take());
        let simplified = pipeline::simplify(input, self.watchers)?;
        let expanded = pipeline::expand(simplified, input, self.watchers)?;
        if expanded.traits.uses_units && expanded.traits.skipping != Skipping::SeveralWays {
            // The last tier gives the emulated form, in which lanes cannot use the units together.
            let shader = self.run(&expanded, Form::Native)?;
            return Ok((shader.reflection.simd == Some(Simd::Native)).then_some(shader));
        }
        if let (Some((_, text)), Some(earlier)) = (&mut self.watchers.printed, printed_earlier) {
            *text = earlier;
        }
        Ok(None)
    }

    fn run(&mut self, expanded: &Expanded, form: Form) -> Result<Shader> {
        let Input { entry, options, .. } = expanded.input;
        let mut history = reflect::Plan { tier: options.tier.unwrap_or(Tier::Typed), declined: Vec::new() };
        let mut relaxed = Relaxations::default();
        relaxed.relax(history.tier);
        let earlier_rejections = self.rejections.len();
        let printed_earlier = self.watchers.printed.clone();
        loop {
            let plan = Plan::new(entry.stage, expanded.traits, form, relaxed);
            let reason = match self.attempt(expanded, plan, &history) {
                Ok(shader) => return Ok(shader),
                Err(Stop::Declined(reason)) => reason,
                Err(Stop::Failed(error)) if error.kind() == ErrorKind::Internal => {
                    self.rejections.push(error.in_function(&entry.name));
                    DeclineReason::Rejected
                }
                Err(Stop::Failed(error)) => return Err(error),
            };
            let remedies: &[Tier] = match reason {
                DeclineReason::NarrowStorage | DeclineReason::MixedAtomics => &[Tier::Raw],
                DeclineReason::UntracedPointer => &[Tier::Address],
                DeclineReason::DeepNesting => &[Tier::Dispatch],
                DeclineReason::Rejected => &[Tier::Raw, Tier::Dispatch],
            };
            let Some(&tier) = remedies.iter().find(|&&tier| relaxed.relax(tier)) else {
                let rejection = self.rejections.get(earlier_rejections).cloned();
                return Err(rejection.unwrap_or_else(|| Error::limit("nested loops", DEEPEST_NESTING.into())));
            };
            history.declined.push(Declined { tier: std::mem::replace(&mut history.tier, tier), reason });
            // What is printed belongs to the plan that is adopted.
            self.watchers.printed.clone_from(&printed_earlier);
        }
    }

    fn attempt(&mut self, expanded: &Expanded, plan: Plan, history: &reflect::Plan) -> Result<Shader, Stop> {
        let legalized = pipeline::legalize(expanded, plan, self.watchers)?;
        let observer = &mut *self.watchers.observer;
        let shader = pipeline::write(expanded, plan, &legalized, history.clone(), observer)?;
        match observer.gate(&shader.words) {
            Some(complaint) => Err(Error::internal(complaint).into()),
            None => Ok(shader),
        }
    }
}
