//! Finds the functions that could stay functions.
//!
//! A function is *pure* if it only computes. It may have variables, read constant tables and function constants, and
//! read or write through pointers to its caller's variables. It keeps no pointer in memory and turns none into a
//! number, so every pointer in it leads to one of those.

use super::outline::{Outline, Outlines};
use crate::ir::{Cast, Contents, Function, GlobalId, Map, Module, Op, Space, Terminator, Type, Value};

/// The most globals that a call passes besides its arguments.
const MOST_GLOBALS: usize = 16;
/// No vector of Metal's has more lanes, but for a `simdgroup_matrix`, whose lanes lie in several threads.
const MOST_LANES: u32 = 16;
/// How far a pointer is followed back to where it came from.
const MOST_OFFSETS: usize = 16;

#[derive(Default)]
pub struct Purity {
    /// A bit for each parameter through which the function may write.
    written: u64,
    /// The globals that it reads and that have become variables, as function constants do.
    pub globals: Vec<GlobalId>,
}

impl Purity {
    pub fn writes(&self, parameter: usize) -> bool {
        self.written >> parameter & 1 == 1
    }

    /// `None` if the function is not pure. Those that it calls must have been looked at.
    pub fn of(
        module: &Module,
        f: &Function,
        outline: &Outline,
        outlines: &Outlines,
        variables: &Map<GlobalId, Value>,
    ) -> Option<Self> {
        if f.blocks[Function::ENTRY].params.len() > u64::BITS as usize {
            return None;
        }
        let mut purity = Self::default();
        for inst in f.values.values() {
            match inst.op {
                Op::Global(global) if variables.contains_key(&global) => purity.read(global)?,
                Op::Global(global) if !is_table(module, global) => return None,
                Op::FunctionAddress(_) => return None,
                _ if inst.ty == Type::pointer(Space::THREAD) || inst.ty == Type::pointer(Space::CONSTANT) => {}
                _ if !is_plain(module, inst.ty) => return None,
                _ => {}
            }
        }
        for block in outline.order.iter().map(|&block| &f.blocks[block]) {
            for &value in &block.insts {
                purity.note(f, value, outlines)?;
            }
            if matches!(block.terminator, Terminator::Return(Some(result)) if f.ty(result).is_pointer()) {
                return None;
            }
        }
        Some(purity)
    }

    fn read(&mut self, global: GlobalId) -> Option<()> {
        if !self.globals.contains(&global) {
            self.globals.push(global);
        }
        (self.globals.len() <= MOST_GLOBALS).then_some(())
    }

    fn note(&mut self, f: &Function, value: Value, outlines: &Outlines) -> Option<()> {
        match f.op(value) {
            Op::Cast(Cast::PointerToInt | Cast::IntToPointer | Cast::Space) => return None,
            Op::Load { .. } if f.ty(value).is_pointer() => return None,
            Op::Store { .. } if f.ty(f.arg(value, 1)).is_pointer() => return None,
            Op::Alloca { .. } => _ = f.bits_of(f.arg(value, 0))?,
            Op::Store { .. } | Op::MemCopy { .. } | Op::MemSet { .. } => self.write(f, f.arg(value, 0))?,
            Op::Call(callee) => {
                let callee = outlines.of.get(&callee)?.purity.as_ref()?;
                for &global in &callee.globals {
                    self.read(global)?;
                }
                for (position, &arg) in f.args(value).iter().enumerate().take(u64::BITS as usize) {
                    if f.ty(arg).is_pointer() && callee.writes(position) {
                        self.write(f, arg)?;
                    }
                }
            }
            Op::Load { .. } | Op::Offset { .. } | Op::Copy | Op::Select | Op::Cast(_) => {}
            Op::Binary(_) | Op::Int(_) | Op::Compare(_) | Op::Float(..) | Op::Math(..) | Op::FloatCompare(..) => {}
            Op::Horizontal(_) | Op::Pack(_) | Op::Unpack(_) | Op::Compose | Op::Shuffle(_) => {}
            Op::ExtractLane | Op::InsertLane | Op::ExtractMember(_) | Op::InsertMember(_) => {}
            _ => return None,
        }
        Some(())
    }

    fn write(&mut self, f: &Function, pointer: Value) -> Option<()> {
        let origin = origin(f, pointer);
        self.written |= match f.blocks[Function::ENTRY].params.iter().position(|&param| param == origin) {
            Some(position) => 1 << position,
            None if matches!(f.op(origin), Op::Alloca { .. }) => 0,
            None => u64::MAX,
        };
        (f.ty(pointer).space() == Some(Space::THREAD)).then_some(())
    }
}

/// The pointer that this one is an offset from.
pub fn origin(f: &Function, mut pointer: Value) -> Value {
    for _ in 0..MOST_OFFSETS {
        if matches!(f.op(pointer), Op::Offset { .. } | Op::Copy) {
            pointer = f.arg(pointer, 0);
        }
    }
    pointer
}

/// Whether a global holds numbers that never change.
pub fn is_table(module: &Module, global: GlobalId) -> bool {
    let global = &module.globals[global];
    let holds_numbers = match &global.contents {
        Contents::Zero => true,
        Contents::Bytes { pointers, .. } => pointers.is_empty(),
        _ => false,
    };
    holds_numbers && global.space == Space::CONSTANT
}

/// Whether a type has only numbers of the thread's own.
fn is_plain(module: &Module, ty: Type) -> bool {
    match ty {
        Type::Tuple(id) => module.tuples.members(id).iter().all(|member| is_plain(module, member.ty)),
        _ => ty.lane().space().is_none() && ty.lanes() <= MOST_LANES,
    }
}
