//! Removes pointers, since Vulkan's SPIR-V cannot cast them, store them or do arithmetic on them.
//!
//! A *root* is an object that a pointer may lead into, such as a buffer or a variable, and `analysis::roots` finds the
//! roots of each pointer. A pointer becomes a byte *offset* from the start of its root. If it has several roots it also
//! gets a *tag*, which says at run time which one it is in. Each root becomes a *storage*, and an access reads or
//! writes a *view*, which is that storage seen as an array of one type. An access through several roots is a switch on
//! the tag.
//!
//! **Needs** an expanded function without SIMD operations or thread positions. **Leaves** it pointer-free. Handles are
//! pointers too: each becomes a number and a place, which `textures` then lowers. If a pointer leads to no known root,
//! the pass declines the plan, and the cascade tries again with device addresses.
//!
//! ```text
//! %p = select %c, %a, %b              %tag = select %c, 2, 3
//! %q = offset.stride.4 %p, %i    =>   switch %tag
//! %x = load %q                          2: %x = read.view0 %i
//!                                       3: %x = read.view1 %i
//! ```
//!
//! Offsets have 64 bits here. Only stores and atomics on buffers look at the high half, to skip an offset that would
//! wrap onto live data. Elsewhere `numbers` never builds that half.
//!
//! See SPIR-V, "Universal Validation Rules", for what the logical addressing model forbids.

mod access;
mod atomics;
mod identity;
mod storage;

use self::access::Cell;
use self::identity::Identities;
use self::storage::Placements;
use crate::analysis::roots::{Root, RootId, Roots};
use crate::error::{Error, Result};
use crate::ir::{
    Builder, Cast, Edge, Function, GraphicsOp, IntCompare, LocationId, Lowering, Machine, Op, Parts, Placeholder,
    Rewrite, Sign, Space, Terminator, Type, Value, print,
};
use crate::reflect::DeclineReason;
use crate::state::{HandleOrigin, Input, Plan, Probes, Resources, Stop};

pub fn lower(
    f: &mut Function,
    input: Input,
    probes: &Probes,
    plan: Plan,
    resources: &mut Resources,
) -> Result<(), Stop> {
    let roots = Roots::trace(f, input, probes)?;
    if roots.needs_addresses() && !plan.relaxed.addresses {
        return Err(Stop::Declined(DeclineReason::UntracedPointer));
    }
    let placements = storage::place_all(f, &roots, input, plan, resources)?;
    let identities = Identities::new(f, &roots, &mut resources.memory);
    let mut pass = Pointers { parts: Parts::new(f), roots: &roots, placements, identities, input, resources };
    Ok(f.lower(&mut pass)?)
}

/// What a pointer becomes.
#[derive(Clone, Copy)]
struct Pointer {
    /// An i64: bytes from the root's start, or the address itself. For a handle it is the element,
    /// or the bits that a buffer held.
    offset: Value,
    /// An i32: the root's number.
    tag: Value,
}

struct Pointers<'a> {
    input: Input<'a>,
    resources: &'a mut Resources,
    roots: &'a Roots,
    placements: Placements,
    identities: Identities,
    /// The offset and the tag of each pointer so far.
    parts: Parts,
}

/// Builds the code for one root, and gives its result if it has one.
type Arm<'a, Pass> = dyn FnMut(&mut Pass, &mut Builder, RootId) -> Result<Option<Value>> + 'a;

impl<'a> Pointers<'a> {
    /// The tag of a pointer that has only one root.
    fn only_tag(&self, f: &mut Function, value: Value) -> Value {
        f.constant(Type::I32, self.roots.of(value).first().map_or(0, |root| root.0.into()))
    }

    fn get(&self, f: &mut Function, value: Value) -> Pointer {
        match *self.parts.get(value) {
            [offset, tag] => Pointer { offset, tag },
            _ if matches!(f.op(value), Op::Undef) => Pointer { offset: f.undef(Type::I64), tag: f.undef(Type::I32) },
            _ => Pointer { offset: f.constant(Type::I64, 0), tag: self.only_tag(f, value) },
        }
    }

    /// The pointer as an i64.
    fn integer(&self, b: &mut Builder, value: Value) -> Value {
        let pointer = self.get(b.f, value);
        self.identities.encode(b, self.roots.of(value), pointer)
    }

    /// Runs `arm` for the root that the tag names, and gives its result if `ty` is not void.
    fn for_each_root(
        &mut self,
        b: &mut Builder,
        roots: &[RootId],
        tag: Value,
        ty: Type,
        arm: &mut Arm<Self>,
    ) -> Result<Option<Value>> {
        let Some((&root, others)) = roots.split_first() else {
            // Only an undefined or null pointer leads nowhere.
            return Ok((ty != Type::Void).then(|| b.f.undef(ty)));
        };
        if others.is_empty() {
            return arm(self, b, root);
        }
        // An operation with several handles nests these switches.
        b.f.check_budget()?;
        let join = b.f.add_block();
        let arms: Vec<_> = roots.iter().map(|_| b.f.add_block()).collect();
        let cases = others.iter().map(|root| root.0.into()).collect();
        let edges = arms.iter().map(|&arm| Edge::to(arm)).collect();
        b.finish(Terminator::Switch { value: tag, cases, edges }, join);
        for (&root, block) in roots.iter().zip(arms) {
            b.block = block;
            let result = arm(self, b, root)?;
            b.finish(Terminator::Jump(Edge::new(join, result.into_iter().collect())), join);
        }
        Ok((ty != Type::Void).then(|| b.f.add_param(join, ty)))
    }

    /// Lowers a load, store or atomic. A pointer goes to and from memory as an i64.
    fn access(&mut self, b: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let op = b.f.op(inst);
        let address = b.f.arg(inst, 0);
        let pointer = self.get(b.f, address);
        let ty = if b.ty(inst).is_pointer() { Type::I64 } else { b.ty(inst) };
        let mut operands = [address; 2];
        for (position, operand) in operands.iter_mut().enumerate().take(b.f.args(inst).len() - 1) {
            let arg = b.f.arg(inst, position + 1);
            *operand = if b.ty(arg).is_pointer() { self.integer(b, arg) } else { arg };
        }
        let operands = &operands[..b.f.args(inst).len() - 1];
        let roots = self.roots.accessed(b.f, address);
        self.for_each_root(b, &roots, pointer.tag, ty, &mut |this, b, root| {
            let mut cell = Cell::new(
                b.f,
                &this.placements,
                root,
                pointer.offset,
                &mut this.resources.memory,
                this.input.options.target(),
            )?;
            Ok(match op {
                Op::Load { align, .. } => Some(cell.load(b, ty, align)),
                Op::Store { align, .. } => {
                    cell.store(b, operands[0], align);
                    None
                }
                Op::Atomic(atomic) => cell.atomic(b, atomic, ty, operands)?,
                _ => None,
            })
        })
    }

    /// Copies a texture or ray operation for each handle that its operands can be, from `position` on. In each copy a
    /// handle's number takes its position, and its place is appended.
    fn resolve_handles(
        &mut self,
        b: &mut Builder,
        (inst, op): (Value, GraphicsOp),
        args: &[Value],
        position: usize,
    ) -> Result<Option<Value>> {
        let ty = b.ty(inst);
        let Some(position) = (position..args.len()).find(|&later| b.ty(args[later]).is_pointer()) else {
            let result = b.push(Op::Graphics(op), ty, args);
            return Ok((ty != Type::Void).then_some(result));
        };
        let pointer = self.get(b.f, args[position]);
        let roots = self.roots;
        let unresolved =
            || Error::unsupported("a texture, sampler or acceleration structure that is no argument and in no buffer");
        let origin = |root| match roots.root(root) {
            Root::Handle(number) => Ok(HandleOrigin::Declared(number)),
            Root::Global(global) => Ok(HandleOrigin::Global(global)),
            Root::Address => Ok(HandleOrigin::Stored),
            Root::Null => Ok(HandleOrigin::Null),
            _ => Err(unresolved()),
        };
        // A load at a run-time index seems to give any handle or pointer that the memory holds. Those of the wrong type
        // are dropped, unless only null would be left: then `textures` can say what is wrong with them.
        let handles = &self.resources.handles;
        let (fitting, others): (Vec<_>, _) = (roots.of(args[position]).iter())
            .partition(|&&root| origin(root).is_ok_and(|origin| handles.fits(origin, op, position, ty)));
        let is_null = fitting.iter().all(|&root| root == RootId::NULL);
        let candidates = if is_null && !others.is_empty() { others } else { fitting };
        if candidates.is_empty() {
            return Err(unresolved());
        }
        self.for_each_root(b, &candidates, pointer.tag, ty, &mut |this, b, root| {
            let mut args = args.to_vec();
            args[position] = b.i32(this.resources.handles.handle(this.input.module, origin(root)?)?);
            args.push(pointer.offset);
            this.resolve_handles(b, (inst, op), &args, position + 1)
        })
    }

    fn compare(&mut self, b: &mut Builder, op: IntCompare, [left, right]: [Value; 2]) -> Value {
        if self.roots.of(left).len() == 1 && self.roots.of(left) == self.roots.of(right) {
            // Drivers count the rounds of a loop over a variable only if its counter is one word.
            let is_small = matches!(b.ty(left).space(), Some(Space::THREAD | Space::THREADGROUP));
            let [left, right] = [left, right].map(|pointer| {
                let offset = self.get(b.f, pointer).offset;
                b.resize_unsigned(offset, if is_small { Type::I32 } else { Type::I64 })
            });
            return b.compare(op.signed(), left, right);
        }
        let [left, right] = [left, right].map(|pointer| self.integer(b, pointer));
        b.compare(op, left, right)
    }

    /// Lowers an instruction that gives a pointer.
    fn pointer(&mut self, b: &mut Builder, value: Value) -> Result<Pointer> {
        let tag = |b: &mut Builder| self.only_tag(b.f, value);
        Ok(match b.f.op(value) {
            Op::Alloca { .. } | Op::Placeholder(Placeholder::StageMemory) => Pointer { offset: b.i64(0), tag: tag(b) },
            Op::Placeholder(Placeholder::Argument(_)) => {
                let offset = match self.placements.offset_at(self.roots.of(value)[0], &self.resources.memory) {
                    Some(at) => b.op(Op::Machine(Machine::PushConstant(at)), Type::I32, &[]),
                    None => b.i32(0),
                };
                Pointer { offset: b.resize_unsigned(offset, Type::I64), tag: tag(b) }
            }
            Op::Placeholder(Placeholder::Handle(_)) => {
                Pointer { offset: b.resize_unsigned(b.f.arg(value, 0), Type::I64), tag: tag(b) }
            }
            Op::Copy | Op::Cast(Cast::Space | Cast::Bits) if b.ty(b.f.arg(value, 0)).is_pointer() => {
                self.get(b.f, b.f.arg(value, 0))
            }
            Op::Offset { stride } => {
                let base = self.get(b.f, b.f.arg(value, 0));
                let index = b.resize(b.f.arg(value, 1), Type::I64, Sign::Signed);
                let bytes = b.mul_const(index, stride);
                Pointer { offset: b.add(base.offset, bytes), ..base }
            }
            Op::Select => {
                let [condition, yes, no] = b.f.operands(value);
                let yes = self.get(b.f, yes);
                let no = self.get(b.f, no);
                Pointer {
                    offset: b.select(condition, yes.offset, no.offset),
                    tag: b.select(condition, yes.tag, no.tag),
                }
            }
            Op::Cast(Cast::IntToPointer) => {
                let integer = b.resize_unsigned(b.f.arg(value, 0), Type::I64);
                self.identities.decode(b, self.roots.of(value), integer)
            }
            Op::Load { .. } => {
                let integer = self.access(b, value)?.unwrap_or(value);
                self.identities.decode(b, self.roots.of(value), integer)
            }
            _ => return Err(self.unexpected(b.f, value)),
        })
    }

    fn unexpected(&self, f: &Function, value: Value) -> Error {
        Error::unsupported(format!("a pointer in `{}`", print::op(self.input.module, f.op(value))))
    }

    fn rewrite(&mut self, b: &mut Builder, value: Value) -> Result<Rewrite> {
        if b.ty(value).is_pointer() {
            let Pointer { offset, tag } = self.pointer(b, value)?;
            self.parts.set(value, &[offset, tag]);
            return Ok(Rewrite::Remove);
        }
        let result = match b.f.op(value) {
            Op::Load { .. } | Op::Store { .. } | Op::Atomic(_) => self.access(b, value)?,
            Op::Compare(op) => Some(self.compare(b, op, b.f.operands(value))),
            Op::Cast(Cast::PointerToInt) => {
                let integer = self.integer(b, b.f.arg(value, 0));
                Some(b.resize_unsigned(integer, b.ty(value)))
            }
            Op::Graphics(op) => {
                let args = b.f.args(value).to_vec();
                self.resolve_handles(b, (value, op), &args, 0)?
            }
            _ => return Err(self.unexpected(b.f, value)),
        };
        Ok(result.map_or(Rewrite::Remove, Rewrite::With))
    }
}

impl Lowering for Pointers<'_> {
    type Error = Error;

    #[inline]
    fn inst(&mut self, b: &mut Builder, value: Value) -> Result<Rewrite> {
        if !b.ty(value).is_pointer() && !b.f.takes(value, Type::is_pointer) {
            return Ok(Rewrite::Keep);
        }
        self.rewrite(b, value).map_err(|error| error.at(self.input.module.source_line(b.location)))
    }

    fn param(&mut self, f: &mut Function, param: Value, out: &mut Vec<Value>) {
        if !f.ty(param).is_pointer() {
            return out.push(param);
        }
        let mut new = |f: &mut Function, ty| {
            let param = f.create(Op::Param, ty, &[], LocationId::UNKNOWN);
            out.push(param);
            param
        };
        let offset = new(f, Type::I64);
        let tag = if self.roots.of(param).len() > 1 { new(f, Type::I32) } else { self.only_tag(f, param) };
        self.parts.set(param, &[offset, tag]);
    }

    fn argument(&mut self, b: &mut Builder, arg: Value, param: Value, out: &mut Vec<Value>) -> Result<()> {
        if b.ty(param).is_pointer() {
            let Pointer { offset, tag } = self.get(b.f, arg);
            out.push(offset);
            if self.roots.of(param).len() > 1 {
                out.push(tag);
            }
        } else {
            out.push(arg);
        }
        Ok(())
    }
}
