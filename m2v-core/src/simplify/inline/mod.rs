//! Builds the function that the other passes work on: the static initialisers, and then the entry point, with its calls
//! inlined.
//!
//! With no calls left, each pointer can be traced to its buffer or variable, and each barrier has one place. A global
//! in constant or thread memory that the initialisers touch becomes a variable of the thread, and so does each function
//! constant. `promote` then turns them into plain values.
//!
//! Only where that would multiply a large kernel do some [pure](purity) functions stay, as *helpers*. [`sharing`]
//! chooses them, and [`calls`] builds both sides of such a call.
//!
//! **Needs** an empty function, and the module as it was read.
//! **Leaves** the entry point's arguments as `Placeholder::Argument`. Calls of declarations stay, and so do recursive
//! calls past a given depth. Constants may yet remove them, and `refuse` names those that survive.
//!
//! ```text
//! twice(x):  return add x, x                 p = argument.0
//! main(p):   y = call twice, (load p)   =>   x = load p
//!            store p, y                      y = add x, x
//!                                            store p, y
//! ```

mod calls;
mod outline;
mod purity;
mod sharing;

pub use sharing::{Sharing, passes_address};

use self::calls::Request;
use self::outline::{Outline, Outlines, too_deep};
use super::function_constants::{self, Supplied};
use crate::error::{Error, Result};
use crate::ir::{
    BlockId, Body, Builder, Contents, Edge, Function, FunctionId, GlobalId, HelperId, LocationId, Map, Module, Op,
    Placeholder, Space, Table, Terminator, Type, Value, Volatility,
};
use crate::limits;
use crate::state::Input;

/// What the entry point's code needs besides itself: the helpers that it calls, which [`Self::fill`] builds.
pub struct Inlining<'a> {
    module: &'a Module,
    outlines: Outlines,
    progress: Progress,
}

/// What all the functions of one translation have in common.
struct Progress {
    requests: Table<HelperId, Request>,
    /// How often a function may be copied inside itself.
    recursion: u32,
    /// The size that may still be copied.
    room: u64,
}

/// Fills `f`, which is empty. A function is copied at most `recursion` times inside itself.
pub fn inline<'a>(f: &mut Function, input: Input<'a>, recursion: u32, sharing: Sharing) -> Result<Inlining<'a>> {
    let module = input.module;
    // A file may have thousands of entry points, so nothing here goes over all of its functions.
    let mut outlines = Outlines::default();
    let mut before_entry = 0;
    for &function in &module.initialisers {
        before_entry += outlines.measure(module, function, 0)?.size;
    }
    let entry_size = outlines.measure(module, input.entry.function, 0)?.size;
    let total = before_entry + entry_size;
    if before_entry > limits::INLINED_SIZE {
        return Err(too_large());
    }

    f.reserve(3 * total.min(1 << 14) as usize);
    f.blocks.reserve(total.min(1 << 14) as usize / 4);
    // The entry block is kept for the variables of globals, which are added as the initialisers turn out to need them.
    let body = f.add_block();
    let mut b = Builder::new(f, Function::ENTRY);
    // Deeper tries only look for a proof, so they give up early.
    let is_first_try = recursion == limits::RECURSION_DEPTHS[0];
    let room =
        if is_first_try { limits::INLINED_SIZE } else { limits::INLINED_SIZE.min(total + limits::RECURSIVE_COPIES) };
    let mut progress = Progress { requests: Table::default(), recursion, room };
    let mut inliner = Inliner { initialising: true, ..Inliner::new(module, &outlines, &mut progress) };
    for constant in &module.constants {
        let Supplied { variable, defined } = function_constants::supply(&mut b, module, constant, input.options)?;
        inliner.variables.insert(constant.global, variable);
        inliner.defined.insert(variable, defined);
    }
    b.finish(Terminator::Jump(Edge::to(body)), body);

    for &initialiser in &module.initialisers {
        inliner.call(&mut b, initialiser, &[])?;
    }
    // The interface may depend on these, as a texture's slot does on a constant. `probes` reads what they fold to.
    for global in input.computed_globals() {
        let ty = if module.globals[global].size < 4 { Type::I8 } else { Type::I32 };
        let variable = inliner.global(b.f, global, Type::pointer(module.globals[global].space))?;
        let value = b.load(ty, variable, ty.store_size());
        b.effect(Op::Placeholder(Placeholder::Probe(global)), &[value]);
    }

    // Only now is it known which globals are variables.
    let Inliner { variables, defined, .. } = inliner;
    let kept_size = match sharing {
        Sharing::Never => entry_size,
        Sharing::WhereItPays => sharing::choose(module, input.entry.function, entry_size, &mut outlines, &variables),
    };
    if before_entry + kept_size > limits::INLINED_SIZE {
        return Err(too_large());
    }
    let mut inliner = Inliner { variables, defined, ..Inliner::new(module, &outlines, &mut progress) };
    let params = (0..).zip(&module.functions[input.entry.function].params);
    let args: Vec<Value> =
        params.map(|(index, &ty)| b.push(Op::Placeholder(Placeholder::Argument(index)), ty, &[])).collect();
    let result = inliner.call(&mut b, input.entry.function, &args)?;
    b.f.blocks[b.block].terminator = Terminator::Return(result);
    Ok(Inlining { module, outlines, progress })
}

impl Inlining<'_> {
    /// How many helpers have been called so far. Filling one may add more.
    pub fn helper_count(&self) -> usize {
        self.progress.requests.len()
    }

    /// Fills `f`, which is empty, with a helper. Gives how many words that takes and gives.
    pub fn fill(&mut self, f: &mut Function, helper: HelperId) -> Result<(u32, u32)> {
        let request = self.progress.requests[helper].clone();
        let mut inliner = Inliner::new(self.module, &self.outlines, &mut self.progress);
        inliner.build_helper(&mut Builder::new(f, Function::ENTRY), &request)?;
        Ok((request.parameters, request.results))
    }
}

fn too_large() -> Error {
    Error::limit("instructions after inlining", limits::INLINED_SIZE)
}

struct Inliner<'a> {
    module: &'a Module,
    outlines: &'a Outlines,
    progress: &'a mut Progress,
    /// The variables that have taken the place of globals.
    variables: Map<GlobalId, Value>,
    /// For the variable of each function constant, whether the host defines it.
    defined: Map<Value, Value>,
    /// Whether an initialiser is being copied, rather than the entry point.
    initialising: bool,
    /// The functions being copied.
    stack: Vec<FunctionId>,
}

impl<'a> Inliner<'a> {
    fn new(module: &'a Module, outlines: &'a Outlines, progress: &'a mut Progress) -> Self {
        let (variables, defined) = (Map::default(), Map::default());
        Self { module, outlines, progress, variables, defined, initialising: false, stack: Vec::new() }
    }

    /// The pointer that stands for a global: its variable, which is made when an initialiser first names it, or else
    /// its own address.
    fn global(&mut self, f: &mut Function, id: GlobalId, ty: Type) -> Result<Value> {
        if let Some(&variable) = self.variables.get(&id) {
            return Ok(variable);
        }
        let global = &self.module.globals[id];
        let address = f.intern(Op::Global(id), ty);
        if !self.initialising || !matches!(global.space, Space::CONSTANT | Space::THREAD) {
            return Ok(address);
        }
        let mut b = Builder::new(f, Function::ENTRY);
        let variable = function_constants::variable_for(&mut b, global)?;
        if !matches!(global.contents, Contents::Undefined) {
            let size = b.i32(global.size);
            let align = global.align.max(1);
            b.effect(
                Op::MemCopy { to_align: align, from_align: align, overlapping: false, volatility: Volatility::Plain },
                &[variable, address, size],
            );
        }
        self.variables.insert(id, variable);
        Ok(variable)
    }

    /// The new value for one of the callee's. Instructions are copied before their uses, so only a constant is missing.
    #[inline(always)]
    fn copy_of(
        &mut self,
        f: &mut Function,
        from: &Function,
        copies: &mut Table<Value, Value>,
        value: Value,
    ) -> Result<Value> {
        if copies[value] == Value::NONE {
            copies[value] = match from.op(value) {
                Op::Global(global) => self.global(f, global, from.ty(value))?,
                constant => f.intern(constant, from.ty(value)),
            };
        }
        Ok(copies[value])
    }

    /// Whether a call of this function is inlined.
    fn follows(&self, callee: FunctionId) -> bool {
        matches!(self.module.functions[callee].body, Body::Defined(_))
            && self.stack.iter().filter(|&&caller| caller == callee).count() <= self.progress.recursion as usize
    }

    /// Copies a function's body to where the builder stands, and leaves the builder after it.
    fn call(&mut self, b: &mut Builder, id: FunctionId, args: &[Value]) -> Result<Option<Value>> {
        let symbol = &self.module.functions[id];
        let callee = match &symbol.body {
            Body::Defined(callee) if callee.blocks[Function::ENTRY].params.len() == args.len() => callee,
            Body::Unreadable(error) => return Err(error.clone()),
            _ => return Err(Error::malformed(format!("`{}` has no body that takes its arguments", symbol.name))),
        };
        // The readers leave the intrinsics of a body that is over the budget by itself as calls.
        callee.check_budget()?;
        b.f.check_budget()?;
        let Outline { order, size, .. } = &self.outlines.of[&id];
        self.progress.room = self.progress.room.checked_sub(*size).ok_or_else(too_large)?;
        if self.stack.len() > limits::CALL_DEPTH as usize {
            return Err(too_deep());
        }
        self.stack.push(id);
        let mut copies = Table::filled(callee.values.len(), Value::NONE);
        let mut blocks: Table<BlockId, BlockId> = Table::filled(callee.blocks.len(), b.block);
        for (&param, &arg) in callee.blocks[Function::ENTRY].params.iter().zip(args) {
            copies[param] = arg;
        }
        for &block in &order[1..] {
            blocks[block] = b.f.add_block();
            b.f.blocks[blocks[block]].params.reserve(callee.blocks[block].params.len());
            for &param in &callee.blocks[block].params {
                copies[param] = b.f.add_param(blocks[block], callee.ty(param));
            }
        }

        let call_site = b.location;
        let mut returns = Vec::new();
        let mut operands = Vec::new();
        for &block in order {
            b.block = blocks[block];
            b.f.blocks[b.block].insts.reserve(callee.blocks[block].insts.len());
            for &value in &callee.blocks[block].insts {
                operands.clear();
                for &arg in callee.args(value) {
                    operands.push(self.copy_of(b.f, callee, &mut copies, arg)?);
                }
                let inst = &callee.values[value];
                b.location = if inst.location == LocationId::UNKNOWN { call_site } else { inst.location };
                copies[value] = match inst.op {
                    Op::Call(inner) if self.follows(inner) => match self.call_shared(b, inner, &operands) {
                        Some(result) => result,
                        None => self.call(b, inner, &operands)?.unwrap_or(Value::NONE),
                    },
                    Op::ConstantDefined if self.defined.contains_key(&operands[0]) => self.defined[&operands[0]],
                    op => b.op(op, inst.ty, &operands),
                };
            }
            let mut terminator = callee.blocks[block].terminator.clone();
            let mut outcome = Ok(());
            terminator.for_each_value(|value| match self.copy_of(b.f, callee, &mut copies, *value) {
                Ok(copy) => *value = copy,
                Err(error) => outcome = Err(error),
            });
            outcome?;
            for edge in terminator.edges_mut() {
                edge.target = blocks[edge.target];
                b.f.charge(1 + edge.args.len());
            }
            match terminator {
                Terminator::Return(result) => returns.push((b.block, result)),
                terminator => b.f.blocks[b.block].terminator = terminator,
            }
        }

        self.stack.pop();
        // Several returns jump to a new block, whose parameter is the result.
        if let [(block, result)] = *returns {
            b.block = block;
            return Ok(result);
        }
        b.block = b.f.add_block();
        for (block, result) in returns {
            b.f.blocks[block].terminator = Terminator::Jump(Edge::new(b.block, result.into_iter().collect()));
        }
        Ok((symbol.result != Type::Void).then(|| b.f.add_param(b.block, symbol.result)))
    }
}
