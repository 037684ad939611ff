//! Scalars, structs and function constants.

use super::{AccelerationStructure, Texture};
use crate::macros::{named_enum, record};

named_enum! {
    /// The type of a scalar, or of a vector's components.
    ScalarType {
        Bool = "bool",
        I8 = "i8",
        U8 = "u8",
        I16 = "i16",
        U16 = "u16",
        I32 = "i32",
        U32 = "u32",
        I64 = "i64",
        U64 = "u64",
        F16 = "f16",
        BF16 = "bf16",
        F32 = "f32",
    }
}

impl ScalarType {
    /// Its size in memory.
    pub(crate) fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 => 8,
        }
    }

    /// The 32-bit type of its kind, as which it passes between stages and to and from textures.
    pub(crate) fn widened(self) -> Self {
        match self {
            Self::F16 | Self::BF16 | Self::F32 => Self::F32,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Self::I32,
            Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64 => Self::U32,
        }
    }
}

record! {
    /// A Metal type and its layout.
    DataType {
        /// As Metal spells it, such as `float4`, `packed_half3` or `mlx::steel::GEMMParams`.
        pub name: String,
        /// In bytes; 0 when the library does not say.
        pub size: u32,
        /// The fields of a struct; empty for other types.
        #[json(optional)]
        pub fields: Vec<Field>,
    }
}

record! {
    /// A field of a struct.
    Field {
        /// The field's name in Metal.
        pub name: String,
        /// In bytes from the struct's start.
        pub offset: u32,
        /// The number of elements, if the field is an array.
        pub array_length: Option<u32>,
        /// Whether the field holds a pointer or handle, where `element` names what it leads to.
        pub indirect: bool,
        /// What the host writes in an indirect field, if the translator knows the kind.
        #[json(optional)]
        pub holds: Option<Indirect>,
        /// The field's type, or that of one element.
        pub element: DataType,
    }
}

/// What the host writes in the eight bytes of an argument buffer's field, as a `u64`. Zero is nil.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Indirect {
    /// The `VkDeviceAddress` of elements of this type. A struct that one argument reaches through
    /// several pointers has its fields at the first of them only.
    Buffer(DataType),
    /// The heap index of a texture with `sample` or `read` access. Bit 32 is set if its format has no alpha.
    Texture(Texture),
    /// The heap index of a texture with `write` or `read_write` access, with the same bit.
    WritableTexture(Texture),
    /// The heap index of a sampler.
    Sampler,
    /// The `VkDeviceAddress` of a top-level acceleration structure.
    AccelerationStructure(AccelerationStructure),
}

#[cfg(feature = "serde")]
crate::serial::tagged_enum! {
    Indirect {
        Buffer(fields) = "buffer",
        Texture(fields) = "texture",
        WritableTexture(fields) = "writable_texture",
        Sampler = "sampler",
        AccelerationStructure(fields) = "acceleration_structure",
    }
}

record! {
    /// A function constant.
    ///
    /// Component `c` is specialization constant `64 + 8 * index + c`, and `64 + 8 * index + 7` is
    /// nonzero when the constant is defined. Bools and narrow integers travel as 32-bit integers,
    /// `half` and `bfloat` as `f32`, and 64-bit integers as 64 bits.
    Constant {
        /// The name in Metal.
        pub name: String,
        /// The `n` of `[[function_constant(n)]]`.
        pub index: u32,
        /// The type of each component.
        pub scalar: ScalarType,
        /// From 1 to 4.
        pub components: u32,
        /// Whether Metal demands a value.
        pub required: bool,
    }
}
