//! The device that a module is written for, and the ways to fit a function to it.

mod features;
mod profile;

pub use features::Feature;
pub use profile::{Api, Profile};

use crate::macros::named_enum;

/// What a module may count on.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub vulkan: VulkanVersion,
    /// The features that the module must do without.
    pub without: &'a [Feature],
    pub profile: &'static Profile,
    /// Whether the module must do without 16-bit types, whatever `without` says.
    pub has_only_words: bool,
}

impl Target<'_> {
    pub fn allows(self, feature: Feature) -> bool {
        use Feature::*;
        !self.without.contains(&feature)
            && self.profile.features.is_none_or(|features| features.contains(&feature))
            && !(self.has_only_words && matches!(feature, ShaderFloat16 | ShaderInt16 | StorageBuffer16BitAccess))
    }
}

named_enum! {
    /// The oldest Vulkan that must accept the module.
    VulkanVersion {
        V1_1 = "1.1",
        V1_2 = "1.2",
        V1_3 = "1.3",
    }
}

named_enum! {
    /// How Metal's 32-lane SIMD groups are provided.
    Simd {
        /// Subgroup operations; the device must run full subgroups of 32.
        Native = "native",
        /// Shared memory and barriers; any device will do.
        Emulated = "emulated",
        /// One module of each form, for functions that have SIMD operations.
        Both = "both",
    }
}

named_enum! {
    /// A way to lower a function. The names are diagnostic and may change.
    Tier {
        /// Memory is viewed at its natural widths, and control flow is structured.
        Typed = "typed",
        /// Memory is arrays of 32-bit words.
        Raw = "raw",
        /// Device pointers that cannot be traced to a buffer are device addresses.
        Address = "address",
        /// Blocks run from one switch in a loop.
        Dispatch = "dispatch",
    }
}
