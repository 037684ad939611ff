//! What a module needs of the device.

mod limits;

pub use limits::{Limit, LimitNeed};

use crate::error::{Error, Result};
use crate::macros::{named_enum, record};
use crate::target::{Feature, Target, VulkanVersion};

named_enum! {
    /// A member of one of Vulkan's property structs that must be true, unless it says otherwise.
    Property {
        ShaderSignedZeroInfNanPreserveFloat16 = "shaderSignedZeroInfNanPreserveFloat16",
        ShaderSignedZeroInfNanPreserveFloat32 = "shaderSignedZeroInfNanPreserveFloat32",
        ShaderRoundingModeRteFloat16 = "shaderRoundingModeRTEFloat16",
        ShaderRoundingModeRteFloat32 = "shaderRoundingModeRTEFloat32",
        ShaderDenormPreserveFloat16 = "shaderDenormPreserveFloat16",
        /// It must not be `VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE`.
        DenormBehaviorIndependence = "denormBehaviorIndependence",
        SubgroupQuadOperationsInAllStages = "subgroupQuadOperationsInAllStages",
    }
}

record! {
    /// What the device must offer, and how the pipeline must be created.
    #[derive(Default)]
    Requirements {
        /// Features to enable.
        pub features: Vec<Feature>,
        /// Device extensions to enable, on the target's Vulkan version.
        pub extensions: Vec<String>,
        /// Properties that the device must have.
        pub properties: Vec<Property>,
        /// The `VkSubgroupFeatureFlags` that the device must support.
        pub subgroup_operations: u32,
        /// The subgroup size to require of the pipeline stage.
        pub subgroup_size: Option<u32>,
        /// The `VkPipelineShaderStageCreateFlags` to set.
        pub stage_flags: u32,
        /// The `VkShaderStageFlags` that `subgroupSupportedStages` must include. It always includes compute.
        #[json(optional)]
        pub subgroup_stages: u32,
        /// The `VkShaderStageFlags` that `requiredSubgroupSizeStages` must include.
        #[json(optional)]
        pub subgroup_size_stages: u32,
        /// The limits that must reach further than Vulkan promises. Those on the size of a threadgroup, on its
        /// memory and on the components between stages follow from the rest of reflection.
        #[json(optional)]
        pub limits: Vec<LimitNeed>,
        /// The products that `vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR` must list.
        #[json(optional)]
        pub matrix_shapes: Vec<MatrixShape>,
    }
}

named_enum! {
    /// The type of a cooperative matrix's components.
    MatrixComponent {
        Float16 = "float16",
        BFloat16 = "bfloat16",
        Float32 = "float32",
    }
}

impl MatrixComponent {
    /// Its `VkComponentTypeKHR`.
    pub fn to_vulkan(self) -> i32 {
        match self {
            Self::Float16 => 0,
            Self::Float32 => 1,
            Self::BFloat16 => 1_000_141_000,
        }
    }
}

record! {
    /// A product of cooperative matrices at subgroup scope, without saturation.
    #[derive(Copy, Eq)]
    MatrixShape {
        /// `MSize`.
        pub m: u32,
        /// `NSize`.
        pub n: u32,
        /// `KSize`.
        pub k: u32,
        /// `AType` and `BType`.
        pub factors: MatrixComponent,
        /// `CType` and `ResultType`.
        pub sums: MatrixComponent,
    }
}

impl Requirements {
    /// Adds a feature and the extension that brings it, unless the target lacks the feature.
    pub(crate) fn require(&mut self, feature: Feature, target: Target) -> Result<()> {
        if !target.allows(feature) {
            return Err(Error::unsupported(format!("doing without the feature `{}`", feature.name())));
        }
        if let Some((extension, core)) = feature.extension()
            && core.is_none_or(|core| target.vulkan < core)
        {
            self.require_extension(extension);
        }
        if feature == Feature::RayQuery {
            self.require_for_ray_queries(target)?;
        }
        if target.vulkan > VulkanVersion::V1_1 || !feature.is_new_in_1_2() {
            insert_sorted(&mut self.features, feature);
        }
        Ok(())
    }

    /// What `VK_KHR_ray_query` depends on, and what a host needs to build the structures.
    fn require_for_ray_queries(&mut self, target: Target) -> Result<()> {
        self.require_extension("VK_KHR_deferred_host_operations");
        if target.vulkan == VulkanVersion::V1_1 {
            let promoted = ["VK_EXT_descriptor_indexing", "VK_KHR_shader_float_controls", "VK_KHR_spirv_1_4"];
            for extension in promoted {
                self.require_extension(extension);
            }
        }
        self.require(Feature::AccelerationStructure, target)?;
        self.require(Feature::BufferDeviceAddress, target)
    }

    pub(crate) fn require_extension(&mut self, extension: &str) {
        insert_sorted(&mut self.extensions, extension.to_owned());
    }

    pub(crate) fn require_property(&mut self, property: Property, target: Target) {
        if target.vulkan == VulkanVersion::V1_1 && property != Property::SubgroupQuadOperationsInAllStages {
            self.require_extension("VK_KHR_shader_float_controls");
        }
        insert_sorted(&mut self.properties, property);
    }
}

fn insert_sorted<T: Ord>(list: &mut Vec<T>, item: T) {
    if let Err(position) = list.binary_search(&item) {
        list.insert(position, item);
    }
}
