//! The sections of a module, and its interned types and constants.

use spirv::{Decoration, ExecutionMode, Op, StorageClass};

use crate::ir::{Map, Scalar, Type};

/// Ids that every module has.
pub const GLSL: u32 = 1;
pub const MAIN: u32 = 2;

/// Instructions in a row.
#[derive(Default)]
pub struct Section(pub Vec<u32>);

impl Section {
    #[inline(always)]
    pub fn push(&mut self, op: Op, operands: &[u32]) {
        self.push_parts(op, operands, &[]);
    }

    #[inline(always)]
    pub fn push_parts(&mut self, op: Op, first: &[u32], rest: &[u32]) {
        self.0.push(((1 + first.len() + rest.len()) as u32) << 16 | op as u32);
        self.0.extend_from_slice(first);
        // A loop beats a call of `memcpy` for the few words that most instructions have.
        for &word in rest {
            self.0.push(word);
        }
    }
}

/// A module in the making. Its sections grow side by side, so that code can declare a type or constant as it needs one.
#[derive(Default)]
pub struct Assembler {
    /// How many ids have been made besides the fixed ones.
    made: u32,
    pub modes: Section,
    pub decorations: Section,
    pub globals: Section,
    /// The functions that are finished. The last two sections belong to the one being written.
    pub functions: Section,
    pub locals: Section,
    pub code: Section,
    /// Every global variable.
    pub variables: Vec<(u32, StorageClass)>,
    /// The common types, in the order of `ty`'s match; 0 until declared.
    scalars: [u32; 4],
    /// The id of `0u`, which most accesses name; 0 until declared.
    zero: u32,
    types: Map<Type, u32>,
    pointers: Map<(StorageClass, u32), u32>,
    declarations: Map<(Op, Vec<u32>), u32>,
    constants: Map<(Type, u64), u32>,
}

impl Assembler {
    #[inline]
    pub fn id(&mut self) -> u32 {
        self.made += 1;
        MAIN + self.made
    }

    pub fn bound(&self) -> u32 {
        MAIN + self.made + 1
    }

    /// A new type, such as one that is to be decorated.
    pub fn fresh_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        self.globals.push_parts(op, &[id], operands);
        id
    }

    /// The one type with these operands.
    pub fn shared_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let key = (op, operands.to_vec());
        if let Some(&id) = self.declarations.get(&key) {
            return id;
        }
        let id = self.fresh_type(op, operands);
        self.declarations.insert(key, id);
        id
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> u32 {
        let common = match ty {
            Type::Scalar(Scalar::Int(32)) => 0,
            Type::Scalar(Scalar::Float) => 1,
            Type::Scalar(Scalar::Int(1)) => 2,
            Type::Scalar(Scalar::Half) => 3,
            _ => return self.uncommon_type(ty),
        };
        if self.scalars[common] == 0 {
            self.scalars[common] = self.uncommon_type(ty);
        }
        self.scalars[common]
    }

    /// A type that SPIR-V lacks is written as void, which the module check then rejects.
    fn uncommon_type(&mut self, ty: Type) -> u32 {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        let id = match ty {
            Type::BOOL => self.shared_type(Op::TypeBool, &[]),
            Type::I8 | Type::I16 | Type::I32 | Type::I64 => self.shared_type(Op::TypeInt, &[ty.bits(), 0]),
            Type::F16 | Type::F32 => self.shared_type(Op::TypeFloat, &[ty.bits()]),
            Type::Vector(..) => {
                let lane = self.ty(ty.lane());
                self.shared_type(Op::TypeVector, &[lane, ty.lanes()])
            }
            _ => self.shared_type(Op::TypeVoid, &[]),
        };
        self.types.insert(ty, id);
        id
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: u32) -> u32 {
        if let Some(&id) = self.pointers.get(&(class, pointee)) {
            return id;
        }
        let id = self.fresh_type(Op::TypePointer, &[class as u32, pointee]);
        self.pointers.insert((class, pointee), id);
        id
    }

    /// A new constant, specialization constant or undefined value.
    pub fn global(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.globals.push_parts(op, &[ty, id], operands);
        id
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> u32 {
        if let Some(&id) = self.constants.get(&(ty, bits)) {
            return id;
        }
        let type_id = self.ty(ty);
        let id = match ty {
            Type::BOOL => self.global(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, type_id, &[]),
            Type::I64 => self.global(Op::Constant, type_id, &[bits as u32, (bits >> 32) as u32]),
            _ => self.global(Op::Constant, type_id, &[bits as u32]),
        };
        self.constants.insert((ty, bits), id);
        id
    }

    /// The value of any type whose bits are all zero.
    pub fn null(&mut self, ty: u32) -> u32 {
        let key = (Op::ConstantNull, vec![ty]);
        if let Some(&id) = self.declarations.get(&key) {
            return id;
        }
        let id = self.global(Op::ConstantNull, ty, &[]);
        self.declarations.insert(key, id);
        id
    }

    pub fn u32(&mut self, value: u32) -> u32 {
        if value != 0 {
            return self.constant(Type::I32, value.into());
        }
        if self.zero == 0 {
            self.zero = self.constant(Type::I32, 0);
        }
        self.zero
    }

    pub fn variable(&mut self, class: StorageClass, pointee: u32, initialiser: Option<u32>) -> u32 {
        let pointer = self.pointer_type(class, pointee);
        let id = self.id();
        let section = if class == StorageClass::Function { &mut self.locals } else { &mut self.globals };
        section.push_parts(Op::Variable, &[pointer, id, class as u32], initialiser.as_slice());
        if class != StorageClass::Function {
            self.variables.push((id, class));
        }
        id
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration, operands: &[u32]) {
        self.decorations.push_parts(Op::Decorate, &[id, decoration as u32], operands);
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        self.modes.push_parts(Op::ExecutionMode, &[MAIN, mode as u32], operands);
    }

    /// An instruction with a result, in the code.
    #[inline]
    pub fn inst(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.code.push_parts(op, &[ty, id], operands);
        id
    }

    /// Like [`inst`](Self::inst), with the result's type as the IR has it.
    #[inline]
    pub fn typed(&mut self, op: Op, ty: Type, operands: &[u32]) -> u32 {
        let ty = self.ty(ty);
        self.inst(op, ty, operands)
    }
}
