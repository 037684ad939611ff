//! Replaces calls of Metal 4's tensor functions by loops. On a Mac the driver supplies them, so a library has no code
//! for them.
//!
//! - A *strided tensor* (`tensor_inline`) is a view of device or threadgroup memory, with an extent and a stride for
//!   each axis.
//! - A *cooperative tensor* has its elements spread over the threads of a SIMD group or a threadgroup. Each thread
//!   keeps its *share* in an array, whose positions are called *slots*. The *layout* says which element lies in which
//!   slot of which thread.
//! - A *descriptor* is the constant that gives the sizes and options of a `matmul2d` or a `convolution2d`.
//!
//! **Needs** an inlined and folded function, since descriptors, ranks and thread counts must be constants.
//!
//! **Leaves** plain loads, stores and arithmetic, and SIMD operations where cooperative tensors are multiplied with
//! each other. A strided tensor is a thread variable, which promotion then removes. A call whose meaning is not known
//! stays, and the `refuse` pass names it. This pass refuses only a kernel that counts on a layout without showing
//! which.
//!
//! ```text
//!                                  for each slot of %c:
//! call matmul2d %a, %b, %c   =>        row, column = coordinates of the slot in this thread
//!                                      %c[slot] = sum over k of %a[row, k] * %b[k, column]
//! ```
//!
//! `docs/tensors.md` says where the meanings come from.

mod blocks;
mod call;
mod convolution;
mod cooperative;
mod element;
mod flow;
mod generation;
mod lanes;
mod layout;
mod matmul;
mod strided;

use self::call::{Descriptors, TensorCall};
use self::generation::Generation;
use self::layout::Scheme;
use crate::error::Result;
use crate::ir::{Function, LibraryFunction, Module, Op, Rewrite, Value};
use crate::metal::tensors::TensorFunction;
use crate::state::Input;

/// Says whether any call was replaced.
pub fn lower(f: &mut Function, input: Input) -> Result<bool> {
    let module = input.module;
    if !f.values.ids().any(|value| callee(f, module, value).is_some()) {
        return Ok(false);
    }
    let descriptors = Descriptors::find(f, module);
    let scheme = Scheme { generation: Generation::assumed_by(f, input, &descriptors)?, products: input.products };
    let mut replaced = false;
    f.rewrite(|b, value| {
        let Some(function) = callee(b.f, module, value) else { return Rewrite::Keep };
        let lowered = lower_call(&mut TensorCall::new(b, value, &descriptors), function, scheme);
        replaced |= lowered.is_some();
        lowered.unwrap_or(Rewrite::Keep)
    });
    Ok(replaced)
}

/// Gives `None` for a form whose meaning is not known, as does each lowering that it calls.
fn lower_call(call: &mut TensorCall, function: TensorFunction, scheme: Scheme) -> Option<Rewrite> {
    match function {
        TensorFunction::Strided(method) => strided::lower(call, method),
        TensorFunction::MultiplyStrided { left, right, destination } => {
            matmul::lower_strided(call, [left, right], destination, scheme)
        }
        TensorFunction::MultiplyCooperative(elements) => matmul::lower_cooperative(call, elements, scheme),
        TensorFunction::MatrixMethod(method) => matmul::lower_method(call, method, scheme),
        TensorFunction::Convolve { source, weights, destination } => {
            convolution::lower(call, source, weights, destination)
        }
        TensorFunction::ConvolutionMethod(method) => convolution::lower_method(call, method),
        TensorFunction::Unknown => None,
    }
}

/// The tensor function that an instruction calls.
fn callee(f: &Function, module: &Module, value: Value) -> Option<TensorFunction> {
    let Op::Call(callee) = f.op(value) else { return None };
    match module.functions[callee].library_function()? {
        LibraryFunction::Tensor(function) => Some(function),
        LibraryFunction::Ray(_) => None,
    }
}
