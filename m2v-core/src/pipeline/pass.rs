//! The names of the passes, and the phase in which each leaves a function.

use crate::ir::Phase;
use crate::macros::named_enum;

named_enum! {
    /// A pass over the IR. The names are diagnostic and may change.
    Pass {
        Inline = "inline",
        Scalarize = "scalarize",
        Copies = "copies",
        Promote = "promote",
        Fold = "fold",
        SingleTrips = "single-trips",
        SharedLoads = "shared-loads",
        Selects = "selects",
        Tensors = "tensors",
        Recursion = "recursion",
        Probes = "probes",
        Rays = "rays",
        Refuse = "refuse",
        Interface = "interface",
        Gradients = "gradients",
        Unroll = "unroll",
        SparseArrays = "sparse-arrays",
        MatrixMemory = "matrix-memory",
        TileCopy = "tile-copy",
        Traps = "traps",
        UnrollProducts = "unroll-products",
        Forward = "forward",
        Products = "products",
        Units = "units",
        Guard = "guard",
        Threads = "threads",
        MergeAccesses = "merge-accesses",
        Routines = "routines",
        Maths = "maths",
        Pragmas = "pragmas",
        Stretch = "stretch",
        Simd = "simd",
        Positions = "positions",
        Renumber = "renumber",
        Pointers = "pointers",
        Textures = "textures",
        DeadCode = "dead-code",
        RefuseWgpu = "refuse-wgpu",
        Numbers = "numbers",
        Meetings = "meetings",
        Locals = "locals",
        Selectors = "selectors",
        Reducible = "reducible",
        Scopes = "scopes",
        Linearize = "linearize",
        Emulate = "emulate",
        Flatten = "flatten",
        Brackets = "brackets",
        Switches = "switches",
        Structurize = "structurize",
        Repair = "repair",
        Instructions = "instructions",
        Roundings = "roundings",
        Constants = "constants",
    }
}

impl Pass {
    /// The phase that a function is in once this pass has run. A pass that also runs in later phases, such as `fold`,
    /// leaves the function in the phase that it had.
    pub(super) fn leaves(self) -> Phase {
        use Pass::*;
        match self {
            Inline => Phase::Inlined,
            Scalarize | Copies | Promote | Fold | SingleTrips | SharedLoads | Selects | Tensors | Recursion => {
                Phase::Scalar
            }
            Probes | Rays | Refuse | Interface | Gradients | Unroll | SparseArrays | MatrixMemory | TileCopy
            | Traps | UnrollProducts | Forward | Products | Units | Guard | Threads | MergeAccesses | Routines => {
                Phase::Scalar
            }
            Maths | Pragmas | Stretch | Simd | Positions | Renumber => Phase::Expanded,
            Pointers | Textures | DeadCode | RefuseWgpu => Phase::PointerFree,
            Numbers | Meetings => Phase::Legal,
            Locals | Selectors => Phase::Parameterless,
            Reducible | Scopes | Linearize | Emulate | Flatten | Brackets | Switches | Structurize => Phase::Rearranged,
            Repair | Instructions | Roundings | Constants => Phase::Structured,
        }
    }
}
