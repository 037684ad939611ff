//! Builds SPIR-V's instructions on one texture.

use crate::contract::TEXTURE_BINDINGS;
use crate::error::{Error, Result};
use crate::ir::lanes::lanes;
use crate::ir::{
    Binary, Builder, GraphicsOp, ImageInstruction, ImageOp, ImageOperand, Op, ResourceId, TextureShape, Type, Value,
};
use crate::metal::TextureFormat;
use crate::reflect::Handle;
use crate::state::{Handles, Resource};
use crate::target::Target;

/// One descriptor: a binding, and an i32 index into its array.
#[derive(Clone, Copy)]
pub struct Element {
    pub resource: ResourceId,
    pub index: Value,
}

/// A texture that has its binding.
pub struct Image<'r> {
    pub handles: &'r mut Handles,
    pub target: Target<'r>,
    pub shape: TextureShape,
    element: Element,
}

impl<'r> Image<'r> {
    pub fn new(
        handles: &'r mut Handles,
        target: Target<'r>,
        resource: Resource,
        shape: TextureShape,
        index: Value,
    ) -> Result<Self> {
        let fits = matches!(&resource.handle, Handle::Texture(texture) if texture.shape() == shape);
        let element = Element { resource: handles.claim(resource)?, index };
        let image = Self { handles, target, shape, element };
        if fits { Ok(image) } else { Err(image.malformed("is used as one of another shape")) }
    }

    /// Gives a writable argument the format that the options have for its name, its array's name or its index.
    pub fn take_format(&mut self, formats: &[(String, TextureFormat)]) -> Result<()> {
        let resource = self.resource_mut();
        if !resource.is_storage() || !TEXTURE_BINDINGS.contains(&resource.binding) {
            return Ok(());
        }
        let name = &resource.name;
        let slot = resource.binding - TEXTURE_BINDINGS.start;
        let means_it =
            |given: &str| given == name || name.split('[').next() == Some(given) || given.parse() == Ok(slot);
        let given = formats.iter().rfind(|(given, _)| means_it(given));
        let (Some(&(_, format)), Handle::Texture(texture)) = (given, &mut resource.handle) else { return Ok(()) };
        if format.scalar() != texture.scalar {
            let (format, scalar) = (format.name(), texture.scalar.name());
            return Err(Error::bad_option(format!(
                "the texture `{name}` holds {scalar}, so its format cannot be `{format}`"
            )));
        }
        texture.storage_format = Some(format);
        texture.format = Some(format.raw());
        Ok(())
    }

    pub fn resource(&self) -> &Resource {
        &self.handles.claimed[self.element.resource]
    }

    pub fn resource_mut(&mut self) -> &mut Resource {
        &mut self.handles.claimed[self.element.resource]
    }

    pub fn texel_type(&self) -> Type {
        self.resource().kind().ty().times(4)
    }

    pub fn malformed(&self, problem: &str) -> Error {
        Error::malformed(format!("the texture `{}` {problem}", self.resource().name))
    }

    /// `operation` ends in a preposition.
    pub fn unsupported(&self, operation: &str) -> Error {
        Error::unsupported(format!("{operation} the texture `{}`", self.resource().name))
    }

    /// Appends an instruction. `options` are its optional operands, in the order of [`ImageOperand`].
    pub fn instruction(
        &self,
        b: &mut Builder,
        (op, ty): (ImageOp, Type),
        sampler: Option<Element>,
        operands: &[Value],
        options: &[(ImageOperand, Value)],
    ) -> Value {
        let mut args = vec![self.element.index, sampler.map_or_else(|| b.i32(0), |sampler| sampler.index)];
        args.extend(operands.iter().chain(options.iter().map(|(_, value)| value)));
        let plain = ImageInstruction::new(op, self.element.resource, sampler.map(|sampler| sampler.resource));
        let instruction = options.iter().fold(plain, |instruction, &(option, _)| instruction.with(option));
        b.push(Op::Graphics(GraphicsOp::Image(instruction)), ty, &args)
    }

    pub fn query(&self, b: &mut Builder, op: ImageOp) -> Value {
        self.instruction(b, (op, Type::I32), None, &[], &[])
    }

    /// Whether the view can have several levels. That of a storage image has one.
    pub fn has_levels(&self) -> bool {
        self.shape.has_levels() && !self.resource().is_storage()
    }

    /// The size of a level along each axis, and then the number of layers of an array.
    pub fn size(&self, b: &mut Builder, level: Value) -> Vec<Value> {
        let axes = self.shape.axes();
        let count = self.shape.axes() + u32::from(self.shape.is_array());
        let ty = Type::I32.times(count);
        let size = if self.has_levels() {
            self.instruction(b, (ImageOp::QuerySizeLod, ty), None, &[level], &[])
        } else {
            self.instruction(b, (ImageOp::QuerySize, ty), None, &[], &[])
        };
        let mut size = lanes(b, size);
        if self.shape.is_array()
            && !self.target.profile.counts_layers
            && let Some(id) = self.resource().layer_count_id()
        {
            let any = b.i32(u32::MAX);
            size[axes as usize] = b.spec_constant_or(id, any);
        }
        // A view of one level cannot be asked about another, so its size is halved as Metal's levels are.
        if !self.has_levels() && b.f.bits_of(level) != Some(0) {
            for extent in &mut size[..axes as usize] {
                let halved = b.lshr(*extent, level);
                let one = b.i32(1);
                *extent = b.binary(Binary::UMax, halved, one);
            }
        }
        size
    }
}

/// Whether every lane is the constant zero.
pub fn is_zero(b: &mut Builder, value: Value) -> bool {
    lanes(b, value).iter().all(|&lane| b.f.bits_of(lane) == Some(0))
}
