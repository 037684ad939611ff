//! Tests of the steps that read finished words. Each edits the text of one sound module.

mod check;
mod requirements;

use rspirv::grammar::INSTRUCTION_TABLE;
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::binary::grammar::instructions;
use super::binary::{Body, HEADER_WORDS};
use crate::error::{ErrorKind, Result};
use crate::metal::Stage;
use crate::options::Options;
use crate::reflect::{Binding, DescriptorType, Limit, LimitNeed, Plan, Property, Reflection, Requirements};
use crate::target::{Feature, Target, Tier, VulkanVersion};

/// One instruction a line, its words in binary order.
const KERNEL: &str = r#"
    ExtInstImport %glsl "GLSL.std.450"
    MemoryModel 0 1
    EntryPoint GLCompute %main "main" %words %bytes
    ExecutionMode %main LocalSize 1 1 1
    Decorate %word_array ArrayStride 4
    Decorate %byte_array ArrayStride 1
    Decorate %word_block Block
    Decorate %byte_block Block
    MemberDecorate %word_block 0 Offset 0
    MemberDecorate %byte_block 0 Offset 0
    Decorate %words DescriptorSet 0
    Decorate %words Binding 3
    Decorate %words Aliased
    Decorate %bytes DescriptorSet 0
    Decorate %bytes Binding 3
    Decorate %bytes Aliased
    TypeVoid %void
    TypeFunction %signature %void
    TypeBool %bool
    TypeInt %u32 32 0
    TypeInt %u8 8 0
    TypeFloat %f32 32
    Constant %u32 %zero 0
    Constant %u32 %one 1
    Constant %u32 %subgroup 3
    Constant %f32 %real 0
    TypeRuntimeArray %word_array %u32
    TypeRuntimeArray %byte_array %u8
    TypeStruct %word_block %word_array
    TypeStruct %byte_block %byte_array
    TypePointer %to_words StorageBuffer %word_block
    TypePointer %to_bytes StorageBuffer %byte_block
    TypePointer %to_word StorageBuffer %u32
    TypePointer %to_byte StorageBuffer %u8
    Variable %to_words %words StorageBuffer
    Variable %to_bytes %bytes StorageBuffer
    Function %void %main 0 %signature
    Label %entry
    AccessChain %to_byte %from %bytes %zero %one
    Load %u8 %byte %from
    UConvert %u32 %x %byte
    ULessThan %bool %small %x %one
    Branch %header
    Label %header
    LoopMerge %after %latch 0
    Branch %body
    Label %body
    SelectionMerge %join 0
    BranchConditional %small %then %join
    Label %then
    IAdd %u32 %sum %x %one
    BranchConditional %small %after %join
    Label %join
    SelectionMerge %chosen 0
    Switch %x %chosen 1 %first 2 %second
    Label %first
    Branch %chosen
    Label %second
    Branch %latch
    Label %chosen
    Branch %latch
    Label %latch
    BranchConditional %small %header %after
    Label %after
    AccessChain %to_word %to %words %zero %zero
    Store %to %x
    Return
    FunctionEnd
"#;

fn assemble(text: &str) -> Body {
    let mut names = Vec::new();
    let mut words = Vec::new();
    for line in text.split(['\n', ';']) {
        let mut tokens = line.split_whitespace();
        let Some(opname) = tokens.next() else { continue };
        let start = words.len();
        words.push(INSTRUCTION_TABLE.iter().find(|official| official.opname == opname).expect(opname).opcode as u32);
        for token in tokens {
            if token.starts_with('%') {
                if !names.contains(&token) {
                    names.push(token);
                }
                words.push(names.iter().position(|name| *name == token).unwrap() as u32 + 1);
            } else if token.starts_with('"') {
                let bytes = [token.trim_matches('"').as_bytes(), &[0; 4]].concat();
                words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
            } else {
                let word = (token.parse().ok())
                    .or(token.parse::<StorageClass>().ok().map(|name| name as u32))
                    .or(token.parse::<Decoration>().ok().map(|name| name as u32))
                    .or(token.parse::<BuiltIn>().ok().map(|name| name as u32))
                    .or(token.parse::<ExecutionModel>().ok().map(|name| name as u32))
                    .or(token.parse::<ExecutionMode>().ok().map(|name| name as u32))
                    .or(token.parse::<Dim>().ok().map(|name| name as u32));
                words.push(word.expect(token));
            }
        }
        words[start] |= ((words.len() - start) as u32) << 16;
    }
    Body { words, id_bound: names.len() as u32 + 1 }
}

fn edited(edits: &[(&str, &str)]) -> Body {
    let text = edits.iter().fold(KERNEL.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    });
    assemble(&text)
}

fn build(edits: &[(&str, &str)], options: &Options) -> Result<(Vec<u32>, Requirements)> {
    let body = edited(edits);
    super::requirements::derive(&body, &super::check::code(&body)?.ids, options.target())
}

fn check(body: &Body, vulkan: VulkanVersion, reflection: &Reflection) -> Result<()> {
    let checked = super::check::code(body)?;
    super::requirements::derive(body, &checked.ids, Target { vulkan, ..Options::default().target() })?;
    super::check::interface(&checked, vulkan, reflection)
}

fn reflection() -> Reflection {
    let data = Binding {
        name: "data".into(),
        set: 0,
        binding: 3,
        descriptor: DescriptorType::StorageBuffer,
        slot: Some(0),
        access: None,
        min_size: None,
        count: 1,
        written: true,
        optional: false,
        needed_if: Vec::new(),
        buffer: None,
        handle: None,
    };
    Reflection {
        version: 1,
        entry: "test".into(),
        stage: Stage::Kernel,
        simd: None,
        address_table: None,
        bindings: vec![data],
        push_constant_size: 0,
        constants: Vec::new(),
        linked_functions: Vec::new(),
        kernel: None,
        graphics: None,
        mesh: None,
        payload: None,
        tessellation: None,
        stage_in: None,
        imageblock: None,
        requires: Requirements::default(),
        wgpu: None,
        plan: Plan { tier: Tier::Typed, declined: Vec::new() },
    }
}

#[track_caller]
fn rejects(problem: &str, edits: &[(&str, &str)], misreport: impl FnOnce(&mut Reflection)) {
    let mut reflection = reflection();
    misreport(&mut reflection);
    let error = check(&edited(edits), VulkanVersion::V1_2, &reflection).expect_err(problem);
    assert_eq!(error.kind(), ErrorKind::Internal);
    assert!(error.to_string().contains(problem), "{edits:?}: {error}");
}
