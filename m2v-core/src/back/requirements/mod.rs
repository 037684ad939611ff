//! Derives what a module needs from its own instructions, so that no pass can forget to ask for something.
//!
//! The instructions need *capabilities*, which the module declares ahead of its body. Each capability needs a feature
//! or an extension of the device, which reflection lists (Vulkan, "Vulkan Environment for SPIR-V").

mod capabilities;
mod instructions;

use spirv::{Capability, Op};

use self::capabilities::{Grant, SUBGROUP_BASIC, grant, spirv_extension};
use super::binary::ids::Ids;
use super::binary::{Body, HEADER_WORDS, literal_string, spirv_version};
use crate::error::{Error, Result};
use crate::reflect::{Limit, MatrixShape, Property, Requirements};
use crate::target::{Feature, Target, VulkanVersion};

/// What the instructions of a module need.
#[derive(Default)]
struct Needs {
    capabilities: Vec<Capability>,
    /// The features that no capability implies.
    features: Vec<Feature>,
    properties: Vec<Property>,
    limits: Vec<(Limit, i64)>,
    matrix_shapes: Vec<MatrixShape>,
}

/// Gives the whole module, and what it needs of the device. It refuses a feature that the target lacks.
///
/// The body must have passed the check, which made `ids`.
pub fn derive(body: &Body, ids: &Ids, target: Target) -> Result<(Vec<u32>, Requirements)> {
    let needs = instructions::needs(&body.words, ids, target.vulkan)?;
    let requirements = needs.of_device(target)?;
    Ok((needs.declared_before(body, target.vulkan), requirements))
}

impl Needs {
    fn of_device(&self, target: Target) -> Result<Requirements> {
        let mut requirements = Requirements { matrix_shapes: self.matrix_shapes.clone(), ..Requirements::default() };
        for &capability in &self.capabilities {
            match grant(capability) {
                Some(Grant::Free) => {}
                Some(Grant::Feature(feature)) => requirements.require(feature, target)?,
                Some(Grant::Extension(name)) => requirements.require_extension(name),
                Some(Grant::Subgroup(flag)) => requirements.subgroup_operations |= SUBGROUP_BASIC | flag,
                None => return Err(Error::internal(format!("the SPIR-V needs the capability {capability:?}"))),
            }
        }
        for &feature in &self.features {
            requirements.require(feature, target)?;
        }
        for &property in &self.properties {
            requirements.require_property(property, target);
        }
        for &(limit, value) in &self.limits {
            requirements.require_limit(limit, value, None);
        }
        Ok(requirements)
    }

    /// The header, the capabilities, the extensions and then the body.
    fn declared_before(&self, body: &Body, vulkan: VulkanVersion) -> Vec<u32> {
        let mut words = Vec::with_capacity(body.words.len() + HEADER_WORDS + 64);
        words.extend([spirv::MAGIC_NUMBER, spirv_version(vulkan), 0, body.id_bound, 0]);
        for &capability in &self.capabilities {
            words.extend([2 << 16 | Op::Capability as u32, capability as u32]);
        }
        for name in self.spirv_extensions(vulkan).into_iter().map(literal_string) {
            words.push((name.len() as u32 + 1) << 16 | Op::Extension as u32);
            words.extend(name);
        }
        words.extend_from_slice(&body.words);
        words
    }

    fn spirv_extensions(&self, vulkan: VulkanVersion) -> Vec<&'static str> {
        let mut names = Vec::new();
        for name in self.capabilities.iter().filter_map(|&capability| spirv_extension(capability, vulkan)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        // This extension brings an execution mode, and has no capability.
        if self.features.contains(&Feature::ShaderMaximalReconvergence) {
            names.push("SPV_KHR_maximal_reconvergence");
        }
        names
    }
}
