//! Writes helpers and their calls. A helper's result is a word, or a struct of words.

use spirv::{FunctionControl, Op as Spirv};

use super::Writer;
use crate::error::Result;
use crate::ir::{HelperId, StructuredHelper, Type};

/// A helper that has been written.
#[derive(Clone, Copy, Default)]
struct Callee {
    function: u32,
    result_type: u32,
    has_one_result: bool,
}

#[derive(Default)]
pub struct Calls {
    /// By [`HelperId`].
    callees: Vec<Callee>,
    /// The helper being written, and its parameters.
    open: Option<(Callee, Vec<u32>)>,
    /// What the current block gives back.
    given: Option<u32>,
    /// The result of the latest call.
    latest: u32,
}

impl Calls {
    /// Outside a helper it gives 0, which the module check rejects.
    pub fn parameter(&self, position: u8) -> u32 {
        self.open.as_ref().and_then(|(_, parameters)| parameters.get(usize::from(position))).map_or(0, |&id| id)
    }
}

impl<'a> Writer<'a> {
    pub(super) fn helper(&mut self, StructuredHelper { id, helper, structure }: &'a StructuredHelper) -> Result<()> {
        let word = self.asm.ty(Type::I32);
        let has_one_result = helper.results == 1;
        let result_type = if has_one_result {
            word
        } else {
            self.asm.shared_type(Spirv::TypeStruct, &vec![word; helper.results as usize])
        };
        let mut types = vec![word; 1 + helper.parameters as usize];
        types[0] = result_type;
        let signature = self.asm.shared_type(Spirv::TypeFunction, &types);
        let callee = Callee { function: self.asm.id(), result_type, has_one_result };
        let parameters: Vec<u32> = (0..helper.parameters).map(|_| self.asm.id()).collect();

        let entry = self.asm.id();
        let out = &mut self.asm.functions;
        out.push(Spirv::Function, &[result_type, callee.function, FunctionControl::NONE.bits(), signature]);
        for &parameter in &parameters {
            out.push(Spirv::FunctionParameter, &[word, parameter]);
        }
        out.push(Spirv::Label, &[entry]);
        self.calls.open = Some((callee, parameters));
        self.body(&helper.f, structure)?;
        self.calls.open = None;
        let asm = &mut self.asm;
        asm.functions.0.append(&mut asm.locals.0);
        asm.functions.0.append(&mut asm.code.0);
        asm.functions.push(Spirv::FunctionEnd, &[]);

        let callees = &mut self.calls.callees;
        callees.resize(callees.len().max(id.0 as usize + 1), Callee::default());
        callees[id.0 as usize] = callee;
        Ok(())
    }

    /// Gives the first word of the result.
    pub(super) fn call(&mut self, helper: HelperId, args: &[u32]) -> u32 {
        let callee = self.calls.callees.get(helper.0 as usize).copied().unwrap_or_default();
        let result = self.asm.id();
        self.asm.code.push_parts(Spirv::FunctionCall, &[callee.result_type, result, callee.function], args);
        self.calls.latest = result;
        if callee.has_one_result { result } else { self.returned(0) }
    }

    pub(super) fn returned(&mut self, position: u8) -> u32 {
        self.asm.typed(Spirv::CompositeExtract, Type::I32, &[self.calls.latest, position.into()])
    }

    pub(super) fn give(&mut self, words: &[u32]) -> u32 {
        self.calls.given = Some(match (words, &self.calls.open) {
            ([_, _, ..], Some((callee, _))) => self.asm.inst(Spirv::CompositeConstruct, callee.result_type, words),
            _ => words[0],
        });
        0
    }

    /// The opcode of a return. Its operand, if it has one, goes to `operands`.
    pub(super) fn leave(&mut self, operands: &mut Vec<u32>) -> Spirv {
        let Some((callee, _)) = self.calls.open else { return Spirv::Return };
        // What was `unreachable` gives nothing.
        operands
            .push(self.calls.given.take().unwrap_or_else(|| self.asm.global(Spirv::Undef, callee.result_type, &[])));
        Spirv::ReturnValue
    }
}
