//! The passes that put products of halves and bfloats on the device's matrix units.
//!
//! A unit multiplies 16 rows at once, with each operand spread over the lanes in a way that Vulkan does not state. On
//! NVIDIA's GPUs an operand is 8x8 *blocks*, and of each block a lane holds two neighbours in one row, as in Metal. Only
//! the lanes are numbered differently, and the right operand is transposed. So once `renumber` has renamed the lanes, a
//! `simdgroup_matrix` is such a block as it is, and sums stay in the units' registers for a whole loop.
//!
//! | Pass | Job |
//! |---|---|
//! | [`unroll()`], [`forward()`] | Bring the products of one step of a loop into one block, with values for operands |
//! | `products` | Packs each operand's cells into a word |
//! | [`pack()`] | Joins up to eight products into one instruction |
//! | [`guard()`] | Tests the device's layout, and runs the code without units if that is another |

mod forward;
mod pack;
mod probe;
mod unroll;

pub use forward::forward;
pub use pack::pack;
pub use probe::guard;
pub use unroll::unroll;

use crate::ir::{Function, LibraryFunction, MatrixUnit, Op, Scan, SimdOp, Symbol, Type};
use crate::metal::Stage;
use crate::state::{Input, Products, Resources};
use crate::target::Feature;

/// The unit that multiplies cells of this type, if the translation may use it.
pub fn unit_for(cell: Type, input: Input) -> Option<MatrixUnit> {
    let (unit, features) = match cell {
        Type::F16 => (MatrixUnit::Half, [Feature::ShaderFloat16; 2]),
        Type::BF16 => (MatrixUnit::BFloat, [Feature::ShaderBFloat16Type, Feature::ShaderBFloat16CooperativeMatrix]),
        _ => return None,
    };
    let is_allowed = features.into_iter().all(|feature| input.options.target().allows(feature));
    (input.products == Products::OnUnits && is_allowed).then_some(unit)
}

/// Whether a form with units is worth trying, given the function as the other forms have expanded it.
pub fn may_serve(f: &Function, input: Input, resources: &Resources) -> bool {
    let target = input.options.target();
    let is_tensor_function =
        |function: &Symbol| matches!(function.library_function(), Some(LibraryFunction::Tensor(_)));
    // A prefix sum follows the device's order of lanes, and a coherent texture is declared for the older memory model.
    let is_obstacle =
        |op| matches!(op, Op::Simd(SimdOp::Reduce(_, Scan::Inclusive | Scan::Exclusive), _) | Op::Graphics(_));
    input.entry.stage == Stage::Kernel
        && target.allows(Feature::CooperativeMatrix)
        && target.allows(Feature::VulkanMemoryModel)
        && target.allows(Feature::VulkanMemoryModelDeviceScope)
        && resources.stage.memory.is_none()
        && (f.holds(|inst| matches!(inst.op, Op::Matrix(_))) || input.module.functions.values().any(is_tensor_function))
        && !f.holds(|inst| is_obstacle(inst.op))
}
