//! The types of operands and results.

use spirv::{Dim, GlslStd450Op as Glsl, ImageOperands, MemoryAccess, Op, StorageClass};

use super::rays;
use crate::back::binary::grammar::{Inst, glsl_operands, is_within};
use crate::back::binary::ids::{Flags, Ids, ImageType, Shape, TypeClass, image_operands_at, is_atomic};
use crate::back::binary::{self, Checked, ensure};

#[inline]
pub(super) fn check(ids: &Ids, inst: &Inst) -> Checked {
    let (op, operands) = match inst.op {
        Op::SpecConstantOp => (Op::from_u32(inst.operands[0]).unwrap_or(Op::Nop), &inst.operands[1..]),
        op => (op, inst.operands),
    };
    if inst.op == Op::SpecConstantOp {
        ensure(is_specializable(op), "an operation cannot be a specialization constant")?;
        inst.try_for_each_id(|id| ensure(is_constant(ids, id), "a constant is made of something else"))?;
    }
    let typing = Typing { ids, operands, ty: inst.ty, result: ids.get(inst.ty).shape };
    ensure(typing.holds(op), "an instruction's types are wrong")
}

fn is_constant(ids: &Ids, id: u32) -> bool {
    ids.source(id).is_some_and(|source| source.op.is_constant() || source.op == Op::Undef)
}

/// What `OpSpecConstantOp` allows in shaders.
fn is_specializable(op: Op) -> bool {
    use Op::*;

    matches!(op, UConvert | SConvert | FConvert | SNegate | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod)
        || matches!(op, CompositeExtract | QuantizeToF16)
        || is_within(op, LogicalEqual, SLessThanEqual)
        || is_within(op, ShiftRightLogical, Not)
}

struct Typing<'a> {
    ids: &'a Ids<'a>,
    operands: &'a [u32],
    ty: u32,
    result: Shape,
}

impl Typing<'_> {
    #[inline(always)]
    fn operand(&self, position: usize) -> u32 {
        if position < self.operands.len() { self.operands[position] } else { 0 }
    }

    #[inline(always)]
    fn shape(&self, position: usize) -> Shape {
        self.ids.value_shape(self.operand(position))
    }

    #[inline(always)]
    fn type_of(&self, position: usize) -> u32 {
        self.ids.get(self.operand(position)).ty
    }

    /// Whether the result is of this kind, and the operands from `first` on have its shape.
    #[inline(always)]
    fn alike(&self, kind: TypeClass, first: usize) -> bool {
        self.result.kind == kind && (first..self.operands.len()).all(|position| self.shape(position) == self.result)
    }

    #[inline]
    fn converts(&self, from: TypeClass, to: TypeClass) -> bool {
        self.shape(0).kind == from && self.result.kind == to && self.shape(0).lanes == self.result.lanes
    }

    #[inline]
    fn compares(&self, kind: TypeClass) -> bool {
        self.converts(kind, TypeClass::Bool) && self.shape(0) == self.shape(1)
    }

    fn is_index(&self, position: usize) -> bool {
        self.shape(position).kind == TypeClass::Int && self.shape(position).lanes == 1
    }

    /// Scopes and memory semantics.
    fn are_constant_words(&self, positions: std::ops::Range<usize>) -> bool {
        positions.into_iter().all(|at| self.shape(at) == Shape::WORD && self.ids.constant(self.operand(at)).is_some())
    }

    #[inline]
    fn holds(&self, op: Op) -> bool {
        use Op::*;
        use TypeClass::{Bool, Float, Int};
        let ids = self.ids;
        let result = self.result;
        match op {
            IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod | SNegate | Not | BitwiseAnd | BitwiseOr
            | BitwiseXor => self.alike(Int, 0),
            FAdd | FSub | FMul | FDiv | FRem | FMod | FNegate => self.alike(Float, 0),
            LogicalAnd | LogicalOr | LogicalNot | LogicalEqual | LogicalNotEqual => self.alike(Bool, 0),
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                result.kind == Int && self.shape(0) == result && self.shape(1).kind == Int
            }
            // Vulkan has these at 32 bits only.
            BitCount | BitReverse => self.alike(Int, 0) && result.bits == 32,
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => {
                let values = self.operands.len() - 2;
                let positions = self.is_index(values) && self.is_index(values + 1);
                result.times(1) == Shape::WORD && (0..values).all(|at| self.shape(at) == result) && positions
            }
            QuantizeToF16 | DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine => {
                self.alike(Float, 0) && result.bits == 32
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                let ty = self.type_of(0);
                self.shape(0).kind == Int
                    && self.type_of(1) == ty
                    && ids.operands_of(self.ty, TypeStruct) == Some(&[ty, ty])
            }
            IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual | ULessThan
            | SLessThan | ULessThanEqual | SLessThanEqual => self.compares(Int),
            _ if is_within(op, FOrdEqual, FUnordGreaterThanEqual) => self.compares(Float),
            IsNan | IsInf => self.converts(Float, Bool),
            Any | All => result == Shape::BOOL && self.shape(0).kind == Bool && self.shape(0).lanes > 1,
            Dot => result.kind == Float && self.shape(0) == self.shape(1) && self.shape(0).times(1) == result,
            Select => {
                let arms = self.type_of(1) == self.ty && self.type_of(2) == self.ty;
                arms && matches!(result.kind, Bool | Int | Float) && self.shape(0) == Shape::BOOL.times(result.lanes)
            }
            ConvertFToU | ConvertFToS => self.converts(Float, Int),
            ConvertUToF | ConvertSToF => self.converts(Int, Float),
            UConvert | SConvert => self.converts(Int, Int) && self.shape(0).bits != result.bits,
            FConvert => self.converts(Float, Float) && self.shape(0).bits != result.bits,
            Bitcast => {
                let size = |shape: Shape| u32::from(shape.bits) * u32::from(shape.lanes);
                let is_logical =
                    |ty| ids.pointer_type(ty).is_some_and(|(class, _)| class != StorageClass::PhysicalStorageBuffer);
                size(result) != 0
                    && size(result) == size(self.shape(0))
                    && !is_logical(self.ty)
                    && !is_logical(self.type_of(0))
            }
            CopyObject => self.type_of(0) == self.ty,
            ExtInst => ids.operands_of(self.operand(0), ExtInstImport).is_some() && self.glsl(),

            CompositeExtract => {
                let part = self.operands[1..].iter().try_fold(self.type_of(0), |ty, &index| self.part(ty, Some(index)));
                part == Some(self.ty)
            }
            CompositeInsert => {
                self.type_of(1) == self.ty && self.part(self.ty, Some(self.operand(2))) == Some(self.type_of(0))
            }
            CooperativeMatrixMulAddKHR => self.multiplies_matrices(),
            CompositeConstruct | ConstantComposite | SpecConstantComposite => self.composes(),
            VectorExtractDynamic => self.part(self.type_of(0), None) == Some(self.ty) && self.is_index(1),
            Constant | SpecConstant => {
                matches!(result.kind, Int | Float) && self.operands.len() == usize::from(result.bits.div_ceil(32))
            }
            ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse => result == Shape::BOOL,
            TypeVector => (2..=4).contains(&self.operand(1)) && ids.get(self.operand(0)).shape.lanes == 1,
            TypeArray => {
                self.is_index(1) && is_constant(ids, self.operand(1)) && ids.constant(self.operand(1)) != Some(0)
            }

            FunctionCall => {
                let signature = ids.operands_of(self.operand(0), Function).map_or(0, |function| function[1]);
                let types = [self.ty].into_iter().chain((1..self.operands.len()).map(|at| self.type_of(at)));
                ids.operands_of(signature, TypeFunction).is_some_and(|wanted| types.eq(wanted.iter().copied()))
            }
            Variable => self.variable(),
            AccessChain | InBoundsAccessChain => self.access_chain().is_some(),
            Load => self.accesses(self.ty, 1).is_some(),
            Store => self.accesses(self.type_of(1), 2).is_some_and(|class| {
                use StorageClass::*;
                !matches!(class, Input | PushConstant | Uniform | UniformConstant)
            }),
            SetMeshOutputsEXT => (0..2).all(|at| self.shape(at) == Shape::WORD),
            EmitMeshTasksEXT => (0..3).all(|at| self.shape(at) == Shape::WORD),
            ControlBarrier | MemoryBarrier => self.are_constant_words(0..self.operands.len()),
            _ if is_atomic(op) => self.atomic(op),
            _ if is_within(op, GroupNonUniformElect, GroupNonUniformQuadSwap) => {
                self.are_constant_words(0..1) && self.subgroup(op)
            }
            SampledImage => {
                ids.operands_of(self.ty, TypeSampledImage) == Some(&[self.type_of(0)])
                    && ids.operands_of(self.type_of(1), TypeSampler).is_some()
            }
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples | ImageQueryLod => {
                ids.image_type(self.type_of(0)).is_some_and(|image| self.query(op, image))
            }

            _ if binary::rays::pattern(op).is_some() => rays::is_well_typed(ids, op, self.ty, self.operands),
            _ => image_operands_at(op)
                .is_none_or(|mask| ids.image_type(self.type_of(0)).is_some_and(|image| self.texel(op, image, mask))),
        }
    }

    fn glsl(&self) -> bool {
        use Glsl::*;
        let Some(op) = Glsl::from_u32(self.operand(1)) else { return false };
        let result = self.result;
        let first = self.shape(2);
        let typed = match op {
            SAbs | SSign | UMin | UMax | SMin | SMax | UClamp | SClamp => self.alike(TypeClass::Int, 2),
            FindILsb | FindSMsb | FindUMsb => self.alike(TypeClass::Int, 2) && result.bits == 32,
            Ldexp => result.kind == TypeClass::Float && first == result && self.shape(3).kind == TypeClass::Int,
            FrexpStruct | ModfStruct => self.part(self.ty, Some(0)) == Some(self.type_of(2)),
            PackHalf2x16 | PackUnorm2x16 | PackSnorm2x16 => result == Shape::WORD && first == Shape::FLOAT.times(2),
            PackUnorm4x8 | PackSnorm4x8 => result == Shape::WORD && first == Shape::FLOAT.times(4),
            UnpackHalf2x16 | UnpackUnorm2x16 | UnpackSnorm2x16 => {
                first == Shape::WORD && result == Shape::FLOAT.times(2)
            }
            UnpackUnorm4x8 | UnpackSnorm4x8 => first == Shape::WORD && result == Shape::FLOAT.times(4),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.ids.pointer(self.operand(2)) == Some((StorageClass::Input, self.ty))
            }
            _ => self.alike(TypeClass::Float, 2),
        };
        typed && self.operands.len() == 2 + glsl_operands(op)
    }

    /// The type of a composite's part. An index is `None` when it is no constant.
    #[inline]
    fn part(&self, ty: u32, index: Option<u32>) -> Option<u32> {
        let within = |length: Option<u32>| index.zip(length).is_none_or(|(index, length)| index < length);
        if let Some(members) = self.ids.operands_of(ty, Op::TypeStruct) {
            members.get(index? as usize).copied()
        } else if let Some(vector) =
            self.ids.operands_of(ty, Op::TypeVector).or_else(|| self.ids.operands_of(ty, Op::TypeMatrix))
        {
            within(Some(vector[1])).then_some(vector[0])
        } else if let Some(matrix) = self.ids.operands_of(ty, Op::TypeCooperativeMatrixKHR) {
            Some(matrix[0])
        } else {
            // An array may be indexed out of bounds in code that never runs.
            let array =
                self.ids.operands_of(ty, Op::TypeRuntimeArray).or_else(|| self.ids.operands_of(ty, Op::TypeArray));
            array.map(|array| array[0])
        }
    }

    fn multiplies_matrices(&self) -> bool {
        let matrix = |position| self.ids.operands_of(self.type_of(position), Op::TypeCooperativeMatrixKHR);
        let (Some(&[cell, _, rows, terms, _]), Some(right), Some(sums)) = (matrix(0), matrix(1), matrix(2)) else {
            return false;
        };
        self.type_of(2) == self.ty && [cell, terms, rows, right[3]] == [right[0], right[2], sums[2], sums[3]]
    }

    fn composes(&self) -> bool {
        let count = self.operands.len();
        if self.result.lanes > 1 {
            let lanes: usize = (0..count).map(|position| usize::from(self.shape(position).lanes)).sum();
            return lanes == self.result.lanes.into()
                && (0..count).all(|at| self.shape(at).times(1) == self.result.times(1));
        }
        let length =
            self.ids.operands_of(self.ty, Op::TypeStruct).map_or(self.ids.elements(self.ty).1 as usize, <[u32]>::len);
        count == length && (0..count).all(|at| self.part(self.ty, Some(at as u32)) == Some(self.type_of(at)))
    }

    fn variable(&self) -> bool {
        use StorageClass::*;
        let Some((class, pointee)) = self.ids.pointer_type(self.ty) else { return false };
        let flags = self.ids.get(pointee).flags;
        let laid_out = match class {
            StorageBuffer | Uniform | PushConstant => flags.has(Flags::BLOCK),
            _ => !flags.has(Flags::STRIDE),
        };
        let initialised = self.operands.len() == 1
            || matches!(class, Private | Function | Output)
                && self.type_of(1) == pointee
                && is_constant(self.ids, self.operand(1));
        class as u32 == self.operand(0) && laid_out && initialised
    }

    #[inline]
    fn access_chain(&self) -> Option<()> {
        let (class, mut ty) = self.ids.pointer(self.operand(0))?;
        for position in 1..self.operands.len() {
            ty = self.part(ty, self.ids.constant(self.operand(position))).filter(|_| self.is_index(position))?;
        }
        (self.ids.pointer_type(self.ty)? == (class, ty)).then_some(())
    }

    /// The storage class, if the first operand points to `ty`. `mask` is where the memory operands start.
    #[inline]
    fn accesses(&self, ty: u32, mask: usize) -> Option<StorageClass> {
        let (class, pointee) = self.ids.pointer(self.operand(0))?;
        let aligned =
            self.operand(mask) & MemoryAccess::ALIGNED.bits() != 0 && self.operand(mask + 1).is_power_of_two();
        (pointee == ty && (aligned || class != StorageClass::PhysicalStorageBuffer)).then_some(class)
    }

    fn atomic(&self, op: Op) -> bool {
        use StorageClass::*;
        let Some((StorageBuffer | PhysicalStorageBuffer | Workgroup | TaskPayloadWorkgroupEXT | Image, pointee)) =
            self.ids.pointer(self.operand(0))
        else {
            return false;
        };
        let shape = self.ids.get(pointee).shape;
        let is_word = shape == Shape::WORD || shape == Shape::scalar(TypeClass::Int, 64);
        let fits = match op {
            Op::AtomicFAddEXT => shape == Shape::FLOAT,
            Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange => is_word || shape == Shape::FLOAT,
            _ => is_word,
        };
        let values = if op == Op::AtomicCompareExchange { 4 } else { 3 };
        fits && (op == Op::AtomicStore || self.ty == pointee)
            && self.are_constant_words(1..values)
            && (values..self.operands.len()).all(|position| self.type_of(position) == pointee)
    }

    fn subgroup(&self, op: Op) -> bool {
        use Op::*;
        // Other widths would need `shaderSubgroupExtendedTypes`.
        let carries = |position| self.type_of(position) == self.ty && matches!(self.result.bits, 0 | 32);
        match op {
            GroupNonUniformBallot => self.result == Shape::WORD.times(4) && self.shape(1) == Shape::BOOL,
            GroupNonUniformAll | GroupNonUniformAny => self.alike(TypeClass::Bool, 1),
            GroupNonUniformBroadcastFirst => carries(1),
            GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => {
                carries(1) && self.is_index(2)
            }
            GroupNonUniformShuffle
            | GroupNonUniformShuffleXor
            | GroupNonUniformShuffleUp
            | GroupNonUniformShuffleDown => carries(1) && self.is_index(2),
            GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => {
                carries(2) && self.result.kind == TypeClass::Float
            }
            GroupNonUniformIAdd
            | GroupNonUniformIMul
            | GroupNonUniformSMin
            | GroupNonUniformUMin
            | GroupNonUniformSMax
            | GroupNonUniformUMax
            | GroupNonUniformBitwiseAnd
            | GroupNonUniformBitwiseOr
            | GroupNonUniformBitwiseXor => carries(2) && self.result.kind == TypeClass::Int,
            _ => true,
        }
    }

    fn query(&self, op: Op, image: ImageType) -> bool {
        let has_levels = !(image.multisampled || image.storage || image.dim == Dim::DimBuffer);
        let size = Shape::WORD.times(if image.dim == Dim::DimCube { 2 } else { axes(image) } + u8::from(image.arrayed));
        match op {
            Op::ImageQuerySize => !has_levels && self.result == size,
            Op::ImageQuerySizeLod => has_levels && self.result == size && self.is_index(1),
            Op::ImageQueryLevels => has_levels && self.result == Shape::WORD,
            Op::ImageQuerySamples => image.multisampled && self.result == Shape::WORD,
            _ => has_levels && self.result == Shape::FLOAT.times(2) && self.shape(1) == Shape::FLOAT.times(axes(image)),
        }
    }

    /// Sampling, gathering, reading and writing.
    fn texel(&self, op: Op, image: ImageType, mask_at: usize) -> bool {
        let mask = ImageOperands::from_bits_retain(self.operand(mask_at));
        let filters = !matches!(op, Op::ImageFetch | Op::ImageRead | Op::ImageWrite);
        let layered = image.arrayed && (filters || image.dim != Dim::DimCube);
        let coordinate = if filters { Shape::FLOAT } else { Shape::WORD }.times(axes(image) + u8::from(layered));
        let texel = if op == Op::ImageWrite { self.type_of(2) } else { self.ty };
        let texel_fits = match op {
            Op::ImageSampleDrefImplicitLod | Op::ImageSampleDrefExplicitLod => texel == image.texel,
            _ => self.ids.operands_of(texel, Op::TypeVector) == Some(&[image.texel, 4]),
        };
        let extra = mask.bits().count_ones() as usize + usize::from(mask.contains(ImageOperands::GRAD));
        let is_explicit = matches!(op, Op::ImageSampleExplicitLod | Op::ImageSampleDrefExplicitLod);
        texel_fits
            && self.shape(1) == coordinate
            && self.operands.len().saturating_sub(mask_at + 1) == extra
            && filters == self.ids.operands_of(self.type_of(0), Op::TypeSampledImage).is_some()
            && image.storage == matches!(op, Op::ImageRead | Op::ImageWrite)
            && image.multisampled == mask.contains(ImageOperands::SAMPLE)
            && (!filters || is_explicit == mask.intersects(ImageOperands::LOD | ImageOperands::GRAD))
    }
}

/// The components of a coordinate, without the layer.
fn axes(image: ImageType) -> u8 {
    match image.dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim3D | Dim::DimCube => 3,
        _ => 2,
    }
}
