//! The other stage of a draw: it feeds a fragment function, or records what a vertex function gives.

use m2v_core::ir::{
    Argument, AttributeSource, Body, Builder, BuiltInInput, BuiltInOutput, DeclaredType, DeclaredVarying, Entry,
    Function, Interface, Interpolation, InterpolationMode, Member, Module, Number, NumericType, Op, Role, Space,
    Symbol, Terminator, Type,
};
use m2v_core::reflect::{ScalarType, Stage};
use m2v_core::{Api, Library, Options, Shader, VulkanVersion};

use super::{Field, TEXEL_BYTES, THREADS, WordKind};

// SPIR-V's numbers for built-ins.
pub const POSITION: u32 = 0;
pub const POINT_SIZE: u32 = 1;
const CLIP_DISTANCE: u32 = 3;
pub const LAYER: u32 = 9;
pub const VIEWPORT_INDEX: u32 = 10;

/// A function that is being built, with its interface.
#[derive(Default)]
struct Partner {
    module: Module,
    interface: Interface,
    f: Function,
}

impl Partner {
    /// Translates it for the API and the Vulkan version of the stage that it goes with.
    fn translate(self, stage: Stage, result: Type, other: &Shader) -> Shader {
        const SPIRV_1_3: u32 = 0x0001_0300;
        let Self { mut module, interface, f } = self;
        let params = f.blocks[Function::ENTRY].params.iter().map(|&param| f.ty(param)).collect();
        let function = module.functions.push(Symbol::new("partner".into(), params, result, Body::Defined(f)));
        let entry = module.entries.push(Entry { name: "partner".into(), stage, function, interface: Ok(interface) });
        let mut options = Options::default();
        if other.words[1] == SPIRV_1_3 {
            options.vulkan = VulkanVersion::V1_1;
        }
        if other.reflection.wgpu.is_some() {
            options.api = Api::Wgpu;
            let inputs = other.reflection.graphics.iter().flat_map(|graphics| &graphics.varyings);
            options
                .interpolation
                .extend(inputs.filter_map(|input| Some((key_of(input.location), input.interpolation?))));
        }
        Library::translate_module(&module, entry, &options).expect("a partner function translates").shader
    }
}

impl Field {
    /// An argument or result that carries it.
    fn argument(&self, role: Role) -> Argument {
        let scalar = match self.kind {
            WordKind::Float => ScalarType::F32,
            WordKind::Signed => ScalarType::I32,
            WordKind::Unsigned => ScalarType::U32,
        };
        Argument::new("", role, DeclaredType::Numeric(NumericType { scalar, lanes: self.lanes }))
    }
}

/// A varying whose key fixes its location.
fn flat_varying(location: u32) -> Role {
    let interpolation = Interpolation { mode: InterpolationMode::Flat, ..Interpolation::default() };
    Role::Varying(DeclaredVarying { key: key_of(location), interpolation, is_interpolant: false })
}

fn key_of(location: u32) -> String {
    format!("user(locn{location})")
}

/// A vertex function that hands on its attributes: the position, and then a varying for each location.
pub fn feeder(position: &Field, varyings: &[(&Field, u32)], fragment: &Shader) -> Shader {
    let position = (position, Role::Output(BuiltInOutput::Position { is_invariant: false }));
    let varyings = varyings.iter().map(|&(field, location)| (field, flat_varying(location)));
    let mut partner = Partner::default();
    let mut members = Vec::new();
    let mut values = Vec::new();
    for (index, (field, role)) in (0..).zip([position].into_iter().chain(varyings)) {
        let attribute = Role::Attribute { source: AttributeSource::Vertex, location: Number::Literal(index) };
        partner.interface.inputs.push(field.argument(attribute));
        partner.interface.outputs.push(field.argument(role));
        members.push(Member { offset: index * TEXEL_BYTES, ty: field.ty() });
        values.push(partner.f.add_param(Function::ENTRY, field.ty()));
    }
    let result = Type::Tuple(partner.module.tuples.intern(members).expect("a module has room for one struct"));
    let b = &mut Builder::new(&mut partner.f, Function::ENTRY);
    let outputs = b.push(Op::Compose, result, &values);
    b.finish(Terminator::Return(Some(outputs)), Function::ENTRY);
    partner.translate(Stage::Vertex, result, fragment)
}

/// A fragment function that stores each varying, given with its location and row, in `buffer(0)`.
pub fn recorder(varyings: &[(&Field, u32, u32)], vertex: &Shader) -> Shader {
    let mut partner = Partner::default();
    let inputs = &mut partner.interface.inputs;
    let b = &mut Builder::new(&mut partner.f, Function::ENTRY);
    inputs.push(Argument::untyped_buffer("rows", 0));
    let rows = b.f.add_param(Function::ENTRY, Type::pointer(Space::DEVICE));
    inputs.push(Argument::new("point", Role::Input(BuiltInInput::PrimitiveId), DeclaredType::Other));
    let point = b.f.add_param(Function::ENTRY, Type::I32);
    for &(field, location, row) in varyings {
        inputs.push(field.argument(flat_varying(location)));
        let value = b.f.add_param(Function::ENTRY, field.ty());
        let index = b.add_const(point, (row * THREADS).into());
        let texel = b.offset(rows, index, TEXEL_BYTES.into());
        b.store(texel, value, TEXEL_BYTES);
    }
    b.finish(Terminator::Return(None), Function::ENTRY);
    partner.translate(Stage::Fragment, Type::Void, vertex)
}

mod op {
    pub const ENTRY_POINT: u32 = 15;
    pub const TYPE_VECTOR: u32 = 23;
    pub const TYPE_POINTER: u32 = 32;
    pub const CONSTANT: u32 = 43;
    pub const CONSTANT_COMPOSITE: u32 = 44;
    pub const FUNCTION: u32 = 54;
    pub const VARIABLE: u32 = 59;
    pub const STORE: u32 = 62;
    pub const DECORATE: u32 = 71;
    pub const RETURN: u32 = 253;
}
const BUILT_IN: u32 = 11;
const FLAT: u32 = 14;
const LOCATION: u32 = 30;
const OUTPUT: u32 = 3;

/// Turns a vertex module's built-in outputs into varyings, and makes it draw every point at the
/// centre instead. It gives the location of each built-in, or `None` if there is no position.
pub fn expose_built_ins(words: &mut Vec<u32>, first_free: u32) -> Option<Vec<(u32, u32)>> {
    let (header, mut rest) = words.split_at(5);
    let mut insts = Vec::new();
    while let Some(&first) = rest.first() {
        insts.push((first & 0xFFFF, rest.split_off(..first as usize >> 16)?[1..].to_vec()));
    }
    let find = |op, test: &dyn Fn(&[u32]) -> bool| {
        insts.iter().find(|(found, operands)| *found == op && test(operands)).map(|(_, operands)| operands)
    };
    // The pointer type and its pointee.
    let types_of = |built_in| {
        let variable = find(op::DECORATE, &|operands| operands[1..] == [BUILT_IN, built_in])?[0];
        let pointer = find(op::VARIABLE, &|operands| operands[1] == variable)?[0];
        Some((pointer, find(op::TYPE_POINTER, &|operands| operands[0] == pointer)?[2]))
    };
    let (to_vector, vector) = types_of(POSITION)?;
    let float = find(op::TYPE_VECTOR, &|operands| operands[0] == vector)?[1];
    // A module for wgpu may give no size.
    let to_float = types_of(POINT_SIZE).map(|(pointer, _)| pointer);
    let [position, size, zero, one, centre, bound] = std::array::from_fn(|n| header[3] + n as u32);

    let mut module = vec![header[0], header[1], header[2], bound, header[4]];
    let mut push =
        |op: u32, operands: &[u32]| module.extend([(operands.len() as u32 + 1) << 16 | op].iter().chain(operands));
    let mut locations = Vec::new();
    let mut next = first_free;
    let mut has_declared = false;
    for (op, mut operands) in insts {
        match (op, &mut operands[..]) {
            (op::ENTRY_POINT, _) => operands.extend([position].into_iter().chain(to_float.map(|_| size))),
            (
                op::DECORATE,
                [variable, kind @ BUILT_IN, number @ (POSITION | POINT_SIZE | CLIP_DISTANCE | LAYER | VIEWPORT_INDEX)],
            ) => {
                match *number {
                    POSITION => push(op, &[position, BUILT_IN, POSITION]),
                    POINT_SIZE => push(op, &[size, BUILT_IN, POINT_SIZE]),
                    _ => {}
                }
                push(op, &[*variable, FLAT]);
                locations.push((*number, next));
                let taken = if *number == CLIP_DISTANCE { 8 } else { 1 };
                (*kind, *number, next) = (LOCATION, next, next + taken);
            }
            (op::FUNCTION, _) if !std::mem::replace(&mut has_declared, true) => {
                push(op::CONSTANT, &[float, zero, 0]);
                push(op::CONSTANT, &[float, one, 1f32.to_bits()]);
                push(op::CONSTANT_COMPOSITE, &[vector, centre, zero, zero, zero, one]);
                push(op::VARIABLE, &[to_vector, position, OUTPUT]);
                if let Some(pointer) = to_float {
                    push(op::VARIABLE, &[pointer, size, OUTPUT]);
                }
            }
            (op::RETURN, _) => {
                push(op::STORE, &[position, centre]);
                if to_float.is_some() {
                    push(op::STORE, &[size, one]);
                }
            }
            _ => {}
        }
        push(op, &operands);
    }
    *words = module;
    Some(locations)
}
