//! Looks for inputs on which a kernel has one meaning, runs much of its code and writes varied,
//! tightly bounded values. It climbs by turning a few knobs at a time, and counts work in
//! interpreter steps, so a seed gives the same inputs on every machine.

use std::collections::{BTreeMap, HashSet};

use m2v_core::ir::{Interface, Role};
use m2v_core::reflect::Constant;
use m2v_core::{ConstantKey, ConstantValue};

use super::dice::Dice;
use super::inputs::Inputs;
use super::{Cause, Evidence};
use crate::interpreter::{Fault, Limits, Outcome, Program};

/// lavapipe leaves a shader's loops after 65,535 iterations in all, so runs stay below that.
const LIMITS: Limits = Limits { steps: 5_000_000, turns: 12_000, turns_for_calls: 48_000 };

/// When to give up: a number of runs, or of steps.
struct Patience(u32, u64);

const WITHOUT_A_RUN: Patience = Patience(600, 60_000_000);
const WITH_A_WEAK_RUN: Patience = Patience(200, 15_000_000);
const WITH_A_GOOD_RUN: Patience = Patience(30, 4_000_000);

/// The number of different values from which a result counts as varied.
const VARIED: usize = 24;
/// The number of checked bytes beyond which more add little.
const PLENTY: usize = 256;

pub struct Search<'a> {
    pub interface: &'a Interface,
    pub constants: &'a [Constant],
    /// The function constants that the caller chose.
    pub given: &'a [(ConstantKey, ConstantValue)],
    /// Whether the grid must be whole threadgroups of whole SIMD groups.
    pub regular: bool,
}

pub struct Found {
    pub outcome: Outcome,
    pub evidence: Evidence,
    pub constants: BTreeMap<u32, ConstantValue>,
}

struct Attempt<'a> {
    inputs: Inputs<'a>,
    result: Result<Found, Cause>,
    /// Below 1 for a run that is not usable, and up to 2 for one that is.
    score: f64,
    /// From 0 to 1: how tight and varied the results are.
    quality: f64,
    steps: u64,
}

impl<'a> Search<'a> {
    /// The best usable run, or else what spoilt the run that got furthest.
    pub fn run(&self, program: &Program, mut dice: Dice) -> Result<Found, Cause> {
        let mut best = self.attempt(program, Inputs::new(self.interface, dice.with(1)));
        let mut steps = best.steps;
        let mut runs = 1;
        // A fresh start gets a few turns of its own before it must beat the best.
        let mut challenger: Option<Attempt> = None;
        loop {
            let Patience(most_runs, most_steps) = match best.result {
                Err(Cause::Fault(Fault::Unsupported(_))) => WITH_A_GOOD_RUN,
                Err(_) => WITHOUT_A_RUN,
                Ok(_) if best.quality < 0.27 => WITH_A_WEAK_RUN,
                Ok(_) => WITH_A_GOOD_RUN,
            };
            if runs >= most_runs || steps >= most_steps || best.score > 1.99 {
                return best.result;
            }
            let challenge = runs % 2 == 1;
            let parent =
                if challenge { challenger.as_ref().filter(|_| runs > 12 && runs % 16 != 1) } else { Some(&best) };
            let inputs = parent.map_or_else(
                || Inputs::new(self.interface, dice.with(runs.into())),
                |parent| varied(parent, dice.with(runs.into())),
            );
            let to_beat = parent.map_or(0.0, |parent| parent.score);
            let next = self.attempt(program, inputs);
            (steps, runs, dice) = (steps + next.steps, runs + 1, dice.with(2));
            if next.score >= best.score {
                best = next;
            } else if challenge && next.score >= to_beat {
                challenger = Some(next);
            }
        }
    }

    /// The most dimensions that any of the kernel's positions has.
    fn axes(&self) -> u32 {
        let positions = self.interface.inputs.iter().filter(|argument| matches!(argument.role, Role::Position(_)));
        let axes = positions.filter_map(|argument| Some(argument.ty.numeric()?.lanes));
        axes.max().unwrap_or(1).clamp(1, 3)
    }

    fn attempt(&self, program: &Program, mut inputs: Inputs<'a>) -> Attempt<'a> {
        let mut launch = inputs.launch(self.axes(), self.regular);
        for info in self.constants {
            let keys = [ConstantKey::Index(info.index), ConstantKey::Name(info.name.clone())];
            let given = self.given.iter().rfind(|(key, _)| keys.contains(key));
            launch
                .arguments
                .constants
                .insert(info.index, given.map_or_else(|| inputs.constant(info), |(_, value)| value.clone()));
        }
        let (outcome, progress) = program.explore(&launch, LIMITS, &mut inputs);
        let mut bytes = 0;
        let mut loose = 0;
        let mut values = HashSet::new();
        for element in outcome.iter().flat_map(|outcome| outcome.buffers.values()).flat_map(|buffer| buffer.written()) {
            let size = element.scalar.bits() as usize / 8;
            if !element.is_tight() {
                loose += size;
                continue;
            }
            bytes += size;
            if values.len() < VARIED {
                values.insert(element.cell.bits);
            }
        }
        let result = match outcome {
            Err(fault) => Err(Cause::Fault(fault)),
            Ok(outcome) if outcome.depends_on_order => Err(Cause::OrderOfAtomics),
            Ok(_) if bytes == 0 => Err(if loose == 0 { Cause::NothingWritten } else { Cause::NothingTight }),
            Ok(outcome) => {
                let evidence = Evidence { bytes, coverage: progress.coverage };
                Ok(Found { outcome, evidence, constants: launch.arguments.constants })
            }
        };
        let tight = bytes as f64 / (bytes + loose).max(1) as f64;
        let share = |count: usize, enough: usize| (count.min(enough) as f64).ln_1p() / (enough as f64).ln_1p();
        let quality = (0.5 + tight / 2.0) * share(values.len(), VARIED) * (0.4 + 0.6 * share(bytes, PLENTY));
        let score = if result.is_ok() { 1.0 + progress.coverage * quality } else { progress.coverage * 0.99 };
        // Setting up a run and judging it take time too.
        Attempt { inputs, result, score, quality, steps: progress.steps + 2000 + (bytes + loose) as u64 }
    }
}

/// An attempt's inputs with a few of the knobs that it looked at turned.
fn varied<'a>(parent: &Attempt<'a>, mut dice: Dice) -> Inputs<'a> {
    let mut inputs = parent.inputs.clone();
    let knobs = &parent.inputs.consulted;
    for _ in 0..1 + dice.below(1 + knobs.len() as u64 / 4) {
        let knob = dice.pick(knobs);
        inputs.turn(knob, dice.with(1));
    }
    inputs
}
