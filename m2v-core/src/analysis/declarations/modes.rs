//! The execution modes: those that the stage asks for, and those that make the device compute as Metal does.

use spirv::ExecutionMode;

use super::{Usage, reconvergence};
use crate::ir::{Function, Structure};
use crate::state::{Plan, Resources};
use crate::target::{Feature, Target};

/// An execution mode, and its operand if it takes one.
pub type Mode = (ExecutionMode, Option<u32>);

pub(super) fn list(
    f: &Function,
    structure: &Structure,
    target: Target,
    plan: Plan,
    resources: &Resources,
    usage: &Usage,
) -> Vec<Mode> {
    let mut modes: Vec<Mode> = resources.modes.iter().map(|&mode| (mode, None)).collect();
    modes.extend(resources.stage.counts.iter().map(|&(mode, count)| (mode, Some(count))));
    if target.profile.is_read_by_naga {
        // These only let a driver test earlier, and wgpu would want a feature for them.
        modes.retain(|(mode, _)| !matches!(mode, ExecutionMode::DepthGreater | ExecutionMode::DepthLess));
    }
    if !target.profile.has_float_controls {
        return modes;
    }
    if usage.has_precise_halves {
        modes.push((ExecutionMode::SignedZeroInfNanPreserve, Some(16)));
    }
    if usage.has_precise_floats {
        modes.push((ExecutionMode::SignedZeroInfNanPreserve, Some(32)));
    }
    // Metal rounds halves to the nearest, and lets floats round towards zero too. But some devices cannot round
    // the two in different ways (VUID-RuntimeSpirv-roundingModeIndependence-06292).
    if usage.has_halves {
        modes.push((ExecutionMode::RoundingModeRTE, Some(16)));
        modes.push((ExecutionMode::RoundingModeRTE, Some(32)));
    }
    if usage.converts_halves && plan.is_faster_form {
        modes.push((ExecutionMode::DenormPreserve, Some(16)));
    }
    if usage.has_subgroup_operations
        && target.allows(Feature::ShaderMaximalReconvergence)
        && reconvergence::is_needed(f, structure, &resources.memory)
    {
        modes.push((ExecutionMode::MaximallyReconvergesKHR, None));
    }
    modes
}
