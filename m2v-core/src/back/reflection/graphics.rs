//! The inputs and outputs of a graphics stage, and what it asks of the pipeline.

use spirv::{BuiltIn, Decoration, StorageClass};

use crate::back::Program;
use crate::contract::{AMPLIFICATION_COUNT_ID, LAYER_COUNT_ID, VIEWPORT_COUNT_ID};
use crate::metal::Stage;
use crate::reflect::{Binding, Graphics, Handle, Interpolation, LayerSource, Varying, components_up_to};
use crate::state::{Purpose, StageVariable};

pub fn describe(program: Program, bindings: &[Binding]) -> Graphics {
    let Program { input, resources, declarations, .. } = program;
    let stage = input.entry.stage;
    let reads_constant = |id| declarations.usage.reads_constant_in(id..id + 1);
    let used = resources.variables.iter().filter(|&(id, _)| declarations.usage.variables[id]);
    let variables: Vec<&StageVariable> = used.map(|(_, variable)| variable).collect();
    let mut graphics = Graphics {
        input_components: limited_components(stage, StorageClass::Input, &variables),
        output_components: limited_components(stage, StorageClass::Output, &variables),
        rasterizes: stage == Stage::Fragment,
        amplified: resources.stage.amplification.is_read,
        layer: resources.stage.amplification.layer,
        forbids_depth_writes: resources.stage.forbids_depth_writes,
        runs_per_sample: resources.sample_id.is_some(),
        needs_amplification_count: reads_constant(AMPLIFICATION_COUNT_ID),
        needs_layer_count: reads_constant(LAYER_COUNT_ID)
            && resources.stage.amplification.layer != Some(LayerSource::View),
        needs_viewport_count: reads_constant(VIEWPORT_COUNT_ID),
        needs_ordered_fetch: bindings.iter().any(|binding| matches!(binding.handle, Some(Handle::Attachment(_)))),
        ..Graphics::default()
    };
    for variable in variables {
        match &variable.purpose {
            Purpose::Attribute(attribute) => graphics.attributes.push(attribute.clone()),
            Purpose::Varying(varying) => {
                let interpolation = Interpolation::of(&|decoration| variable.decorations.contains(&decoration));
                let interpolation = input.profile().matches_varyings.then_some(interpolation);
                graphics.varyings.push(Varying { interpolation, ..varying.clone() });
            }
            Purpose::Target(target) => graphics.targets.push(target.clone()),
            Purpose::BuiltIn(BuiltIn::Position) => graphics.rasterizes = !resources.has_unused_position,
            Purpose::BuiltIn(BuiltIn::FragDepth) => graphics.writes_depth = true,
            Purpose::BuiltIn(BuiltIn::FragStencilRefEXT) => graphics.writes_stencil = true,
            Purpose::BuiltIn(_) | Purpose::Relay(_) => {}
        }
    }
    graphics
}

/// How many components a stage's inputs or outputs count against the device's limit
/// (Vulkan, "Location and Component Assignment").
fn limited_components(stage: Stage, class: StorageClass, variables: &[&StageVariable]) -> u32 {
    let is_limited = match stage {
        Stage::Vertex | Stage::Mesh => class == StorageClass::Output,
        Stage::Fragment => class == StorageClass::Input,
        _ => matches!(stage, Stage::TessellationControl | Stage::TessellationEvaluation),
    };
    let mut built_ins = 0;
    let mut locations = Vec::new();
    for variable in variables.iter().filter(|variable| is_limited && variable.class == class) {
        match variable.place() {
            (Decoration::Location, location, _) => locations.push(location),
            _ => built_ins += variable.lanes,
        }
    }
    components_up_to(locations.into_iter()).saturating_add(built_ins)
}
