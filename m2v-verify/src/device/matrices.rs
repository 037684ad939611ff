//! What a device offers of cooperative matrices.

use std::ffi::c_void;

use ash::vk;
use m2v_core::reflect::MatrixShape;

use super::error::Unmet;
use super::instance::Instance;

/// The device must have `VK_KHR_cooperative_matrix` if there are any shapes.
pub(super) fn check(instance: &Instance, shapes: &[MatrixShape]) -> Result<(), Unmet> {
    if shapes.is_empty() {
        return Ok(());
    }
    let commands = ash::khr::cooperative_matrix::Instance::new(&instance.entry, &instance.raw);
    // SAFETY: a query of an extension that the device has.
    let offered = unsafe { commands.get_physical_device_cooperative_matrix_properties(instance.physical) };
    let is_offered = |shape: &&MatrixShape| {
        let [factors, sums] = [shape.factors, shape.sums].map(|ty| vk::ComponentTypeKHR::from_raw(ty.to_vulkan()));
        offered.iter().flatten().any(|product| {
            [product.m_size, product.n_size, product.k_size] == [shape.m, shape.n, shape.k]
                && [product.a_type, product.b_type, product.c_type, product.result_type]
                    == [factors, factors, sums, sums]
                && product.scope == vk::ScopeKHR::SUBGROUP
                && product.saturating_accumulation == vk::FALSE
        })
    };
    shapes.iter().find(|shape| !is_offered(shape)).map_or(Ok(()), |&shape| Err(Unmet::MatrixShape(shape)))
}

/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`, which is newer than `ash`.
#[repr(C)]
pub(super) struct BFloat16Features {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    pub shader_bfloat16_type: vk::Bool32,
    shader_bfloat16_dot_product: vk::Bool32,
    pub shader_bfloat16_cooperative_matrix: vk::Bool32,
}

impl Default for BFloat16Features {
    fn default() -> Self {
        Self {
            s_type: vk::StructureType::from_raw(1_000_141_000),
            p_next: std::ptr::null_mut(),
            shader_bfloat16_type: vk::FALSE,
            shader_bfloat16_dot_product: vk::FALSE,
            shader_bfloat16_cooperative_matrix: vk::FALSE,
        }
    }
}

// SAFETY: the struct has the layout of the specification's, which extends both of these.
unsafe impl vk::ExtendsDeviceCreateInfo for BFloat16Features {}
// SAFETY: as above.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for BFloat16Features {}
