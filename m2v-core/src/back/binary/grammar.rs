//! Splits words into instructions, and knows which operands are ids.

use std::sync::LazyLock;

use spirv::{GlslStd450Op, Op};

use super::{Checked, Fault, ensure};

/// An opcode's grammar, in a form that is quick to apply.
#[derive(Clone, Copy)]
struct Grammar {
    op: Op,
    has_type: bool,
    has_result: bool,
    is_declaration: bool,
    /// The least and the most operands, without the result and its type.
    least: u8,
    most: u16,
    /// A bit for each operand that is an id. The sign stands for all later ones.
    ids: i32,
}

impl Grammar {
    fn of(op: Op) -> Option<Self> {
        let pattern = pattern(op)?;
        let mut least = 0;
        let mut most = 0;
        let mut ids = 0;
        for (position, letter) in pattern.trim_start_matches(['T', 'R']).chars().enumerate() {
            least += u8::from(matches!(letter, 'i' | 'l' | 'M'));
            most = if matches!(letter, 'i' | 'l' | 'o') { most + 1 } else { u16::MAX };
            ids |= match letter {
                'i' | 'o' => 1 << position,
                'I' => -1 << position,
                'm' | 'M' => -2 << position,
                _ => 0,
            };
        }
        let has_type = pattern.contains('T');
        let has_result = pattern.contains('R');
        let is_declaration = op.is_type() || op.is_constant();
        Some(Self { op, has_type, has_result, is_declaration, least, most, ids })
    }
}

#[inline]
pub fn is_within(op: Op, first: Op, last: Op) -> bool {
    (op as u32).wrapping_sub(first as u32) <= last as u32 - first as u32
}

/// The operands of the opcodes that a module of ours may have.
///
/// `T` is the result type and `R` the result. `i` is an id, `o` an optional one and `I` any number of
/// them. `l` is a literal and `L` any number of them. `M` is a literal followed by ids, and `m` may be absent.
pub fn pattern(op: Op) -> Option<&'static str> {
    use Op::*;
    let within = |first, last| is_within(op, first, last);
    Some(match op {
        FunctionEnd | Return | Kill | Unreachable | DemoteToHelperInvocation => "",
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT => "",
        Capability => "l",
        MemoryModel => "ll",
        Extension => "lL",
        ExtInstImport => "RlL",
        EntryPoint => "lilL",
        ExecutionMode | Decorate | Name => "ilL",
        MemberDecorate | MemberName => "illL",
        String => "RlL",
        Source => "lloL",
        SourceContinued => "lL",
        Label | TypeVoid | TypeBool | TypeSampler => "R",
        TypeInt => "Rll",
        TypeFloat => "RlL",
        TypeCooperativeMatrixKHR => "Riiiii",
        CooperativeMatrixMulAddKHR => "TRiiiL",
        TypeVector | TypeMatrix => "Ril",
        TypeImage => "Rillllll",
        TypeSampledImage | TypeRuntimeArray => "Ri",
        TypeArray => "Rii",
        TypeStruct => "RI",
        TypePointer => "Rli",
        TypeFunction => "RiI",
        Undef | ConstantTrue | ConstantFalse | ConstantNull | SpecConstantTrue | SpecConstantFalse => "TR",
        Constant | SpecConstant => "TRlL",
        ConstantComposite | SpecConstantComposite | CompositeConstruct => "TRI",
        SpecConstantOp => "TRM",
        Function => "TRli",
        FunctionParameter => "TR",
        FunctionCall => "TRiI",
        Variable => "TRlo",
        Load | CompositeExtract => "TRiL",
        Store | Switch => "iiL",
        AccessChain | InBoundsAccessChain => "TRiI",
        ExtInst => "TRilI",
        CompositeInsert | VectorShuffle => "TRiiL",
        Branch | ReturnValue => "i",
        BranchConditional => "iiiL",
        SelectionMerge => "il",
        LoopMerge => "iilL",
        MemoryBarrier | SetMeshOutputsEXT => "ii",
        EmitMeshTasksEXT => "iiio",
        ControlBarrier => "iii",
        AtomicStore => "iiii",
        AtomicCompareExchange => "TRiiiiii",
        AtomicExchange | AtomicFAddEXT | BitFieldInsert => "TRiiii",
        _ if within(AtomicIAdd, AtomicXor) => "TRiiii",
        ImageSampleImplicitLod | ImageFetch | ImageRead => "TRiim",
        ImageSampleExplicitLod => "TRiiM",
        ImageSampleDrefImplicitLod | ImageGather | ImageDrefGather => "TRiiim",
        ImageSampleDrefExplicitLod => "TRiiiM",
        ImageWrite => "iiim",
        _ if within(GroupNonUniformIAdd, GroupNonUniformLogicalXor) => "TRilio",
        Select | BitFieldSExtract | BitFieldUExtract | AtomicLoad | ImageTexelPointer | GroupNonUniformBroadcast => {
            "TRiii"
        }
        GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => "TRiii",
        _ if within(GroupNonUniformShuffle, GroupNonUniformShuffleDown) => "TRiii",
        CopyObject | Bitcast | SNegate | FNegate | Not | LogicalNot | Any | All | IsNan | IsInf | BitReverse
        | BitCount => "TRi",
        ImageQuerySize | ImageQueryLevels | ImageQuerySamples | GroupNonUniformElect => "TRi",
        _ if within(ConvertFToU, QuantizeToF16) || within(DPdx, FwidthFine) => "TRi",
        SampledImage | ImageQuerySizeLod | ImageQueryLod | VectorExtractDynamic => "TRii",
        GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformBroadcastFirst | GroupNonUniformBallot => "TRii",
        _ if within(IAdd, FMod) || within(Dot, SMulExtended) || within(LogicalEqual, BitwiseAnd) => "TRii",
        _ => return super::rays::pattern(op),
    })
}

/// How many operands an instruction of `GLSL.std.450` has.
pub fn glsl_operands(op: GlslStd450Op) -> usize {
    use GlslStd450Op::*;
    match op {
        FClamp | UClamp | SClamp | NClamp | FMix | IMix | SmoothStep | Fma | FaceForward | Refract => 3,
        Atan2 | Pow | Modf | FMin | UMin | SMin | NMin | FMax | UMax | SMax | NMax | Step | Frexp | Ldexp => 2,
        Distance | Cross | Reflect | InterpolateAtSample | InterpolateAtOffset => 2,
        _ => 1,
    }
}

/// By opcode, up to the highest that has a pattern.
static GRAMMARS: LazyLock<Vec<Option<Grammar>>> =
    LazyLock::new(|| (0..=Op::AtomicFAddEXT as u32).map(|opcode| Grammar::of(Op::from_u32(opcode)?)).collect());

#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Op,
    /// Where it starts, in words.
    pub at: usize,
    pub words: &'a [u32],
    /// 0 when there is none, as is `result`.
    pub ty: u32,
    pub result: u32,
    pub operands: &'a [u32],
    grammar: &'static Grammar,
}

impl<'a> Inst<'a> {
    #[inline(always)]
    fn read(grammars: &'static [Option<Grammar>], module: &'a [u32], at: usize) -> Checked<Self> {
        let first = module[at] as usize;
        let Some(Some(grammar)) = grammars.get(first & 0xFFFF) else { return Err(Fault("an opcode is unknown")) };
        let Some(words) = module.get(at..at + (first >> 16)) else { return Err(Fault("an instruction is cut short")) };
        let start = 1 + usize::from(grammar.has_type) + usize::from(grammar.has_result);
        let counted =
            words.len() >= start + usize::from(grammar.least) && words.len() <= start + usize::from(grammar.most);
        ensure(counted, "an instruction has the wrong number of operands")?;
        let ty = if grammar.has_type { words[1] } else { 0 };
        let result = if grammar.has_result { words[start - 1] } else { 0 };
        Ok(Self { op: grammar.op, at, words, ty, result, operands: &words[start..], grammar })
    }

    /// Reads again an instruction that [`instructions`] gave.
    pub fn again(module: &'a [u32], at: usize) -> Option<Self> {
        Self::read(&GRAMMARS, module, at).ok()
    }

    /// 0, which is no id, past the end.
    #[inline(always)]
    pub fn operand(&self, position: usize) -> u32 {
        if position < self.operands.len() { self.operands[position] } else { 0 }
    }

    pub fn has_result(&self) -> bool {
        self.grammar.has_result
    }

    /// Whether it declares a type or a constant.
    pub fn is_declaration(&self) -> bool {
        self.grammar.is_declaration
    }

    /// Visits the operands that are ids, but for those of `OpEntryPoint` and the cases of `OpSwitch`.
    #[inline(always)]
    pub fn try_for_each_id(&self, mut visit: impl FnMut(u32) -> Checked) -> Checked {
        let extracts = self.op == Op::SpecConstantOp && self.operands[0] == Op::CompositeExtract as u32;
        let mut ids = if extracts { 0b10 } else { self.grammar.ids };
        for &operand in self.operands {
            if ids & 1 != 0 {
                visit(operand)?;
            }
            ids >>= 1;
        }
        Ok(())
    }
}

/// The instructions of a module without its header. They end after the first fault.
pub fn instructions(body: &[u32]) -> impl Iterator<Item = Checked<Inst<'_>>> {
    let grammars = GRAMMARS.as_slice();
    let mut at = 0;
    std::iter::from_fn(move || {
        (at < body.len()).then(|| {
            let inst = Inst::read(grammars, body, at);
            at = inst.as_ref().map_or(body.len(), |inst| at + inst.words.len());
            inst
        })
    })
}

#[cfg(test)]
mod tests {
    use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};

    use super::*;

    #[test]
    fn the_patterns_are_those_of_the_specification() {
        use OperandKind::*;
        for official in INSTRUCTION_TABLE.iter() {
            let grammar = GRAMMARS.get(official.opcode as usize).copied().flatten();
            assert_eq!(grammar.is_some(), pattern(official.opcode).is_some(), "{}", official.opname);
            let Some(grammar) = grammar else { continue };
            let mut operands: Vec<_> = official.operands.iter().collect();
            for (kind, has) in [(IdResultType, grammar.has_type), (IdResult, grammar.has_result)] {
                assert_eq!(operands.iter().any(|operand| operand.kind == kind), has, "{}", official.opname);
                operands.retain(|operand| operand.kind != kind);
            }
            let least = operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
            assert_eq!(least, usize::from(grammar.least), "{}", official.opname);
            for (position, operand) in operands.iter().enumerate().filter(|_| grammar.op != Op::EntryPoint) {
                let is_id = matches!(operand.kind, IdRef | IdScope | IdMemorySemantics);
                assert_eq!(grammar.ids >> position & 1 == 1, is_id, "{}, operand {position}", official.opname);
            }
        }
        for official in GLSL_STD_450_INSTRUCTION_TABLE.iter() {
            let op = GlslStd450Op::from_u32(official.opcode.into()).unwrap();
            assert_eq!(glsl_operands(op), official.operands.len(), "{op:?}");
        }
    }
}
