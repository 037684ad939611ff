//! Replaces a function's arguments and result, other than buffers and thread positions, by what Vulkan has for them.
//!
//! A Metal function takes all its inputs as parameters and returns its outputs. A SPIR-V entry point has neither: it
//! loads from input variables, stores to output variables, and names its textures by binding.
//!
//! - A *stage variable* is one such input or output variable. It always has 32-bit components, so narrower values are
//!   converted on the way in and out.
//! - A *handle* is the value of a texture, a sampler or an acceleration structure.
//! - A *gate* is the condition on function constants under which an argument exists. An input whose gate is closed has
//!   no defined value, and such an output is not stored.
//!
//! **Needs** one function without calls, and the [`Probes`] of its gates and slots. Dead code must be gone, since an
//! argument is declared, or refused, only if some instruction still stands for it.
//!
//! **Leaves** a function that returns nothing, and has its stage variables, handles and execution modes in
//! [`Resources`]. The operations on meshes, patches and imageblocks are lowered too, by [`stages`]. Buffers and thread
//! positions stay arguments, since their lowering depends on the plan.
//!
//! ```text
//! %uv: f16 = argument.0              %wide: f32 = input.0
//! return %uv                   =>    %uv: f16 = narrow %wide
//!                                    output.1 (widen %uv)
//!                                    return
//! ```
//!
//! Vulkan's rules are in its chapter "Shader Interfaces", under "Shader Input and Output Interfaces" and
//! "Built-In Variables".

pub(super) mod handles;
pub(super) mod inputs;
pub(super) mod outputs;
mod samples;
pub(super) mod variables;

use spirv::{ExecutionMode, StorageClass};

use self::variables::scalar_of;
use super::stages;
use crate::error::{Error, Result};
use crate::ir::{Argument, DeclaredVarying, Function, FunctionAttribute, MeshRate, Role, Type};
use crate::metal::Stage;
use crate::reflect::{Interpolation, Varying};
use crate::state::{Input, NumericKind, Probes, Purpose, Resources, StageVariable};
use crate::target::VulkanVersion;
use crate::varyings::{Locations, Place, Signature, is_named};

/// Says whether the function changed.
pub fn lower<'a>(
    f: &mut Function,
    input: Input<'a>,
    probes: &'a Probes<'a>,
    resources: &mut Resources,
) -> Result<bool> {
    if matches!(input.entry.stage, Stage::Mesh | Stage::Object) && input.options.vulkan == VulkanVersion::V1_1 {
        return Err(Error::unsupported("a mesh or object function on Vulkan 1.1"));
    }
    add_execution_modes(input, &mut resources.modes)?;
    let mut lowering = InterfaceLowering { input, probes, resources, locations: locations(input) };
    let values_before = f.values.len();
    stages::begin(f, &mut lowering)?;
    inputs::lower(f, &mut lowering)?;
    stages::lower(f, &mut lowering)?;
    outputs::lower(f, &mut lowering)?;
    stages::amplification::settle_layer(f, input, resources)?;
    Ok(f.values.len() > values_before)
}

/// Adds the modes that follow from the stage and the function's attributes.
fn add_execution_modes(input: Input, modes: &mut Vec<ExecutionMode>) -> Result<()> {
    let stage = input.entry.stage;
    if stage == Stage::Fragment {
        modes.push(ExecutionMode::OriginUpperLeft);
    }
    for attribute in &input.interface.attributes {
        match (attribute, stage) {
            (FunctionAttribute::EarlyFragmentTests, Stage::Fragment) => modes.push(ExecutionMode::EarlyFragmentTests),
            // `stages::begin` reads this one.
            (FunctionAttribute::Patch(_), Stage::TessellationEvaluation) => {}
            // It only helps Apple's driver to allocate.
            (FunctionAttribute::MaxMeshThreadgroups, Stage::Object) => {}
            _ => return Err(Error::unsupported(format!("the function attribute `{}`", attribute.name()))),
        }
    }
    Ok(())
}

/// The places of the varyings: those of the options, or else those of the function on its own.
fn locations(input: Input) -> Locations {
    input.options.locations.clone().unwrap_or_else(|| {
        let mut signature = Signature::of_interface(&input.entry.name, input.entry.stage, input.interface);
        signature.mark_per_primitive(&input.options.per_primitive);
        if input.profile().matches_varyings {
            signature.forbid_packing();
        }
        Locations::link(&[&signature], &[])
    })
}

/// What the parts of this pass share.
pub(super) struct InterfaceLowering<'r, 'a> {
    pub input: Input<'a>,
    pub probes: &'a Probes<'a>,
    pub resources: &'r mut Resources,
    locations: Locations,
}

impl InterfaceLowering<'_, '_> {
    /// Describes the variable for a varying of the type `ty`, at the place of its key.
    pub fn varying(
        &self,
        argument: &Argument,
        declared: &DeclaredVarying,
        class: StorageClass,
        ty: Type,
    ) -> Result<StageVariable> {
        let options = self.input.options;
        let key = declared.key.clone();
        let unplaced = || Error::bad_option(format!("{} has no location", argument.describe()));
        let Place { location, component, .. } = self.locations.place(&key).ok_or_else(unplaced)?;
        let name = argument.name.clone();
        let scalar = scalar_of(argument, ty)?;
        let per_primitive = match argument.role {
            Role::MeshData { rate, .. } => rate == MeshRate::PerPrimitive,
            // Metal does not mark a fragment function's input, so the options must.
            _ => {
                let means_it = |listed: &String| *listed == name || is_named(&key, listed);
                class == StorageClass::Input && options.per_primitive.iter().any(means_it)
            }
        };
        if per_primitive && options.vulkan == VulkanVersion::V1_1 {
            return Err(argument.unsupported("on Vulkan 1.1, once for each primitive,"));
        }
        let kind = NumericKind::of(scalar);
        let mut decorations = Vec::new();
        if class == StorageClass::Output && self.input.profile().matches_varyings {
            let given = options.interpolation.iter().rfind(|(listed, _)| *listed == name || is_named(&key, listed));
            let given = given.map_or(Interpolation::CenterPerspective, |&(_, interpolation)| interpolation);
            decorations
                .extend_from_slice(if kind == NumericKind::Float { given } else { Interpolation::Flat }.decorations());
        }
        let components = ty.lanes();
        let varying =
            Varying { name, key, location, component, scalar, components, per_primitive, interpolation: None };
        Ok(StageVariable { decorations, ..StageVariable::new(class, Purpose::Varying(varying), kind, components) })
    }
}
