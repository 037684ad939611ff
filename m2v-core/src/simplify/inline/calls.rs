//! Builds the call of a shared function, and the helper that it calls.
//!
//! A helper takes only words. So where an argument points into a variable, the caller passes that whole variable, and
//! the helper makes a copy of its own. If it may change the copy, it gives that back. Arguments that point into one
//! variable therefore overlap in the helper as they did in the caller. A function has one helper for each such
//! arrangement, and is inlined where a pointer leads elsewhere.
//!
//! ```text
//! call square, v, v + 4        =>        low = call.helper0 (load v), (load v + 4)
//!                                        store v, low
//!                                        store v + 4, (returned.1 low)
//! ```

use super::Inliner;
use super::purity::is_table;
use crate::error::Result;
use crate::ir::{
    Builder, FunctionId, GlobalId, HelperId, MOST_HELPER_WORDS, Member, Module, Op, Space, Type, Value, bits,
    word_count,
};

/// Past this many helpers, calls that would need another are inlined.
const MOST_HELPERS: usize = 1000;

/// A helper that some call needs.
#[derive(Clone, PartialEq)]
pub struct Request {
    function: FunctionId,
    arguments: Vec<Passed>,
    /// The globals that the function reads, each with its position among the variables.
    globals: Vec<(GlobalId, usize)>,
    variables: Vec<Variable>,
    pub parameters: u32,
    pub results: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Value,
    /// A pointer to this byte of the variable at this position.
    Variable(usize, i64),
    Table(GlobalId, i64),
}

#[derive(Clone, Copy, PartialEq)]
struct Variable {
    size: u32,
    align: u32,
    pointer: Type,
    is_written: bool,
}

impl Variable {
    /// The offset and the type of each piece that travels as a word.
    fn pieces(self) -> impl Iterator<Item = (u64, Type)> {
        let whole = u64::from(self.size & !3);
        let words = (0..whole).step_by(4).map(|offset| (offset, Type::I32));
        words.chain((whole..self.size.into()).map(|offset| (offset, Type::I8)))
    }

    fn word_count(self) -> u32 {
        self.size / 4 + self.size % 4
    }

    fn load(self, b: &mut Builder, start: Value, words: &mut Vec<Value>) {
        for (offset, ty) in self.pieces() {
            let pointer = b.offset_bytes(start, offset);
            let piece = b.load(ty, pointer, bits::align_at(self.align, offset));
            b.split_into_words(piece, words);
        }
    }

    fn store(self, b: &mut Builder, start: Value, words: &mut &[Value]) {
        for (offset, ty) in self.pieces() {
            let pointer = b.offset_bytes(start, offset);
            let piece = b.join_words(words, ty);
            b.store(pointer, piece, bits::align_at(self.align, offset));
        }
    }
}

impl Inliner<'_> {
    /// Calls a helper and gives the function's result, or gives `None` if the call is to be inlined.
    pub(super) fn call_shared(&mut self, b: &mut Builder, function: FunctionId, args: &[Value]) -> Option<Value> {
        let (request, starts) = self.request(b, function, args)?;
        let mut words = Vec::new();
        let helper = self.helper_for(&request)?;
        for (&arg, _) in args.iter().zip(&request.arguments).filter(|&(_, &passed)| passed == Passed::Value) {
            split(b, self.module, arg, &mut words);
        }
        for (variable, &start) in request.variables.iter().zip(&starts) {
            variable.load(b, start, &mut words);
        }
        let results = b.call_helper(helper, &words, request.results);
        let results = &mut results.as_slice();
        for (variable, &start) in request.variables.iter().zip(&starts).filter(|(variable, _)| variable.is_written) {
            variable.store(b, start, results);
        }
        let ty = self.module.functions[function].result;
        Some(if ty == Type::Void { Value::NONE } else { join(b, self.module, results, ty) })
    }

    /// What the call needs, and where each of its variables starts.
    fn request(&self, b: &Builder, function: FunctionId, args: &[Value]) -> Option<(Request, Vec<Value>)> {
        let outline = self.outlines.of.get(&function).filter(|outline| outline.is_shared)?;
        let purity = outline.purity.as_ref()?;
        let mut starts = Vec::new();
        let mut variables: Vec<Variable> = Vec::new();
        let mut position_of = |start: Value, is_written: bool| {
            let Op::Alloca { size, align } = b.f.op(start) else { return None };
            let position = starts.iter().position(|&known| known == start).unwrap_or(starts.len());
            if position == starts.len() {
                let size = b.f.bits_of(b.f.arg(start, 0))?.checked_mul(size.into())?;
                let size = u32::try_from(size).ok().filter(|&size| size <= 4 * MOST_HELPER_WORDS)?;
                starts.push(start);
                variables.push(Variable { size, align, pointer: b.ty(start), is_written: false });
            }
            variables[position].is_written |= is_written && b.ty(start).space() == Some(Space::THREAD);
            Some(position)
        };

        let mut parameters = 0;
        let mut arguments = Vec::new();
        for (position, &arg) in args.iter().enumerate() {
            let (start, offset) = b.f.split_offset(arg);
            arguments.push(match b.f.op(start) {
                _ if !b.ty(arg).is_pointer() => {
                    parameters += words_of(self.module, b.ty(arg));
                    Passed::Value
                }
                Op::Global(global) if is_table(self.module, global) => Passed::Table(global, offset),
                _ => Passed::Variable(position_of(start, purity.writes(position))?, offset),
            });
        }
        let mut globals = Vec::new();
        for &global in &purity.globals {
            let start = *self.variables.get(&global)?;
            // One in thread memory may be written.
            globals.push((global, position_of(start, true)?));
        }

        let mut results = words_of(self.module, self.module.functions[function].result);
        for variable in &variables {
            parameters += variable.word_count();
            results += if variable.is_written { variable.word_count() } else { 0 };
        }
        let fits = parameters <= MOST_HELPER_WORDS && (1..=MOST_HELPER_WORDS).contains(&results);
        fits.then_some((Request { function, arguments, globals, variables, parameters, results }, starts))
    }

    fn helper_for(&mut self, request: &Request) -> Option<HelperId> {
        let requests = &mut self.progress.requests;
        let known = requests.iter().find(|(_, known)| *known == request).map(|(id, _)| id);
        known.or_else(|| (requests.len() < MOST_HELPERS).then(|| requests.push(request.clone())))
    }

    /// Builds the other side of [`Self::call_shared`].
    pub(super) fn build_helper(&mut self, b: &mut Builder, request: &Request) -> Result<()> {
        let words = b.parameters(request.parameters);
        let words = &mut words.as_slice();
        let one = b.i32(1);
        let mut starts = Vec::new();
        for &Variable { size, align, pointer, .. } in &request.variables {
            starts.push(b.push(Op::Alloca { size, align }, pointer, &[one]));
        }
        let mut args = Vec::new();
        for (&passed, &ty) in request.arguments.iter().zip(&self.module.functions[request.function].params) {
            args.push(match passed {
                Passed::Value => join(b, self.module, words, ty),
                Passed::Variable(position, offset) => b.offset_bytes(starts[position], offset as u64),
                Passed::Table(global, offset) => {
                    let start = b.f.intern(Op::Global(global), ty);
                    b.offset_bytes(start, offset as u64)
                }
            });
        }
        for (variable, &start) in request.variables.iter().zip(&starts) {
            variable.store(b, start, words);
        }
        for &(global, position) in &request.globals {
            self.variables.insert(global, starts[position]);
        }

        let result = self.call(b, request.function, &args)?;
        let mut results = Vec::new();
        for (variable, &start) in request.variables.iter().zip(&starts).filter(|(variable, _)| variable.is_written) {
            variable.load(b, start, &mut results);
        }
        if let Some(result) = result {
            split(b, self.module, result, &mut results);
        }
        b.give(&results);
        Ok(())
    }
}

fn members(module: &Module, ty: Type) -> Option<&[Member]> {
    if let Type::Tuple(id) = ty { Some(module.tuples.members(id)) } else { None }
}

fn words_of(module: &Module, ty: Type) -> u32 {
    match members(module, ty) {
        Some(members) => members.iter().map(|member| word_count(member.ty)).sum(),
        None if ty == Type::Void => 0,
        None => word_count(ty),
    }
}

fn split(b: &mut Builder, module: &Module, value: Value, words: &mut Vec<Value>) {
    let Some(members) = members(module, b.ty(value)) else { return b.split_into_words(value, words) };
    for (position, member) in (0..).zip(members) {
        let member = b.op(Op::ExtractMember(position), member.ty, &[value]);
        b.split_into_words(member, words);
    }
}

fn join(b: &mut Builder, module: &Module, words: &mut &[Value], ty: Type) -> Value {
    let Some(members) = members(module, ty) else { return b.join_words(words, ty) };
    let members: Vec<Value> = members.iter().map(|member| b.join_words(words, member.ty)).collect();
    b.push(Op::Compose, ty, &members)
}
