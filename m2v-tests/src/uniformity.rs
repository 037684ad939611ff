//! Whether a module's workgroup barriers lie in uniform control flow, as Vulkan demands. lavapipe and NVIDIA's driver
//! forgive those that do not.
//!
//! It reads the finished SPIR-V, and shares nothing with the translator. A value *varies* if it follows from the
//! invocation's own built-ins, an atomic or a subgroup operation. A load at a uniform address does not.

use std::collections::{HashMap, HashSet};

use m2v_core::Shader;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Op, Scope, StorageClass};

/// How many workgroup barriers the module has, or `None` if some invocations may miss one.
pub fn uniform_barriers(shader: &Shader) -> Option<usize> {
    let module = dr::load_words(&shader.words).unwrap();
    let is_own = |inst: &&Instruction| match inst.operands.last() {
        Some(Operand::BuiltIn(built_in)) => {
            !matches!(built_in, BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::WorkgroupSize)
        }
        _ => false,
    };
    let is_workgroup_scope = |inst: &&Instruction| {
        inst.class.opcode == Op::Constant && inst.operands[0] == Operand::LiteralBit32(Scope::Workgroup as u32)
    };
    let mut analysis = Analysis {
        varying: module.annotations.iter().filter(is_own).map(|inst| inst.operands[0].unwrap_id_ref()).collect(),
        workgroup_scopes: module
            .types_global_values
            .iter()
            .filter(is_workgroup_scope)
            .flat_map(|inst| inst.result_id)
            .collect(),
        own_variables: HashMap::new(),
    };
    let entry = module.entry_points[0].operands[1].unwrap_id_ref();
    let main = module.functions.iter().find(|function| function.def_id() == Some(entry)).unwrap();
    loop {
        let known = analysis.varying.len();
        let barriers = analysis.sweep(main)?;
        if analysis.varying.len() == known {
            return Some(barriers);
        }
    }
}

struct Analysis {
    /// Values, variables that hold such values, and the merge blocks of constructs in which invocations part.
    varying: HashSet<u32>,
    workgroup_scopes: HashSet<u32>,
    /// The variable of the invocation that each pointer leads into.
    own_variables: HashMap<u32, u32>,
}

impl Analysis {
    fn sweep(&mut self, function: &dr::Function) -> Option<usize> {
        // The merge block of each open construct, with the continue target of a loop.
        let mut open: Vec<(u32, Option<u32>)> = Vec::new();
        let (mut some_have_returned, mut barriers) = (false, 0);
        for inst in function.all_inst_iter() {
            let ids: Vec<u32> = inst.operands.iter().filter_map(Operand::id_ref_any).collect();
            let is_divergent = open.iter().any(|(merge, _)| self.varying.contains(merge));
            let mut varies = ids.iter().any(|id| self.varying.contains(id));
            match inst.class.opcode {
                Op::SelectionMerge => open.push((ids[0], None)),
                Op::LoopMerge => open.push((ids[0], Some(ids[1]))),
                Op::Label => open.retain(|&(merge, _)| Some(merge) != inst.result_id),
                Op::Branch | Op::BranchConditional | Op::Switch => {
                    if inst.class.opcode != Op::Branch && self.varying.contains(&ids[0]) {
                        self.varying.extend(open.last().map(|&(merge, _)| merge));
                    }
                    // Those that break or continue from a divergent construct leave the others in the loop.
                    let is_left = |&(merge, latch): &(u32, Option<u32>)| {
                        latch.is_some_and(|latch| ids.contains(&merge) || ids.contains(&latch))
                    };
                    if let Some(left) = open.iter().position(is_left)
                        && open[left..].iter().any(|(merge, _)| self.varying.contains(merge))
                    {
                        self.varying.insert(open[left].0);
                    }
                }
                Op::Return if is_divergent => {
                    some_have_returned = true;
                    self.varying.extend(open.iter().filter(|(_, latch)| latch.is_some()).map(|&(merge, _)| merge));
                }
                Op::ControlBarrier if self.workgroup_scopes.contains(&ids[0]) => {
                    if is_divergent || some_have_returned {
                        return None;
                    }
                    barriers += 1;
                }
                Op::Variable if inst.operands[0] == Operand::StorageClass(StorageClass::Function) => {
                    self.own_variables.insert(inst.result_id?, inst.result_id?);
                }
                Op::AccessChain if self.own_variables.contains_key(&ids[0]) => {
                    self.own_variables.insert(inst.result_id?, ids[0]);
                }
                Op::Store if varies || is_divergent => self.varying.extend(self.own_variables.get(&ids[0])),
                Op::AtomicLoad => {}
                _ => varies |= ["Atomic", "Group"].iter().any(|family| inst.class.opname.starts_with(family)),
            }
            self.varying.extend(inst.result_id.filter(|_| varies));
        }
        Some(barriers)
    }
}
