//! Reads what the static initialisers computed for the interface, and removes the probes.
//!
//! Function constants can decide whether an argument exists, and which slot it has. AIR then names a global in the
//! argument's metadata, and a static initialiser computes the answer into that global. A *probe* is a placeholder that
//! the `inline` pass puts after the initialisers, with the global's value as its operand. Folding turns that operand
//! into a constant if the function constants behind it are given.
//!
//! **Needs** a promoted and folded function.
//!
//! **Leaves** no probe. For each global it returns the value, or else the specialization constants that decide it. A
//! later pass that needs the value can then ask for those constants by name.
//!
//! ```text
//! probe @gate, 1:i8        =>    @gate is 1
//! probe @slot, %index      =>    @slot depends on the function constant `index`
//! ```

use crate::analysis::{deciding_constants, gates};
use crate::ir::{Cfg, Function, Op, Placeholder, Rewrite};
use crate::state::{Computed, Input, Probes};

/// The search for the constants behind a value visits all blocks, and clears a table of all values. Clearing this many
/// counts as one step of the budget.
const VALUES_PER_STEP: usize = 64;

pub fn record<'a>(f: &mut Function, input: Input<'a>) -> Probes<'a> {
    let mut results = Vec::new();
    if input.computed_globals().is_empty() {
        return Probes::new(input.module, results);
    }
    let mut probes = Vec::new();
    f.rewrite(|b, value| match b.f.op(value) {
        Op::Placeholder(Placeholder::Probe(global)) => {
            probes.push((global, b.f.arg(value, 0)));
            Rewrite::Remove
        }
        _ => Rewrite::Keep,
    });
    for (global, value) in probes {
        let computed = match f.bits_of(value) {
            Some(bits) => Computed::Known(bits as u32),
            None if f.is_over_budget() => break,
            None => {
                f.charge_steps(f.blocks.len() + f.values.len() / VALUES_PER_STEP);
                let cfg = Cfg::new(f);
                let names =
                    deciding_constants::names(input.module, deciding_constants::indices_behind(f, &cfg, [value]));
                Computed::Specialized(names, gates::open_cases(f, input.module, &cfg, value))
            }
        };
        results.push((global, computed));
    }
    Probes::new(input.module, results)
}
