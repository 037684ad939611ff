//! The intermediate representation (IR), which the readers make, the passes change and the writer turns into SPIR-V.
//!
//! A [`Module`] holds functions, globals and entry points. A [`Function`] is in static single assignment form. This
//! one, as [`print`](mod@print) shows it, counts a word of memory down to zero:
//!
//! ```text
//! b0(%0: ptr1):
//!   %1: i32 = load.align.4 %0
//!   jump b1(%1)
//! b1(%2: i32):
//!   %3: i32 = add %2, -1:i32
//!   %4: i1 = compare.ne %3, 0:i32
//!   branch %4, b1(%3), b2
//! b2:
//!   store.align.4 %0, %3
//!   return
//! ```
//!
//! # Terms
//!
//! - A **value** ([`Value`]) is an index into the function's table of [`Inst`]s. Each has an operation ([`Op`]), a
//!   [`Type`] and operands, which are other values. An instruction and its result are the same value, and one without a
//!   result has the type void. Constants and block parameters are values too. A constant belongs to no block.
//! - A **block** ([`Block`]) has parameters, a list of instructions and a terminator. Parameters do the job of LLVM's
//!   phis. Those of the entry block are the function's.
//! - A **terminator** ([`Terminator`]) ends a block with a jump, a branch, a switch or a return. Each of its [`Edge`]s
//!   passes one value for each parameter of its target.
//! - A **phase** ([`Phase`]) says how far the function has been lowered, and so which operations and types it may hold.
//!   It starts with Metal's and ends with SPIR-V's. In between, [`Placeholder`]s stand for what a later pass will make.
//! - A **view** ([`ViewId`]) is a piece of memory seen as an array of one type. At first memory is untyped bytes behind
//!   pointers. The `pointers` pass turns each access into a read or a write of a view, at an index.
//! - A **local** ([`LocalId`]) is a variable that holds one value. Late passes carry values between blocks in locals
//!   instead of parameters, so that they can move edges freely.
//! - A **helper** ([`HelperId`]) is a pure function that is not inlined. It goes through the passes by itself.
//! - A **stage variable** ([`StageVariableId`]) is an input or output of the module, and a **resource**
//!   ([`ResourceId`]) is the binding of a texture, sampler, attachment or acceleration structure.
//!
//! The tables of views, locals, stage variables and resources lie outside the function, in `state::Resources`.
//!
//! # Working with it
//!
//! A [`Builder`] appends instructions, and folds those that it can. Most passes are one walk, [`Function::rewrite`] or
//! [`Function::lower`], which offers each instruction to be kept or replaced. Nothing is ever taken out of a table: a
//! value is deleted by leaving it out of its block, and a block by removing the edges to it. [`Cfg`] and [`Dominators`]
//! describe the graph, and [`verify`] lists the invariants.
//!
//! The module is public for `m2v-verify` alone, which interprets it. It is no part of the stable interface.

pub(crate) mod bits;
mod budget;
mod builder;
mod cfg;
mod constants;
mod fold;
pub(crate) mod formula;
mod function;
mod graphics;
mod helpers;
mod images;
mod interface;
pub(crate) mod lanes;
mod machine;
mod module;
mod numeric;
mod op;
mod phase;
mod placeholder;
pub mod print;
mod rays;
mod rewrite;
mod signs;
mod stages;
mod structure;
mod table;
mod types;
pub mod verify;

pub(crate) use cfg::*;
pub(crate) use fold::{decode_float, encode_float};
pub(crate) use function::*;
pub(crate) use graphics::*;
pub(crate) use helpers::*;
pub(crate) use images::*;
pub(crate) use interface::*;
pub(crate) use machine::*;
pub(crate) use module::*;
pub(crate) use op::*;
pub(crate) use phase::*;
pub(crate) use placeholder::*;
pub(crate) use rays::*;
pub(crate) use rewrite::*;
pub(crate) use stages::*;
pub(crate) use structure::*;
pub(crate) use table::*;
pub(crate) use types::*;

// What `m2v-verify` names.
pub use builder::Builder;
pub use function::{BlockId, Edge, Function, Terminator, Value, sign_extend};
pub use graphics::{GraphicsOp, TextureOp, TextureShape};
pub use interface::{
    Argument, AttributeSource, BuiltInInput, BuiltInOutput, DeclaredHandle, DeclaredType, DeclaredVarying, Flaw,
    FunctionAttribute, HandleKind, Interface, Interpolation, InterpolationMode, Number, NumericType, Position, Role,
    Sampling,
};
pub use module::{Body, Contents, Entry, EntryId, FunctionId, Global, GlobalId, Module, Symbol};
pub use numeric::{
    Arithmetic, Binary, Cast, FloatCompare, Horizontal, IntCompare, IntFunction, Math, Packing, Precision, Sign,
};
pub use op::{
    Atomic, Behaviour, Group, MatrixOp, Memories, Op, Piece, Reduction, Scan, Scope, SimdOp, TileEdge, Volatility,
};
pub use rewrite::Rewrite;
pub use table::Table;
pub use types::{Member, Scalar, Space, Type};
