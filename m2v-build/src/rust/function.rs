//! The module of one function, or of one of its variants.

use m2v_core::Part;
use m2v_core::contract;
use m2v_core::reflect::{
    AddressTable, Attribute, Binding, Constant, Handle, Kernel, LimitNeed, MatrixShape, Reflection, Requirements,
    ScalarType, Stage, ThreadgroupArgument, Wgpu,
};

use super::identifiers::{Code, member_identifiers, screaming_case};
use super::structs::Structs;
use super::writer::{Writer, option, put, slice};
use super::{graphics, stages};
use crate::artifacts::suffixes;
use crate::output::Record;

/// One translation.
pub(super) struct Function<'a> {
    pub record: &'a Record,
    /// The reflection of each of the record's parts. The first is the main one.
    pub parts: &'a [Reflection],
    /// Leads from the generated file to the function's files.
    pub directory: &'a str,
    pub structs: &'a Structs<'a>,
}

impl Function<'_> {
    pub fn write(&self, out: &mut Writer) {
        put!(out, "use super::super::{}metal2vulkan as m;", self.record.variant().map_or("", |_| "super::"));
        let Interface { bindings, attributes, threadgroup_arguments, constants } = Interface::of(self.parts);
        let names = member_identifiers(&bindings, |binding| &binding.name);
        let path_of = |binding: &Binding| {
            let position = bindings.iter().position(|&known| known == binding).expect("the union holds it");
            format!("bindings::{}", names[position])
        };

        out.doc("The SPIR-V module. Its entry point is `main`.");
        self.write_words(out, "pub static", 0);
        out.doc("The module and its interface.");
        self.write_shader(out, "pub static", 0, &path_of);
        for position in 1..self.parts.len() {
            self.write_words(out, "static", position);
            self.write_shader(out, "static", position, &path_of);
        }
        stages::write(out, &self.parts[0]);
        if !bindings.is_empty() {
            out.doc("Each descriptor, under the name of its argument.");
            out.open("pub mod bindings");
            out.line("use super::m;");
            for (binding, name) in bindings.iter().zip(&names) {
                self.write_binding(out, binding, name);
            }
            out.close("");
        }
        graphics::write_attributes(out, &attributes);
        write_threadgroup_arguments(out, &threadgroup_arguments);
        write_constants(out, &constants);
    }

    /// The names of the statics that hold the part at this position, and its words.
    fn names(&self, position: usize) -> (&'static str, &'static str) {
        match self.record.parts()[position] {
            Part::Main => ("SHADER", "SPIRV"),
            Part::Native => ("NATIVE", "NATIVE_SPIRV"),
            Part::Matrix => ("MATRIX", "MATRIX_SPIRV"),
            Part::Vertex => ("VERTEX", "VERTEX_SPIRV"),
            Part::Control => ("CONTROL", "CONTROL_SPIRV"),
            other => unreachable!("this crate pins the version of m2v-core, which has no {other:?}"),
        }
    }

    fn write_words(&self, out: &mut Writer, item: &str, position: usize) {
        let record = self.record;
        let [suffix, _] = suffixes(record.parts()[position]);
        let path = format!("{}/{}{suffix}", self.directory, record.stem);
        let count = record.files[2 * position].length / 4;
        if count > 1 << 16 {
            out.line("#[allow(long_running_const_eval)]");
        }
        put!(out, "{item} {}: &[u32] = &m::words::<{count}>(include_bytes!({path:?}));", self.names(position).1);
    }

    fn write_shader(&self, out: &mut Writer, item: &str, position: usize, path_of: &dyn Fn(&Binding) -> String) {
        let reflection = &self.parts[position];
        let (name, words) = self.names(position);
        let form = |part, name| option((position == 0 && self.record.parts().contains(&part)).then_some(name));
        let table =
            |table| if table == AddressTable::Ids { "m::AddressTable::Ids" } else { "m::AddressTable::Addresses" };
        out.open(format_args!("{item} {name}: m::Shader = m::Shader"));
        put!(out, "name: {:?},", reflection.entry);
        put!(out, "variant: {:?},", self.record.variant());
        put!(out, "stage: m::Stage::{},", stage_name(reflection.stage));
        put!(out, "spirv: {words},");
        put!(out, "bindings: {},", slice(&reflection.bindings, path_of));
        put!(out, "address_table: {},", option(reflection.address_table.map(table)));
        put!(out, "push_constant_size: {},", reflection.push_constant_size);
        put!(out, "constants: {},", slice(&reflection.constants, constant));
        put!(out, "state: {},", slice(&state(reflection), |state| format!("m::PipelineState::{state}")));
        put!(out, "kernel: {},", option(reflection.kernel.as_ref().map(|limits| kernel(limits, reflection))));
        put!(out, "graphics: {},", option(reflection.graphics.as_ref().map(graphics::interface)));
        put!(out, "requires: {},", requirements(&reflection.requires));
        put!(out, "native: {},", form(Part::Native, "&NATIVE"));
        put!(out, "matrix: {},", form(Part::Matrix, "&MATRIX"));
        put!(out, "wgpu: {},", option(reflection.wgpu.as_ref().map(|needs| wgpu(needs, &reflection.bindings))));
        out.close(";");
    }

    fn write_binding(&self, out: &mut Writer, binding: &Binding, identifier: &str) {
        let Binding { name, set, binding: number, descriptor, count, written, optional, buffer, .. } = binding;
        let kind = descriptor.name().replace('_', " ");
        let kind =
            if buffer.as_ref().is_some_and(|buffer| buffer.size.is_some()) { kind + " with one value" } else { kind };
        match buffer.as_ref().map(|buffer| (&buffer.element.name, self.structs.name_of(&buffer.element))) {
            Some((_, Some(rust))) => out.doc(format_args!("Type: {kind} of `types::{rust}`.")),
            Some((metal, None)) => out.doc(format_args!("Type: {kind} of {}.", Code(metal))),
            None => out.doc(format_args!("Type: {kind}.")),
        }
        let descriptor = screaming_case(descriptor.name());
        let slot = option(slot_of(binding, &self.parts[0]));
        let needed_if = slice(&binding.needed_if, |case| format!("&{case:?}"));
        let size = option(buffer.as_ref().and_then(|buffer| buffer.size));
        let (element_size, alignment) =
            buffer.as_ref().map_or((0, 1), |buffer| (buffer.element.size, buffer.alignment.unwrap_or(1)));
        let offset_at = option(buffer.as_ref().and_then(|buffer| buffer.offset_at));
        put!(
            out,
            "pub const {identifier}: m::Binding = m::Binding {{ name: {name:?}, set: {set}, binding: {number}, \
             slot: {slot}, descriptor_type: m::DescriptorType::{descriptor}, count: {count}, written: {written}, \
             optional: {optional}, needed_if: {needed_if}, \
             size: {size}, element_size: {element_size}, alignment: {alignment}, \
             offset_at: {offset_at}, handle: {} }};",
            option(binding.handle.as_ref().map(graphics::handle))
        );
    }
}

/// What any of a translation's parts uses. The forms of a function differ only where their dead code does.
#[derive(Default)]
struct Interface<'a> {
    bindings: Vec<&'a Binding>,
    attributes: Vec<&'a Attribute>,
    threadgroup_arguments: Vec<&'a ThreadgroupArgument>,
    constants: Vec<&'a Constant>,
}

impl<'a> Interface<'a> {
    fn of(parts: &'a [Reflection]) -> Self {
        let mut all = Self::default();
        for part in parts {
            add_new(&mut all.bindings, &part.bindings);
            add_new(&mut all.constants, &part.constants);
            if let Some(graphics) = &part.graphics {
                add_new(&mut all.attributes, &graphics.attributes);
            }
            if let Some(kernel) = &part.kernel {
                add_new(&mut all.threadgroup_arguments, &kernel.threadgroup_arguments);
            }
        }
        for part in parts {
            if let Some(stage_in) = &part.stage_in {
                add_new(&mut all.attributes, &stage_in.attributes);
            }
        }
        all
    }
}

/// The lists are a function's arguments or constants, so they are short enough to search.
fn add_new<'a, T: PartialEq>(known: &mut Vec<&'a T>, items: &'a [T]) {
    for item in items {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}

/// The name of a constant of the support module's `Stage`, which follows Vulkan.
fn stage_name(stage: Stage) -> String {
    match stage {
        Stage::Kernel => "COMPUTE".to_owned(),
        Stage::Object => "TASK".to_owned(),
        other => screaming_case(other.name()),
    }
}

fn constant(constant: &Constant) -> String {
    let Constant { name, index, scalar, components, required, .. } = constant;
    let scalar = graphics::scalar(*scalar);
    format!(
        "m::Constant {{ name: {name:?}, index: {index}, scalar: {scalar}, components: {components}, required: {required} }}"
    )
}

/// The variants of `PipelineState` that a host must set, besides those that every kernel has.
fn state(reflection: &Reflection) -> Vec<String> {
    let graphics = reflection.graphics.as_ref();
    let single = [
        ("AmplificationCount", graphics.is_some_and(|graphics| graphics.needs_amplification_count)),
        ("ImageblockRow", reflection.imageblock.as_ref().is_some_and(|imageblock| imageblock.needs_row)),
        ("LayerCount", graphics.is_some_and(|graphics| graphics.needs_layer_count)),
        ("ViewportCount", graphics.is_some_and(|graphics| graphics.needs_viewport_count)),
    ];
    let mut variants = Vec::new();
    for (variant, is_needed) in single {
        if is_needed {
            variants.push(variant.to_owned());
        }
    }
    if let Some(stage_in) = &reflection.stage_in {
        for attribute in &stage_in.attributes {
            variants.push(format!("Attribute({})", attribute.location));
        }
    }
    for index in alpha_flags(reflection) {
        variants.push(format!("TextureLacksAlpha({index})"));
    }
    variants
}

/// The `n` of each `texture(n)` for which the host must say whether its format has alpha.
pub(super) fn alpha_flags(reflection: &Reflection) -> Vec<u32> {
    let mut indices = Vec::new();
    for binding in &reflection.bindings {
        if matches!(&binding.handle, Some(Handle::Texture(texture)) if texture.needs_alpha_flag)
            && let Some(first) = slot_of(binding, reflection)
        {
            indices.extend(first..first + binding.count);
        }
    }
    indices
}

/// Reflection of release 0.1.0 has no slots, and its bindings show them.
fn slot_of(binding: &Binding, reflection: &Reflection) -> Option<u32> {
    let is_by_number = reflection.wgpu.is_none() && binding.set != contract::HEAP_SET;
    binding.slot.or(contract::slot_of(binding.binding).filter(|_| is_by_number))
}

fn wgpu(needs: &Wgpu, bindings: &[Binding]) -> String {
    let quoted = |name: &str| format!("{name:?}");
    let features = slice(&needs.features, |feature| quoted(feature.name()));
    let limits = slice(&needs.limits, |need| format!("({:?}, {})", need.limit.name(), need.value));
    let layouts = slice(bindings, |binding| {
        let format = match &binding.handle {
            Some(Handle::Texture(texture)) => texture.storage_format.map(|format| quoted(format.name())),
            _ => None,
        };
        let access = option(binding.access.map(|access| quoted(access.name())));
        format!(
            "m::WgpuLayout {{ access: {access}, min_size: {}, format: {} }}",
            option(binding.min_size),
            option(format)
        )
    });
    format!(
        "&m::Wgpu {{ features: {features}, limits: {limits}, overrides: &{:?}, layouts: {layouts} }}",
        needs.overrides
    )
}

fn kernel(kernel: &Kernel, reflection: &Reflection) -> String {
    let per_pixel = reflection.imageblock.as_ref().map_or(0, |imageblock| imageblock.pixel.size);
    let Kernel { max_threads, whole_groups, thread_multiple, shared_bytes, shared_bytes_per_thread, .. } = kernel;
    let arguments =
        slice(&kernel.threadgroup_arguments, |argument| format!("({:?}, {})", argument.name, argument.index));
    let mut fixed_lengths = String::new();
    for ThreadgroupArgument { index, bytes, .. } in &kernel.threadgroup_arguments {
        if let Some(bytes) = bytes {
            fixed_lengths += &format!("({index}, {bytes}), ");
        }
    }
    let threadgroup = kernel.threadgroup;
    format!(
        "m::Kernel {{ max_threads: {max_threads:?}, threadgroup: {threadgroup:?}, fixed_lengths: &[{fixed_lengths}], \
         whole_groups: {whole_groups}, thread_multiple: {thread_multiple}, \
         threadgroup_arguments: {arguments}, shared_bytes: {shared_bytes}, shared_bytes_per_thread: {shared_bytes_per_thread}, \
         shared_bytes_per_pixel: {per_pixel}, has_stage_in: {} }}",
        reflection.stage_in.is_some()
    )
}

fn requirements(requires: &Requirements) -> String {
    if *requires == Requirements::default() {
        return "m::Requirements::NONE".to_owned();
    }
    let Requirements { subgroup_operations, subgroup_size, stage_flags, subgroup_stages, subgroup_size_stages, .. } =
        requires;
    let limits = slice(&requires.limits, |LimitNeed { limit, value, per_threads, .. }| {
        let limit = screaming_case(limit.name());
        format!("m::LimitNeed {{ limit: m::Limit::{limit}, value: {value}, per_threads: {per_threads:?} }}")
    });
    let features = slice(&requires.features, |feature| format!("m::Feature::{}", screaming_case(feature.name())));
    let properties =
        slice(&requires.properties, |property| format!("m::Property::{}", screaming_case(property.name())));
    let shapes = slice(&requires.matrix_shapes, |MatrixShape { m, n, k, factors, sums, .. }| {
        format!(
            "m::MatrixShape {{ m: {m}, n: {n}, k: {k}, factors: {}, sums: {} }}",
            factors.to_vulkan(),
            sums.to_vulkan()
        )
    });
    let extensions = slice(&requires.extensions, |name| format!("m::c_string({:?})", format!("{name}\0")));
    format!(
        "m::Requirements {{ features: {features}, extensions: {extensions}, properties: {properties}, \
         subgroup_operations: {subgroup_operations:#x}, subgroup_size: {subgroup_size:?}, stage_flags: {stage_flags:#x}, \
         subgroup_stages: {subgroup_stages:#x}, subgroup_size_stages: {subgroup_size_stages:#x}, limits: {limits}, \
         matrix_shapes: {shapes} }}"
    )
}

fn write_threadgroup_arguments(out: &mut Writer, arguments: &[&ThreadgroupArgument]) {
    if arguments.is_empty() {
        return;
    }
    out.doc("The index of each `threadgroup` argument, for `Specialization::threadgroup_length`.");
    out.open("pub mod threadgroup");
    for (argument, name) in arguments.iter().zip(member_identifiers(arguments, |argument| &argument.name)) {
        out.doc(format_args!("`threadgroup({})`", argument.index));
        put!(out, "pub const {name}: u32 = {};", argument.index);
    }
    out.close("");
}

fn write_constants(out: &mut Writer, constants: &[&Constant]) {
    if constants.is_empty() {
        return;
    }
    let names = member_identifiers(constants, |constant| &constant.name);
    out.doc("The function constants that are left to be set when the pipeline is created.");
    out.line("#[derive(Clone, Copy, Debug, Default, PartialEq)]");
    out.open("pub struct Constants");
    for (constant, name) in constants.iter().zip(&names) {
        let scalar =
            if matches!(constant.scalar, ScalarType::F16 | ScalarType::BF16) { "f32" } else { constant.scalar.name() };
        let value =
            if constant.components == 1 { scalar.to_owned() } else { format!("[{scalar}; {}]", constant.components) };
        put!(out, "/// `function_constant({})`", constant.index);
        put!(out, "pub {name}: {},", if constant.required { value } else { format!("Option<{value}>") });
    }
    out.close("");
    out.open("impl Constants");
    out.doc("The specialization data that sets these values.");
    out.open("pub fn specialization(&self) -> m::Specialization");
    out.line("m::Specialization::new()");
    for (constant, name) in constants.iter().zip(&names) {
        put!(out, "    .constant({}, self.{name})", constant.index);
    }
    out.close("");
    out.close("");
    out.line("impl From<Constants> for m::Specialization { fn from(all: Constants) -> Self { all.specialization() } }");
}
