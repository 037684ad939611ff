//! The bindings of textures, samplers and acceleration structures, and the handles that stand for them in the code.
//!
//! A handle goes through three steps:
//!
//! 1. The `interface` pass gives each handle argument a *number*, which stands for a [`Referent`].
//! 2. The `pointers` pass traces each handle that an instruction uses to its [`HandleOrigin`], and puts the number
//!    there.
//! 3. The `textures` pass looks the number up, and *claims* a [`Resource`] for it. Only claimed resources get a
//!    binding.

use std::ops::Range;

use super::{MetalSampler, NumericKind};
use crate::contract::{LACKS_ALPHA_ID, STATIC_SAMPLER_BINDINGS, TEXTURE_BINDINGS, TEXTURE_LAYERS_ID};
use crate::error::{Error, Result};
use crate::ir::{
    Builder, GlobalId, GraphicsOp, Module, Op, Placeholder, ResourceId, Space, Table, TextureOp, TextureShape, Type,
    Value,
};
use crate::metal::{Texture, ViewType};
use crate::reflect::{Attachment, DescriptorType, Handle, SamplerState};

const MOST_RESOURCES: usize = 256;
const FORMAT_R32_UINT: i32 = 98;
const FORMAT_R32_SINT: i32 = 99;

/// A binding that is no buffer.
#[derive(Clone, PartialEq)]
pub struct Resource {
    pub name: String,
    pub binding: u32,
    /// 0 for an array of the heap, whose length is the host's to choose.
    pub count: u32,
    pub descriptor: DescriptorType,
    pub handle: Handle,
    /// The specialization constants that decide whether it exists, if any do.
    pub gate: Option<Vec<String>>,
    /// Whether it is in a raster order group.
    pub ordered: bool,
    /// Whether some access to it is `coherent(device)`.
    pub coherent: bool,
    /// Whether the code counts on a sampler of the host's taking the nearest texel and level.
    pub must_not_filter: bool,
}

impl Resource {
    pub fn new(name: &str, binding: u32, descriptor: DescriptorType, handle: Handle) -> Self {
        let name = name.to_owned();
        Self {
            name,
            binding,
            count: 1,
            descriptor,
            handle,
            gate: None,
            ordered: false,
            coherent: false,
            must_not_filter: false,
        }
    }

    pub fn is_in_heap(&self) -> bool {
        self.count == 0
    }

    pub fn is_storage(&self) -> bool {
        matches!(self.descriptor, DescriptorType::StorageImage | DescriptorType::StorageTexelBuffer)
    }

    /// For each element of a texture argument, the specialization constant that says that its format has no alpha.
    pub fn alpha_flag_ids(&self) -> Range<u32> {
        if !TEXTURE_BINDINGS.contains(&self.binding) {
            return 0..0;
        }
        let first = LACKS_ALPHA_ID + self.binding - TEXTURE_BINDINGS.start;
        first..first + self.count
    }

    /// The specialization constant that has the number of an array texture's layers, where no query gives it.
    pub fn layer_count_id(&self) -> Option<u32> {
        TEXTURE_BINDINGS.contains(&self.binding).then(|| TEXTURE_LAYERS_ID + self.binding - TEXTURE_BINDINGS.start)
    }

    /// The kind of an image's texels.
    pub fn kind(&self) -> NumericKind {
        match self.handle {
            Handle::Texture(Texture { scalar, .. }) | Handle::Attachment(Attachment { scalar, .. }) => {
                NumericKind::of(scalar)
            }
            _ => NumericKind::Float,
        }
    }

    /// The error for sharing its slot with `other`, an argument of another type that the constants `names` gate.
    pub fn conflict_with(&self, other: &str, mut names: Vec<String>) -> Error {
        names.extend(self.gate.iter().flatten().cloned());
        names.sort_unstable();
        names.dedup();
        let both = format!("`{other}` and `{}`", self.name);
        if names.is_empty() {
            Error::unsupported(format!("one slot for the different types of {both}"))
        } else {
            Error::needs_constants(names, format!("which of {both} has their slot"))
        }
    }

    /// Whether one descriptor can serve both. The format is a consequence of use, not of the type.
    fn agrees_with(&self, other: &Self) -> bool {
        let typed = |handle: &Handle| match handle {
            Handle::Texture(texture) => {
                Handle::Texture(Texture { format: None, storage_format: None, ..texture.clone() })
            }
            other => other.clone(),
        };
        (self.descriptor, self.count, typed(&self.handle)) == (other.descriptor, other.count, typed(&other.handle))
    }
}

/// Where the pointer pass finds that a handle comes from.
#[derive(Clone, Copy)]
pub enum HandleOrigin {
    /// The number in a `Placeholder::Handle`.
    Declared(u32),
    Global(GlobalId),
    /// Bits from a buffer.
    Stored,
    Null,
}

/// What a handle stands for.
#[derive(Clone, PartialEq)]
pub enum Referent {
    Null,
    Argument(Resource),
    Constexpr(MetalSampler),
    /// An index into the heap, or the address of an acceleration structure.
    Stored,
    /// The intersection query that this call allocates, or the one that all intersectors take turns with.
    Query(Option<Value>),
}

#[derive(Clone, Default)]
pub struct Handles {
    /// A handle's number is its position here. No two are equal, so equal handles have equal numbers.
    referents: Vec<Referent>,
    /// The resources that some instruction uses. No two share a binding, except arrays of the heap.
    pub claimed: Table<ResourceId, Resource>,
}

impl Handles {
    /// The number of the handle that stands for this referent.
    pub fn number(&mut self, referent: Referent) -> u32 {
        let known = self.referents.iter().position(|other| *other == referent);
        known.unwrap_or_else(|| {
            self.referents.push(referent);
            self.referents.len() - 1
        }) as u32
    }

    /// The handle of a ray query. See [`Referent::Query`].
    pub fn query(&mut self, b: &mut Builder, allocation: Option<Value>) -> Value {
        let number = self.number(Referent::Query(allocation));
        let first = b.i32(0);
        b.push(Op::Placeholder(Placeholder::Handle(number)), Type::pointer(Space::DEVICE), &[first])
    }

    /// The number that takes the place of a traced handle.
    pub fn handle(&mut self, module: &Module, origin: HandleOrigin) -> Result<u32> {
        Ok(match origin {
            HandleOrigin::Declared(number) => number,
            HandleOrigin::Null => self.number(Referent::Null),
            HandleOrigin::Stored => self.number(Referent::Stored),
            HandleOrigin::Global(global) => self.number(Referent::Constexpr(MetalSampler::of_global(module, global)?)),
        })
    }

    /// Whether a handle has the type for the operand at `position` of an operation that gives `result`.
    pub fn fits(&self, origin: HandleOrigin, op: GraphicsOp, position: usize, result: Type) -> bool {
        let is_sampler = position > 0 && matches!(op, GraphicsOp::Texture(..));
        let is_query = matches!(op, GraphicsOp::Ray(op) if !op.takes_structure(position));
        let referent = match origin {
            HandleOrigin::Declared(number) => &self.referents[number as usize],
            HandleOrigin::Global(_) => return is_sampler,
            HandleOrigin::Stored => return !is_query,
            HandleOrigin::Null => &Referent::Null,
        };
        let is_address = matches!(op, GraphicsOp::Texture(TextureOp::Address, ..));
        let resource = match referent {
            Referent::Argument(resource) => resource,
            Referent::Query(_) => return is_query,
            _ => return (!is_sampler || is_address) && !is_query,
        };
        match (&resource.handle, op) {
            (Handle::Texture(texture), GraphicsOp::Texture(op, shape, _)) => {
                let has_access = match op {
                    TextureOp::Write | TextureOp::Atomic(_) => resource.is_storage(),
                    TextureOp::Address => true,
                    _ => !(op.has_sampler() && resource.is_storage()),
                };
                let has_texels = is_address || result.lanes() == 1 || result.lane() == resource.kind().ty();
                !is_sampler && texture.shape() == shape && has_access && has_texels
            }
            (Handle::AccelerationStructure(_), GraphicsOp::Ray(_)) => !is_query,
            (handle, _) => is_sampler && matches!(handle, Handle::Sampler(_)),
        }
    }

    pub fn referent(&self, b: &Builder, handle: Value) -> Result<Referent> {
        let referent = b.f.bits_of(handle).and_then(|number| self.referents.get(number as usize));
        referent.cloned().ok_or_else(|| Error::internal("a handle was not traced"))
    }

    /// Gives a resource its binding. Arguments may share one if they agree on the type.
    pub fn claim(&mut self, resource: Resource) -> Result<ResourceId> {
        // An array of the heap is declared once for each type that is used.
        let holds_place = |other: &Resource| {
            if other.is_in_heap() || resource.is_in_heap() {
                *other == resource
            } else {
                other.binding == resource.binding
            }
        };
        let Some(id) = self.claimed.ids().find(|&id| holds_place(&self.claimed[id])) else {
            return self.add(resource);
        };
        let holder = &mut self.claimed[id];
        if holder.agrees_with(&resource) {
            holder.gate = holder.gate.take().filter(|_| resource.gate.is_some());
            holder.ordered |= resource.ordered;
            holder.coherent |= resource.coherent;
            return Ok(id);
        }
        if holder.name == resource.name && resource.descriptor == DescriptorType::Sampler {
            return Err(Error::unsupported(format!(
                "using the sampler `{}` both to compare and not to",
                resource.name
            )));
        }
        Err(resource.conflict_with(&holder.name, holder.gate.clone().unwrap_or_default()))
    }

    /// The limit comes from the one byte in which an instruction names its sampler.
    fn add(&mut self, resource: Resource) -> Result<ResourceId> {
        match self.claimed.len() {
            ..MOST_RESOURCES => Ok(self.claimed.push(resource)),
            _ => Err(Error::limit("textures, samplers and types of texture in the heap", MOST_RESOURCES as u64)),
        }
    }

    /// The binding of a sampler that the shader defines. Equal states share one.
    pub fn claim_static(&mut self, state: SamplerState) -> Result<ResourceId> {
        let handle = Handle::StaticSampler(state);
        let statics = || {
            self.claimed.iter().filter(|(_, resource)| {
                resource.binding >= STATIC_SAMPLER_BINDINGS.start && resource.descriptor == DescriptorType::Sampler
            })
        };
        if let Some((id, _)) = statics().find(|(_, resource)| resource.handle == handle) {
            return Ok(id);
        }
        let index = statics().count();
        let binding = (STATIC_SAMPLER_BINDINGS.clone().nth(index))
            .ok_or_else(|| Error::limit("constexpr samplers", STATIC_SAMPLER_BINDINGS.len() as u64))?;
        self.add(Resource::new(&format!("constexpr_sampler_{index}"), binding, DescriptorType::Sampler, handle))
    }
}

impl Texture {
    pub(crate) fn new(TextureShape { view, multisampled, depth }: TextureShape, kind: NumericKind) -> Self {
        let scalar = kind.scalar();
        let (needs_alpha_flag, needs_layer_count) = (false, false);
        Self {
            view,
            multisampled,
            depth,
            scalar,
            format: None,
            storage_format: None,
            needs_alpha_flag,
            needs_layer_count,
        }
    }

    pub(crate) fn shape(&self) -> TextureShape {
        TextureShape { view: self.view, multisampled: self.multisampled, depth: self.depth }
    }

    /// `None` if Vulkan cannot write such a texture.
    pub(crate) fn descriptor(&self, is_writable: bool) -> Option<DescriptorType> {
        Some(match (self.view, is_writable) {
            (_, true) if self.multisampled || self.depth => return None,
            (ViewType::Buffer, true) => DescriptorType::StorageTexelBuffer,
            (ViewType::Buffer, false) => DescriptorType::UniformTexelBuffer,
            (_, true) => DescriptorType::StorageImage,
            (_, false) => DescriptorType::SampledImage,
        })
    }

    /// Atomics need to know the format.
    pub(crate) fn allow_atomics(&mut self) {
        self.format =
            Some(if NumericKind::of(self.scalar) == NumericKind::Signed { FORMAT_R32_SINT } else { FORMAT_R32_UINT });
    }
}
