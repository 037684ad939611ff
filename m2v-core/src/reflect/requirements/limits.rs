//! The device's limits that a module needs beyond what Vulkan promises of every device.

use super::Requirements;
use crate::macros::{named_enum, record};
use crate::metal::Stage;
use crate::reflect::{DescriptorType, Reflection};

named_enum! {
    /// A numeric member of one of Vulkan's property structs.
    Limit {
        MaxPushConstantsSize = "maxPushConstantsSize",
        MaxPerStageDescriptorSamplers = "maxPerStageDescriptorSamplers",
        MaxPerStageDescriptorStorageBuffers = "maxPerStageDescriptorStorageBuffers",
        MaxPerStageDescriptorSampledImages = "maxPerStageDescriptorSampledImages",
        MaxPerStageDescriptorStorageImages = "maxPerStageDescriptorStorageImages",
        MaxPerStageDescriptorInputAttachments = "maxPerStageDescriptorInputAttachments",
        MaxPerStageDescriptorAccelerationStructures = "maxPerStageDescriptorAccelerationStructures",
        MaxPerStageResources = "maxPerStageResources",
        MaxVertexInputAttributes = "maxVertexInputAttributes",
        MaxFragmentOutputAttachments = "maxFragmentOutputAttachments",
        MaxFragmentCombinedOutputResources = "maxFragmentCombinedOutputResources",
        MinTexelOffset = "minTexelOffset",
        MaxTexelOffset = "maxTexelOffset",
        MinTexelGatherOffset = "minTexelGatherOffset",
        MaxTexelGatherOffset = "maxTexelGatherOffset",
        MaxMeshOutputVertices = "maxMeshOutputVertices",
        MaxMeshOutputPrimitives = "maxMeshOutputPrimitives",
        MaxTaskPayloadSize = "maxTaskPayloadSize",
        MaxComputeWorkgroupSubgroups = "maxComputeWorkgroupSubgroups",
    }
}

impl Limit {
    /// What every device that can run the stage offers, from the table "Required Limits" of the specification.
    fn promised(self) -> i64 {
        use Limit::*;
        match self {
            MaxPushConstantsSize | MaxPerStageResources => 128,
            MaxPerStageDescriptorSamplers
            | MaxPerStageDescriptorSampledImages
            | MaxPerStageDescriptorAccelerationStructures
            | MaxVertexInputAttributes => 16,
            MaxPerStageDescriptorStorageBuffers
            | MaxPerStageDescriptorStorageImages
            | MaxPerStageDescriptorInputAttachments
            | MaxFragmentOutputAttachments
            | MaxFragmentCombinedOutputResources => 4,
            MinTexelOffset => -8,
            MaxTexelOffset => 7,
            // Only a device with `shaderImageGatherExtended` must offer more.
            MinTexelGatherOffset | MaxTexelGatherOffset => 0,
            MaxMeshOutputVertices | MaxMeshOutputPrimitives => 256,
            MaxTaskPayloadSize => 16384,
            MaxComputeWorkgroupSubgroups => 0,
        }
    }

    /// Whether a device whose limit is `offered` allows `needed`.
    pub fn allows(self, offered: i64, needed: i64) -> bool {
        match self {
            Self::MinTexelOffset | Self::MinTexelGatherOffset => offered <= needed,
            _ => offered >= needed,
        }
    }
}

record! {
    /// How far one of the device's limits must reach.
    LimitNeed {
        /// The limit.
        pub limit: Limit,
        /// A maximum must be at least this, and a minimum at most this.
        pub value: i64,
        /// If present, `value` is needed for every so many threads of a threadgroup, their number rounded up.
        #[json(optional)]
        pub per_threads: Option<u32>,
    }
}

impl Requirements {
    /// Lists a limit, unless every device allows `value` or it is listed with more already.
    pub(crate) fn require_limit(&mut self, limit: Limit, value: i64, per_threads: Option<u32>) {
        match self.limits.binary_search_by_key(&limit, |need| need.limit) {
            Ok(position) if !limit.allows(self.limits[position].value, value) => self.limits[position].value = value,
            Err(position) if !limit.allows(limit.promised(), value) => {
                self.limits.insert(position, LimitNeed { limit, value, per_threads });
            }
            _ => {}
        }
    }
}

impl Reflection {
    /// Lists the limits on bindings, attributes and targets. The arrays of the heap count as empty, since the
    /// host chooses their lengths.
    pub(crate) fn require_interface_limits(&mut self) {
        use DescriptorType::*;
        let count = |types: &[DescriptorType]| -> i64 {
            let bindings = self.bindings.iter().filter(|binding| types.contains(&binding.descriptor));
            bindings.map(|binding| i64::from(binding.count)).sum()
        };
        let buffers = count(&[StorageBuffer]);
        let attachments = count(&[InputAttachment]);
        let sampled_images = count(&[SampledImage, UniformTexelBuffer]);
        let storage_images = count(&[StorageImage, StorageTexelBuffer]);
        let attributes = self.graphics.iter().flat_map(|graphics| &graphics.attributes);
        let attributes = attributes.map(|attribute| i64::from(attribute.location) + 1).max().unwrap_or(0);
        let targets = self.graphics.iter().flat_map(|graphics| &graphics.targets);
        let targets = targets.map(|target| i64::from(target.location) + 1).max().unwrap_or(0);
        let fragment_outputs = if self.stage == Stage::Fragment { buffers + storage_images + targets } else { 0 };
        for (limit, value) in [
            (Limit::MaxPushConstantsSize, self.push_constant_size.into()),
            (Limit::MaxPerStageDescriptorSamplers, count(&[Sampler])),
            (Limit::MaxPerStageDescriptorStorageBuffers, buffers),
            (Limit::MaxPerStageDescriptorSampledImages, sampled_images),
            (Limit::MaxPerStageDescriptorStorageImages, storage_images),
            (Limit::MaxPerStageDescriptorInputAttachments, attachments),
            (Limit::MaxPerStageDescriptorAccelerationStructures, count(&[AccelerationStructure])),
            (Limit::MaxPerStageResources, buffers + sampled_images + storage_images + attachments + targets),
            (Limit::MaxVertexInputAttributes, attributes),
            (Limit::MaxFragmentOutputAttachments, targets),
            (Limit::MaxFragmentCombinedOutputResources, fragment_outputs),
            (Limit::MaxTaskPayloadSize, self.payload.as_ref().map_or(0, |payload| payload.size.into())),
        ] {
            self.requires.require_limit(limit, value, None);
        }
    }
}
