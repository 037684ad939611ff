//! One walk of a module's instructions, which notes what each needs.

use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, GlslStd450Op, GroupOperation,
    ImageFormat, ImageOperands, MemoryModel, Op, RayFlags, Scope, StorageClass,
};

use super::Needs;
use super::capabilities::of_opcode;
use crate::back::binary::grammar::{Inst, instructions, is_within};
use crate::back::binary::ids::{Flags, Ids, ImageType, Shape, TypeClass, image_operands_at, is_atomic};
use crate::back::binary::{Checked, Fault};
use crate::error::Result;
use crate::reflect::{Limit, MatrixComponent, MatrixShape, Property};
use crate::target::{Feature, VulkanVersion};

pub(super) fn needs(words: &[u32], ids: &Ids, vulkan: VulkanVersion) -> Result<Needs> {
    let mut walk = Walk { ids, vulkan, model: None, narrow_integers: Vec::new(), needs: Needs::default() };
    walk.need(Capability::Shader);
    for inst in instructions(words) {
        let inst = inst?;
        walk.instruction(&inst).map_err(|fault| fault.at(inst.op, inst.words))?;
    }
    walk.declare_narrow_integers();

    let mut needs = walk.needs;
    needs.capabilities.sort_unstable();
    // VUID-RuntimeSpirv-None-06342.
    let always_has_quads = matches!(walk.model, Some(ExecutionModel::Fragment | ExecutionModel::GLCompute));
    if needs.capabilities.contains(&Capability::GroupNonUniformQuad) && !always_has_quads {
        needs.properties.push(Property::SubgroupQuadOperationsInAllStages);
    }
    Ok(needs)
}

struct Walk<'a> {
    ids: &'a Ids<'a>,
    vulkan: VulkanVersion,
    /// The entry point comes before every instruction whose needs depend on this.
    model: Option<ExecutionModel>,
    /// The widths of the 8- and 16-bit integer types so far.
    narrow_integers: Vec<u8>,
    needs: Needs,
}

/// For a narrow integer's width: the capability to keep it in buffers, and that to do anything else.
fn narrow_capabilities(bits: u8) -> [Capability; 2] {
    match bits {
        8 => [Capability::StorageBuffer8BitAccess, Capability::Int8],
        _ => [Capability::StorageBuffer16BitAccess, Capability::Int16],
    }
}

impl Walk<'_> {
    fn need(&mut self, capability: Capability) {
        if !self.needs.capabilities.contains(&capability) {
            self.needs.capabilities.push(capability);
        }
    }

    fn need_feature(&mut self, feature: Feature) {
        if !self.needs.features.contains(&feature) {
            self.needs.features.push(feature);
        }
    }

    #[inline(always)]
    fn instruction(&mut self, inst: &Inst) -> Checked {
        let operands = inst.operands;
        let mut capability = None;
        match inst.op {
            Op::Load | Op::UConvert | Op::SConvert | Op::CopyObject | Op::Label | Op::Branch => return Ok(()),
            Op::Store => {
                self.note_write(operands[0]);
                return Ok(());
            }
            Op::MemoryModel => {
                if operands[1] == MemoryModel::Vulkan as u32 {
                    self.need(Capability::VulkanMemoryModel);
                    // Without it, the device's other modules could not use that scope (VUID-RuntimeSpirv-vulkanMemoryModel-06265).
                    self.need(Capability::VulkanMemoryModelDeviceScope);
                }
                let is_addressed = operands[0] == AddressingModel::PhysicalStorageBuffer64 as u32;
                capability = is_addressed.then_some(Capability::PhysicalStorageBufferAddresses);
            }
            Op::CooperativeMatrixMulAddKHR => self.matrix_product(inst)?,
            Op::EntryPoint => capability = self.entry_point(operands[0]),
            Op::ExecutionMode => capability = self.execution_mode(operands[1], inst.operand(2))?,
            Op::Decorate => capability = self.decoration(operands[1], inst.operand(2)),
            Op::TypeInt if operands[0] < 32 => self.narrow_integers.push(operands[0] as u8),
            Op::TypeInt if operands[0] == 64 => capability = Some(Capability::Int64),
            Op::TypeFloat if operands.len() > 1 => capability = Some(Capability::BFloat16TypeKHR),
            Op::TypeFloat if operands[0] == 16 => capability = Some(Capability::Float16),
            Op::TypeFloat if operands[0] == 64 => capability = Some(Capability::Float64),
            Op::TypePointer => self.pointer_type(operands[0], operands[1]),
            // The storage capabilities do not let a pointer to a narrow integer be made from an address.
            Op::Bitcast if !self.narrow_integers.is_empty() => {
                let pointee = self.ids.pointer_type(inst.ty).map_or(0, |(_, pointee)| pointee);
                self.note_arithmetic(self.ids.get(pointee).shape);
            }
            Op::TypeRuntimeArray if self.ids.is_descriptor(operands[0]) => {
                capability = Some(Capability::RuntimeDescriptorArray)
            }
            Op::RayQueryInitializeKHR => {
                self.need(Capability::RayQueryKHR);
                capability = ray_flags_capability(self.ids, inst);
            }
            Op::TypeImage => {
                if ImageFormat::from_u32(operands[6]).is_some_and(is_extended_format) {
                    self.need(Capability::StorageImageExtendedFormats);
                }
                capability = self.ids.image_type(inst.result).and_then(image_capability);
            }
            Op::Variable if self.ids.is_writable_resource(inst.result) => self.need_stores(),
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(inst),
            Op::ControlBarrier | Op::MemoryBarrier => {
                let scopes = &operands[..operands.len() - 1];
                let in_subgroup = scopes.iter().any(|&scope| self.ids.constant(scope) == Some(Scope::Subgroup as u32));
                capability = in_subgroup.then_some(Capability::GroupNonUniform);
            }
            Op::ExtInst => {
                let interpolation =
                    GlslStd450Op::InterpolateAtCentroid as u32..=GlslStd450Op::InterpolateAtOffset as u32;
                capability = interpolation.contains(&operands[1]).then_some(Capability::InterpolationFunction);
            }
            // Most of a module is arithmetic, which needs only what its types do.
            op if is_within(op, Op::ConvertFToU, Op::BitCount) => {}
            Op::CompositeExtract | Op::Constant | Op::SelectionMerge | Op::BranchConditional => {}
            op => {
                capability = of_opcode(op);
                if is_atomic(op) {
                    self.atomic(inst);
                } else if let Some(mask_at) = image_operands_at(op) {
                    self.image_access(inst, mask_at);
                } else if capability == Some(Capability::GroupNonUniformArithmetic)
                    && operands[1] == GroupOperation::ClusteredReduce as u32
                {
                    capability = Some(Capability::GroupNonUniformClustered);
                }
            }
        }
        if let Some(capability) = capability {
            self.need(capability);
        }
        if !self.narrow_integers.is_empty() {
            self.note_arithmetic(self.ids.get(inst.ty).shape);
            inst.try_for_each_id(|id| {
                self.note_arithmetic(self.ids.value_shape(id));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A narrow integer that is not merely loaded, stored or resized needs the capability for arithmetic.
    #[inline]
    fn note_arithmetic(&mut self, shape: Shape) {
        if shape.kind == TypeClass::Int && shape.bits < 32 {
            self.need(narrow_capabilities(shape.bits)[1]);
        }
    }

    /// A type needs one of its capabilities even if nothing is done with it.
    fn declare_narrow_integers(&mut self) {
        for bits in std::mem::take(&mut self.narrow_integers) {
            let [storage, arithmetic] = narrow_capabilities(bits);
            if !self.needs.capabilities.contains(&storage) {
                self.need(arithmetic);
            }
        }
    }

    fn pointer_type(&mut self, class: u32, pointee: u32) {
        let in_buffer = [StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer]
            .map(|class| class as u32)
            .contains(&class);
        if class == StorageClass::Workgroup as u32 && self.ids.get(pointee).flags.has(Flags::BLOCK) {
            self.overlay(self.ids.get(pointee).flags);
        }
        for (flag, bits) in [(Flags::HOLDS_8, 8), (Flags::HOLDS_16, 16)] {
            let is_half = self.ids.get(self.ids.elements(pointee).0).shape.kind == TypeClass::Float;
            if self.ids.get(pointee).flags.has(flag) && (in_buffer || !is_half) {
                self.need(narrow_capabilities(bits)[usize::from(!in_buffer)]);
            }
        }
    }

    /// Takes a block of threadgroup memory.
    fn overlay(&mut self, holds: Flags) {
        self.need(Capability::WorkgroupMemoryExplicitLayoutKHR);
        if holds.has(Flags::HOLDS_8) {
            self.need(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR);
        }
        if holds.has(Flags::HOLDS_16) {
            self.need(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR);
        }
    }

    fn matrix_product(&mut self, inst: &Inst) -> Checked {
        let ids = self.ids;
        let matrix = |ty| ids.operands_of(ty, Op::TypeCooperativeMatrixKHR).ok_or(Fault("a product has no matrix"));
        let (left, sums) = (matrix(ids.get(inst.operands[0]).ty)?, matrix(inst.ty)?);
        let component = |ty| match ids.operands_of(ty, Op::TypeFloat) {
            Some([16]) => MatrixComponent::Float16,
            Some([16, _]) => MatrixComponent::BFloat16,
            _ => MatrixComponent::Float32,
        };
        let size = |id| ids.constant(id).unwrap_or(0);
        let (factors, m, n, k) = (component(left[0]), size(sums[2]), size(sums[3]), size(left[3]));
        if factors == MatrixComponent::BFloat16 {
            self.need(Capability::BFloat16CooperativeMatrixKHR);
        }
        // Other GPUs offer the bfloat shape with another layout, and would only run the slow copy. None offers this one.
        let sign_of_layout =
            MatrixShape { m: 16, n: 8, k: 16, factors: MatrixComponent::Float16, sums: MatrixComponent::Float32 };
        for shape in [sign_of_layout, MatrixShape { m, n, k, factors, sums: component(sums[0]) }] {
            if !self.needs.matrix_shapes.contains(&shape) {
                self.needs.matrix_shapes.push(shape);
            }
        }
        Ok(())
    }

    /// An index into descriptors needs one capability if it is no constant (VUID-StandaloneSpirv-10128 to 10133), and
    /// another besides if threads may differ in it (VUID-RuntimeSpirv-10135 to 10140).
    #[inline]
    fn access_chain(&mut self, inst: &Inst) {
        let Some((StorageClass::UniformConstant, element)) = self.ids.pointer(inst.result) else { return };
        // An array of acceleration structures needs neither.
        if !self.ids.is_descriptor(element) {
            return;
        }
        let [dynamic, non_uniform] = indexing_capabilities(self.ids.image_type(element));
        if self.ids.constant(inst.operand(1)).is_none() {
            self.need(dynamic);
        }
        if self.ids.get(inst.result).flags.has(Flags::NON_UNIFORM) {
            self.need(non_uniform);
        }
    }

    fn entry_point(&mut self, model: u32) -> Option<Capability> {
        self.model = ExecutionModel::from_u32(model);
        match self.model? {
            ExecutionModel::TaskEXT => {
                self.need_feature(Feature::TaskShader);
                Some(Capability::MeshShadingEXT)
            }
            ExecutionModel::MeshEXT => Some(Capability::MeshShadingEXT),
            _ => self.tessellates().then_some(Capability::Tessellation),
        }
    }

    fn tessellates(&self) -> bool {
        matches!(self.model, Some(ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation))
    }

    fn execution_mode(&mut self, mode: u32, literal: u32) -> Checked<Option<Capability>> {
        use ExecutionMode::*;
        let (capability, property) = match (ExecutionMode::from_u32(mode), literal) {
            (Some(SignedZeroInfNanPreserve), 16) => {
                (Capability::SignedZeroInfNanPreserve, Property::ShaderSignedZeroInfNanPreserveFloat16)
            }
            (Some(SignedZeroInfNanPreserve), 32) => {
                (Capability::SignedZeroInfNanPreserve, Property::ShaderSignedZeroInfNanPreserveFloat32)
            }
            (Some(RoundingModeRTE), 16) => (Capability::RoundingModeRTE, Property::ShaderRoundingModeRteFloat16),
            (Some(RoundingModeRTE), 32) => (Capability::RoundingModeRTE, Property::ShaderRoundingModeRteFloat32),
            (Some(DenormPreserve), 16) => {
                // Floats keep the device's own way (VUID-RuntimeSpirv-denormBehaviorIndependence-06290).
                self.needs.properties.push(Property::DenormBehaviorIndependence);
                (Capability::DenormPreserve, Property::ShaderDenormPreserveFloat16)
            }
            (Some(MaximallyReconvergesKHR), _) => {
                self.need_feature(Feature::ShaderMaximalReconvergence);
                return Ok(None);
            }
            (Some(mode @ (OutputVertices | OutputPrimitivesEXT)), count) if !self.tessellates() => {
                let is_vertices = mode == OutputVertices;
                let limit = if is_vertices { Limit::MaxMeshOutputVertices } else { Limit::MaxMeshOutputPrimitives };
                self.needs.limits.push((limit, count.into()));
                return Ok(None);
            }
            (Some(StencilRefReplacingEXT), _) => return Ok(Some(Capability::StencilExportEXT)),
            (Some(PixelInterlockOrderedEXT), _) => return Ok(Some(Capability::FragmentShaderPixelInterlockEXT)),
            (Some(LocalSize | OriginUpperLeft | EarlyFragmentTests | DepthReplacing | DepthGreater | DepthLess), _) => {
                return Ok(None);
            }
            // The execution model has brought what these need.
            (Some(OutputVertices | OutputPoints | OutputLinesEXT | OutputTrianglesEXT), _)
            | (Some(Triangles | Quads | VertexOrderCw | VertexOrderCcw), _)
            | (Some(SpacingEqual | SpacingFractionalEven | SpacingFractionalOdd), _) => return Ok(None),
            _ => return Err(Fault("an execution mode has no known requirement")),
        };
        self.needs.properties.push(property);
        Ok(Some(capability))
    }

    fn decoration(&mut self, decoration: u32, literal: u32) -> Option<Capability> {
        match Decoration::from_u32(decoration)? {
            Decoration::BuiltIn => self.built_in(BuiltIn::from_u32(literal)?),
            Decoration::PerPrimitiveEXT => Some(Capability::MeshShadingEXT),
            Decoration::Sample => Some(Capability::SampleRateShading),
            Decoration::NonUniform => Some(Capability::ShaderNonUniform),
            Decoration::Index if literal != 0 => {
                self.need_feature(Feature::DualSrcBlend);
                None
            }
            _ => None,
        }
    }

    fn built_in(&mut self, built_in: BuiltIn) -> Option<Capability> {
        use BuiltIn::*;
        let is_mesh = self.model == Some(ExecutionModel::MeshEXT);
        Some(match built_in {
            PrimitiveId if is_mesh || self.tessellates() => return None,
            Layer if is_mesh => return None,
            ViewportIndex if is_mesh => Capability::MultiViewport,
            PointSize if self.tessellates() => Capability::TessellationPointSize,
            ViewIndex => Capability::MultiView,
            SubgroupSize | SubgroupId | NumSubgroups | SubgroupLocalInvocationId => Capability::GroupNonUniform,
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                Capability::GroupNonUniformBallot
            }
            ClipDistance => Capability::ClipDistance,
            BaseVertex | BaseInstance => Capability::DrawParameters,
            PrimitiveId => Capability::Geometry,
            SampleId | SamplePosition => Capability::SampleRateShading,
            FragStencilRefEXT => Capability::StencilExportEXT,
            BaryCoordKHR | BaryCoordNoPerspKHR => Capability::FragmentBarycentricKHR,
            Layer | ViewportIndex if self.vulkan == VulkanVersion::V1_1 => {
                self.need_feature(if built_in == Layer {
                    Feature::ShaderOutputLayer
                } else {
                    Feature::ShaderOutputViewportIndex
                });
                self.need(Capability::MultiViewport);
                Capability::ShaderViewportIndexLayerEXT
            }
            Layer => Capability::ShaderLayer,
            ViewportIndex => {
                self.need(Capability::MultiViewport);
                Capability::ShaderViewportIndex
            }
            _ => return None,
        })
    }

    fn need_stores(&mut self) {
        match self.model {
            Some(
                ExecutionModel::Vertex | ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation,
            ) => self.need_feature(Feature::VertexPipelineStoresAndAtomics),
            Some(ExecutionModel::Fragment) => self.need_feature(Feature::FragmentStoresAndAtomics),
            _ => {}
        }
    }

    /// Writes through device addresses have no variable to tell by.
    #[inline]
    fn note_write(&mut self, pointer: u32) {
        if self.ids.get(pointer).root == 0 {
            self.need_stores();
        }
    }

    fn atomic(&mut self, inst: &Inst) {
        let Some((class, pointee)) = self.ids.pointer(inst.operands[0]) else { return };
        let shape = self.ids.get(pointee).shape;
        self.note_write(inst.operands[0]);
        let [in_buffer, shared] = if shape.bits == 64 {
            self.need(Capability::Int64Atomics);
            [Feature::ShaderBufferInt64Atomics, Feature::ShaderSharedInt64Atomics]
        } else if inst.op == Op::AtomicFAddEXT {
            [Feature::ShaderBufferFloat32AtomicAdd, Feature::ShaderSharedFloat32AtomicAdd]
        } else if shape.kind == TypeClass::Float {
            [Feature::ShaderBufferFloat32Atomics, Feature::ShaderSharedFloat32Atomics]
        } else {
            return;
        };
        self.need_feature(if class == StorageClass::Workgroup { shared } else { in_buffer });
    }

    fn image_access(&mut self, inst: &Inst, mask_at: usize) {
        let mask = ImageOperands::from_bits_retain(inst.operand(mask_at));
        if mask.contains(ImageOperands::MIN_LOD) {
            self.need(Capability::MinLod);
        }
        if mask.intersects(ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS) {
            self.need(Capability::ImageGatherExtended);
        }
        if mask.contains(ImageOperands::CONST_OFFSET) {
            // The operands come in the order of their bits, and gradients are two.
            let earlier = mask & (ImageOperands::BIAS | ImageOperands::LOD | ImageOperands::GRAD);
            let skipped = earlier.bits().count_ones() as usize + usize::from(mask.contains(ImageOperands::GRAD));
            self.constant_offset(inst.op, inst.operand(mask_at + 1 + skipped));
        }
        let image = self.ids.image_type(self.ids.get(inst.operands[0]).ty);
        if image.is_some_and(|image| image.storage && !image.has_format && image.dim != Dim::DimSubpassData) {
            self.need(match inst.op {
                Op::ImageWrite => Capability::StorageImageWriteWithoutFormat,
                _ => Capability::StorageImageReadWithoutFormat,
            });
        }
    }

    /// VUID-RuntimeSpirv-OpImage-06376 and 06377, and OpImageSample-06435 and 06436.
    fn constant_offset(&mut self, op: Op, offset: u32) {
        let limits = match op {
            Op::ImageGather | Op::ImageDrefGather => [Limit::MinTexelGatherOffset, Limit::MaxTexelGatherOffset],
            _ => [Limit::MinTexelOffset, Limit::MaxTexelOffset],
        };
        let scalar = [offset];
        for &lane in self.ids.operands_of(offset, Op::ConstantComposite).unwrap_or(&scalar) {
            let texels = self.ids.constant(lane).unwrap_or(0) as i32;
            self.needs.limits.extend(limits.map(|limit| (limit, texels.into())));
        }
    }
}

fn is_extended_format(format: ImageFormat) -> bool {
    use ImageFormat::*;
    !matches!(format, Unknown | Rgba32f | Rgba16f | R32f | Rgba8 | Rgba8Snorm)
        && !matches!(format, Rgba32i | Rgba16i | Rgba8i | R32i | Rgba32ui | Rgba16ui | Rgba8ui | R32ui)
}

fn image_capability(image: ImageType) -> Option<Capability> {
    use Capability::*;
    let [sampled, storage] = match image.dim {
        Dim::Dim1D => [Sampled1D, Image1D],
        Dim::DimBuffer => [SampledBuffer, ImageBuffer],
        Dim::DimCube if image.arrayed => [SampledCubeArray, ImageCubeArray],
        Dim::DimSubpassData => [InputAttachment; 2],
        _ if image.multisampled => [Shader, StorageImageMultisample],
        _ => return None,
    };
    Some(if image.storage { storage } else { sampled })
}

/// For an array of these images, or of samplers: the capabilities of a dynamic index and of a non-uniform one.
fn indexing_capabilities(image: Option<ImageType>) -> [Capability; 2] {
    use Capability::*;
    match image.map(|image| (image.dim == Dim::DimBuffer, image.storage)) {
        Some((true, true)) => [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing],
        Some((true, false)) => [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing],
        Some((false, true)) => [StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing],
        Some((false, false)) | None => [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing],
    }
}

/// Flags that skip a kind of primitive need a capability, and so do flags that are not known.
fn ray_flags_capability(ids: &Ids, initialize: &Inst) -> Option<Capability> {
    let skips = RayFlags::SKIP_TRIANGLES_KHR | RayFlags::SKIP_AAB_BS_KHR;
    let may_skip = ids.constant(initialize.operands[2]).is_none_or(|flags| flags & skips.bits() != 0);
    may_skip.then_some(Capability::RayTraversalPrimitiveCullingKHR)
}
