//! Gives a finished module names and source lines, for debuggers such as RenderDoc.
//!
//! The writer runs again with its `OpLine`s, and the names come from reflection. So the checks never see either, and a
//! module has the same code and the same ids with them as without.

use spirv::{Decoration, Op, SourceLanguage, StorageClass};

use super::Program;
use super::binary::grammar::instructions;
use super::binary::{Body, literal_string};
use super::write::write_with_lines;
use crate::contract;
use crate::error::Result;
use crate::ir::{self, Id, LocationId, Map, Module};
use crate::metal::Stage;
use crate::options::SourceMap;
use crate::reflect::Reflection;
use crate::state::Input;

/// An instruction has at most 65,535 words.
const MOST_TEXT_BYTES: usize = 4 * 65_000;
/// Where the header has the bound of the ids.
const BOUND_WORD: usize = 3;

/// The file and the line of a location. The files are the module's, then those of the options, or else the input itself.
pub fn line_of(input: Input, location: LocationId) -> Option<(u32, u32)> {
    let location = input.module.locations.get(location)?;
    let own_files = input.module.files.len() as u32;
    match (location.file, &input.options.source_map) {
        (Some(file), _) => Some((file.index() as u32, location.line)),
        (None, None) => Some((own_files, location.line)),
        (None, Some(map)) => {
            let (file, line) = source_of(map, location.line)?;
            Some((own_files + file as u32, line))
        }
    }
}

fn source_of(map: &SourceMap, line: u32) -> Option<(usize, u32)> {
    map.lines.get((line as usize).checked_sub(1)?)?.filter(|&(file, _)| file < map.files.len())
}

/// Takes its line from code that has no source, such as the standard library's. Inlining then gives it its caller's.
pub fn forget_unmapped_lines(module: &mut Module, map: &SourceMap) {
    for symbol in module.functions.values_mut() {
        let ir::Body::Defined(f) = &mut symbol.body else { continue };
        for inst in f.values.values_mut() {
            if module
                .locations
                .get(inst.location)
                .is_some_and(|at| at.file.is_none() && source_of(map, at.line).is_none())
            {
                inst.location = LocationId::UNKNOWN;
            }
        }
    }
}

/// `words` is the whole module, which ends in `body`.
pub fn annotate(words: &[u32], body: &Body, program: Program, reflection: &Reflection) -> Result<Vec<u32>> {
    let Input { module, options, .. } = program.input;
    let mut files: Vec<(&str, &str)> = Vec::new();
    for name in module.files.values() {
        files.push((name, ""));
    }
    match &options.source_map {
        Some(map) => files.extend(map.files.iter().map(|(name, text)| (name.as_str(), text.as_str()))),
        None if module.locations.values().any(|location| location.file.is_none()) => files.push(("input.ll", "")),
        None => {}
    }
    let lined = write_with_lines(program, body.id_bound)?.words;
    let mut start = 0;
    for inst in instructions(&body.words) {
        let inst = inst?;
        if !matches!(inst.op, Op::ExtInstImport | Op::MemoryModel | Op::EntryPoint | Op::ExecutionMode) {
            break;
        }
        start = inst.at + inst.words.len();
    }

    let mut out = words[..words.len() - body.words.len() + start].to_vec();
    out[BOUND_WORD] += files.len() as u32;
    for (id, (name, _)) in (body.id_bound..).zip(&files) {
        push(&mut out, Op::String, &[id], name);
    }
    for (id, (_, text)) in (body.id_bound..).zip(&files).filter(|(_, file)| !file.1.is_empty()) {
        let mut rest = push(&mut out, Op::Source, &[SourceLanguage::Unknown as u32, 0, id], text);
        // naga does not read the continuation.
        while !rest.is_empty() && !program.input.profile().is_read_by_naga {
            rest = push(&mut out, Op::SourceContinued, &[], rest);
        }
    }
    push_names(&mut out, body, reflection)?;
    out.extend_from_slice(&lined[start..]);
    Ok(out)
}

/// Adds an instruction that ends in as much of the text as fits, and gives the rest.
fn push<'a>(out: &mut Vec<u32>, op: Op, operands: &[u32], text: &'a str) -> &'a str {
    let mut end = text.len().min(MOST_TEXT_BYTES);
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    let string = literal_string(&text[..end].replace('\0', " "));
    out.push(((1 + operands.len() + string.len()) as u32) << 16 | op as u32);
    out.extend_from_slice(operands);
    out.extend_from_slice(&string);
    &text[end..]
}

fn push_names(out: &mut Vec<u32>, body: &Body, reflection: &Reflection) -> Result<()> {
    let mut decorations: Map<(u32, u32), u32> = Map::default();
    for inst in instructions(&body.words) {
        let inst = inst?;
        let find = |decoration: Decoration| decorations.get(&(inst.result, decoration as u32)).copied();
        let name = match (inst.op, inst.operands) {
            (Op::Decorate, &[target, decoration, value]) => {
                decorations.insert((target, decoration), value);
                None
            }
            (Op::EntryPoint, &[_, function, ..]) => {
                push(out, Op::Name, &[function], &reflection.entry);
                None
            }
            (Op::SpecConstant, _) => find(Decoration::SpecId).and_then(|id| constant_name(reflection, id)),
            (Op::Variable, &[class, ..]) => match (find(Decoration::Binding), find(Decoration::Location)) {
                (Some(number), _) => {
                    let set = find(Decoration::DescriptorSet);
                    let binding = reflection.bindings.iter().find(|it| Some(it.set) == set && it.binding == number);
                    binding.map(|binding| binding.name.clone())
                }
                (_, Some(location)) => {
                    let part = find(Decoration::Component).or(find(Decoration::Index)).unwrap_or(0);
                    variable_name(reflection, class == StorageClass::Input as u32, location, part).cloned()
                }
                _ => None,
            },
            (Op::Function, _) => break,
            _ => None,
        };
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            push(out, Op::Name, &[inst.result], &name);
        }
    }
    Ok(())
}

fn constant_name(reflection: &Reflection, id: u32) -> Option<String> {
    let index = contract::constant_index(id)?;
    let constant = reflection.constants.iter().find(|constant| constant.index == index)?;
    let suffix = match id - contract::constant_id(index, 0)? {
        contract::DEFINED_COMPONENT => "_is_defined",
        _ if constant.components == 1 => "",
        component => ["_x", "_y", "_z", "_w"].get(component as usize)?,
    };
    Some(constant.name.clone() + suffix)
}

/// `part` is a varying's component, or a colour's index.
fn variable_name(reflection: &Reflection, is_input: bool, location: u32, part: u32) -> Option<&String> {
    let graphics = reflection.graphics.as_ref()?;
    Some(match (reflection.stage == Stage::Fragment, is_input) {
        (false, true) => &graphics.attributes.iter().find(|it| it.location == location)?.name,
        (true, false) => &graphics.targets.iter().find(|it| (it.location, it.index) == (location, part))?.name,
        _ => &graphics.varyings.iter().find(|it| (it.location, it.component) == (location, part))?.name,
    })
}
