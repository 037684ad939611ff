//! Declares textures and samplers, and writes the instructions on them.

use spirv::{Decoration, Dim, ImageFormat, ImageOperands, MemorySemantics, Op as Spirv, StorageClass};

use super::{Writer, opcodes};
use crate::ir::{ImageInstruction, ResourceId, Scope, Type, Value};
use crate::metal::ViewType;
use crate::reflect::Handle;
use crate::state::{NumericKind, Resource};

/// A resource that has been declared.
pub struct ResourceIds {
    pub variable: u32,
    /// The type of one image or sampler, even if the variable is an array.
    ty: u32,
}

/// A pointer to one image, sampler or acceleration structure.
#[derive(Clone, Copy)]
pub struct HandlePointer {
    id: u32,
    pointee: u32,
    /// Whether threads may differ in the element that it points to.
    varies: bool,
}

impl Writer<'_> {
    fn resource_type(&mut self, resource: &Resource) -> u32 {
        let [dim, depth, arrayed, multisampled, sampled, format] = match &resource.handle {
            Handle::AccelerationStructure(_) => return self.asm.shared_type(Spirv::TypeAccelerationStructureKHR, &[]),
            Handle::Attachment(_) => [Dim::DimSubpassData as u32, 0, 0, 0, 2, ImageFormat::Unknown as u32],
            Handle::Texture(texture) => {
                let dim = match texture.view {
                    ViewType::D1 | ViewType::D1Array => Dim::Dim1D,
                    ViewType::D2 | ViewType::D2Array => Dim::Dim2D,
                    ViewType::D3 => Dim::Dim3D,
                    ViewType::Cube | ViewType::CubeArray => Dim::DimCube,
                    ViewType::Buffer => Dim::DimBuffer,
                };
                let format = match (texture.storage_format, texture.format, resource.kind()) {
                    (Some(format), ..) => format.image_format(),
                    (_, None, _) => ImageFormat::Unknown,
                    (.., NumericKind::Signed) => ImageFormat::R32i,
                    _ => ImageFormat::R32ui,
                };
                let arrayed = texture.shape().is_array().into();
                let sampled = if resource.is_storage() { 2 } else { 1 };
                [dim as u32, texture.depth.into(), arrayed, texture.multisampled.into(), sampled, format as u32]
            }
            _ => return self.asm.shared_type(Spirv::TypeSampler, &[]),
        };
        if arrayed == 1 && self.input.profile().is_read_by_naga {
            // naga takes the layer off a coordinate, and expects to find the type of the rest.
            self.asm.ty(Type::I32.times(2));
        }
        let texel = self.kind_type(resource.kind(), 1);
        self.asm.shared_type(Spirv::TypeImage, &[texel, dim, depth, arrayed, multisampled, sampled, format])
    }

    pub(super) fn resource(&mut self, id: ResourceId) -> ResourceIds {
        let resource = &self.resources.handles.claimed[id];
        let ty = self.resource_type(resource);
        let held = match resource.count {
            0 => self.asm.shared_type(Spirv::TypeRuntimeArray, &[ty]),
            1 => ty,
            count => self.array_type(ty, count),
        };
        let declare = || self.asm.variable(StorageClass::UniformConstant, held, None);
        ResourceIds { variable: *self.resource_variables.entry(id).or_insert_with(declare), ty }
    }

    /// Threads may choose different elements of an array, and Vulkan must be told so of all that follows.
    fn chosen_by(&mut self, id: u32, varies: bool) -> u32 {
        if varies {
            self.asm.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }

    pub(super) fn handle_pointer(&mut self, id: ResourceId, index: Value) -> HandlePointer {
        let ResourceIds { variable, ty } = self.resource(id);
        if self.resources.handles.claimed[id].count == 1 {
            return HandlePointer { id: variable, pointee: ty, varies: false };
        }
        let varies = self.f.bits_of(index).is_none();
        let index = self.value(index);
        let pointer = self.asm.pointer_type(StorageClass::UniformConstant, ty);
        let pointer = self.asm.inst(Spirv::AccessChain, pointer, &[variable, index]);
        HandlePointer { id: self.chosen_by(pointer, varies), pointee: ty, varies }
    }

    pub(super) fn load_handle(&mut self, pointer: HandlePointer) -> u32 {
        let handle = self.asm.inst(Spirv::Load, pointer.pointee, &[pointer.id]);
        self.chosen_by(handle, pointer.varies)
    }

    /// Makes one signed SPIR-V constant of a scalar constant, or of a vector that the code composes from constants.
    fn constant_vector(&mut self, value: Value) -> u32 {
        let f = self.f;
        let lanes = if f.ty(value).lanes() == 1 { &[value] } else { f.args(value) };
        let lane_type = self.kind_type(NumericKind::Signed, 1);
        let ty = self.kind_type(NumericKind::Signed, lanes.len() as u32);
        let words = lanes.iter().filter_map(|&lane| f.bits_of(lane));
        let lanes: Vec<u32> = words.map(|bits| self.asm.global(Spirv::Constant, lane_type, &[bits as u32])).collect();
        if let [only] = lanes[..] { only } else { self.asm.global(Spirv::ConstantComposite, ty, &lanes) }
    }

    pub(super) fn image(&mut self, instruction: ImageInstruction, value: Value, mut args: Vec<u32>) -> u32 {
        let f = self.f;
        let op = opcodes::image(instruction.op);
        let ty = f.ty(value);
        let resource = &self.resources.handles.claimed[instruction.image.unpack()];
        let image = self.handle_pointer(instruction.image.unpack(), f.arg(value, 0));
        if instruction.is_atomic() {
            return self.texel_atomic(op, resource.kind(), image, &args[2..]);
        }
        let mut handle = self.load_handle(image);
        if let Some(sampler) = instruction.sampler {
            let sampler = self.handle_pointer(sampler.unpack(), f.arg(value, 1));
            let both = self.asm.shared_type(Spirv::TypeSampledImage, &[image.pointee]);
            let parts = [handle, self.load_handle(sampler)];
            let combined = self.asm.inst(Spirv::SampledImage, both, &parts);
            handle = self.chosen_by(combined, image.varies || sampler.varies);
        }

        let options = instruction.image_operands().map(opcodes::image_operand).collect::<ImageOperands>();
        if options.contains(ImageOperands::CONST_OFFSET) {
            let position = args.len() - 1 - usize::from(options.contains(ImageOperands::MIN_LOD));
            args[position] = self.constant_vector(f.arg(value, position));
        } else if let Handle::Attachment(_) = resource.handle {
            args[2] = self.constant_vector(f.arg(value, 2));
        } else if op == Spirv::ImageWrite {
            args[3] = self.with_sign(resource.kind(), 4, args[3]);
        } else if options.contains(ImageOperands::SAMPLE) {
            args[3] = self.in_this_block(Type::I32, args[3]);
        }
        // The mask stands before the optional operands, of which gradients are two.
        if !options.is_empty() {
            let count = options.bits().count_ones() as usize + usize::from(options.contains(ImageOperands::GRAD));
            args.insert(args.len() - count, options.bits());
        }
        args[1] = handle;
        match op {
            Spirv::ImageWrite => self.asm.code.push(op, &args[1..]),
            Spirv::ImageQuerySize | Spirv::ImageQuerySizeLod if self.lacks_layers(resource) => {
                let size = self.asm.typed(op, ty, &args[1..]);
                let [width, height] =
                    [0, 1].map(|axis| self.asm.typed(Spirv::CompositeExtract, Type::I32, &[size, axis]));
                let unknown = self.asm.u32(0);
                return self.asm.typed(Spirv::CompositeConstruct, ty, &[width, height, unknown]);
            }
            _ if instruction.is_size_query() || op == Spirv::ImageQueryLod => {
                return self.asm.typed(op, ty, &args[1..]);
            }
            _ => {
                let texel = self.kind_type(resource.kind(), ty.lanes());
                let texel = self.asm.inst(op, texel, &args[1..]);
                return self.without_sign(resource.kind(), ty, texel);
            }
        }
        0
    }

    /// Whether a query of the size gives one lane fewer than its type says. It must then be taken apart at once.
    fn lacks_layers(&self, resource: &Resource) -> bool {
        !self.input.profile().counts_layers
            && matches!(&resource.handle, Handle::Texture(texture) if texture.shape().is_array())
    }

    /// `args` are the coordinate and the values.
    fn texel_atomic(&mut self, op: Spirv, kind: NumericKind, image: HandlePointer, args: &[u32]) -> u32 {
        let word = self.kind_type(kind, 1);
        let sample = self.asm.u32(0);
        let pointer = self.asm.pointer_type(StorageClass::Image, word);
        let pointer = self.asm.inst(Spirv::ImageTexelPointer, pointer, &[image.id, args[0], sample]);
        let relaxed = self.asm.u32(MemorySemantics::RELAXED.bits());
        let mut operands = vec![self.chosen_by(pointer, image.varies), self.scope(Scope::Device), relaxed];
        if op == Spirv::AtomicCompareExchange {
            operands.push(relaxed);
        }
        operands.extend(args[1..].iter().map(|&value| self.with_sign(kind, 1, value)));
        if op == Spirv::AtomicStore {
            self.asm.code.push(op, &operands);
            return 0;
        }
        let old = self.asm.inst(op, word, &operands);
        self.without_sign(kind, Type::I32, old)
    }
}
