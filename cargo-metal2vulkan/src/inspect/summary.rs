//! The summary of a module that `inspect` prints by default: its reflection, for people.

use std::io::{self, Write};

use m2v_build::driver::Printable;
use m2v_core::Shader;
use m2v_core::reflect::{Binding, Handle, Kernel, LimitNeed, Reflection, Requirements, ScalarType, Varying, Wgpu};

use crate::list;

pub fn print(out: &mut impl Write, shader: &Shader) -> io::Result<()> {
    let reflection = &shader.reflection;
    let form = reflection.simd.map(|form| format!(", {} SIMD form", form.name())).unwrap_or_default();
    writeln!(
        out,
        "{} {} ({} bytes{form})",
        reflection.stage.name(),
        Printable(&reflection.entry),
        4 * shader.words.len()
    )?;
    let mut section = |heading: &str, lines: Vec<String>| {
        let headings = std::iter::once(heading).chain(std::iter::repeat(""));
        headings.zip(lines).try_for_each(|(heading, line)| writeln!(out, "  {heading:14} {}", Printable(&line)))
    };
    section("bindings", reflection.bindings.iter().map(describe_binding).collect())?;
    section("address table", reflection.address_table.iter().map(|table| table.name().to_owned()).collect())?;
    section("push constants", vec![format!("{} bytes", reflection.push_constant_size)])?;
    section("constants", reflection.constants.iter().map(list::describe).collect())?;
    section(
        "linked",
        reflection.linked_functions.iter().map(|linked| format!("{} {}", linked.id, linked.name)).collect(),
    )?;
    section("threadgroups", reflection.kernel.iter().flat_map(describe_kernel).collect())?;
    if let Some(graphics) = &reflection.graphics {
        let attributes = graphics.attributes.iter();
        section(
            "attributes",
            attributes
                .map(|input| describe_variable(input.location, &input.name, input.scalar, input.components))
                .collect(),
        )?;
        let varyings = graphics.varyings.iter();
        section("varyings", varyings.map(describe_varying).collect())?;
        let targets = graphics.targets.iter();
        section(
            "colours",
            targets
                .map(|colour| describe_variable(colour.location, &colour.name, colour.scalar, colour.components))
                .collect(),
        )?;
    }
    section("host must", host_duties(reflection))?;
    section(
        "requires",
        reflection.wgpu.as_ref().map_or_else(|| describe_requirements(&reflection.requires), describe_wgpu),
    )?;
    let declined = reflection.plan.declined.iter();
    let declined =
        declined.map(|plan| format!("{} declined: {}", plan.tier.name(), plan.reason.name().replace('_', " ")));
    section("plan", declined.chain([reflection.plan.tier.name().to_owned()]).collect())
}

fn describe_wgpu(wgpu: &Wgpu) -> Vec<String> {
    let limits = wgpu.limits.iter().map(|need| format!("{} {}", need.limit.name(), need.value));
    wgpu.features.iter().map(|feature| feature.name().to_owned()).chain(limits).collect()
}

fn describe_binding(binding: &Binding) -> String {
    let mut text =
        format!("set {} binding {:<3} {}: {}", binding.set, binding.binding, binding.name, binding.descriptor.name());
    let details = [
        (binding.count > 1).then(|| format!("[{}]", binding.count)),
        binding.buffer.as_ref().map(|buffer| format!(" of {}", buffer.element.name)),
        binding.handle.as_ref().and_then(|handle| match handle {
            Handle::Texture(texture) => Some(format!(", {} of {}", texture.view.name(), texture.scalar.name())),
            Handle::StaticSampler(_) => Some(", constexpr".to_owned()),
            _ => None,
        }),
        binding.written.then(|| ", written".to_owned()),
        binding.optional.then(|| ", optional".to_owned()),
    ];
    text.extend(details.into_iter().flatten());
    text
}

fn describe_variable(location: u32, name: &str, scalar: ScalarType, components: u32) -> String {
    let name = if name.is_empty() { "(result)" } else { name };
    format!("location {location} {name}: {}", list::type_name(scalar, components))
}

fn describe_varying(varying: &Varying) -> String {
    let mut text = describe_variable(varying.location, &varying.name, varying.scalar, varying.components);
    if varying.component > 0 {
        text += &format!(", from component {}", varying.component);
    }
    if varying.per_primitive {
        text += ", per primitive";
    }
    text
}

/// What the module needs to be told, or counts on, that only the host knows.
fn host_duties(reflection: &Reflection) -> Vec<String> {
    let of_graphics = reflection.graphics.iter().flat_map(|graphics| {
        [
            (graphics.needs_amplification_count, "give the amplification count"),
            (graphics.needs_layer_count, "give the number of layers"),
            (graphics.needs_viewport_count, "give the number of viewports"),
            (graphics.needs_ordered_fetch, "order fragments that overlap"),
        ]
    });
    let needs_row = reflection.imageblock.as_ref().is_some_and(|imageblock| imageblock.needs_row);
    let general = of_graphics.chain([(needs_row, "give the imageblock's row, or 0")]);
    let of_bindings = reflection.bindings.iter().filter_map(|Binding { name, handle, .. }| match handle.as_ref()? {
        Handle::Texture(texture) if texture.needs_alpha_flag => Some(format!("say whether `{name}` has alpha")),
        Handle::AccelerationStructure(structure) if structure.needs_narrow_user_ids => {
            Some(format!("keep the user ids of `{name}` within 24 bits"))
        }
        _ => None,
    });
    general.filter(|&(is_needed, _)| is_needed).map(|(_, duty)| duty.to_owned()).chain(of_bindings).collect()
}

fn describe_kernel(kernel: &Kernel) -> Vec<String> {
    let limits = [
        kernel.max_threads.map(|threads| format!("at most {threads} threads")),
        (kernel.thread_multiple > 1).then(|| format!("a multiple of {} threads", kernel.thread_multiple)),
        kernel.whole_groups.then(|| "whole groups only".to_owned()),
        Some(format!(
            "{} bytes of shared memory, and {} per thread",
            kernel.shared_bytes, kernel.shared_bytes_per_thread
        )),
    ];
    let arguments = kernel
        .threadgroup_arguments
        .iter()
        .map(|argument| format!("threadgroup({}) {}", argument.index, argument.name));
    limits.into_iter().flatten().chain(arguments).collect()
}

fn describe_requirements(requires: &Requirements) -> Vec<String> {
    let features = requires.features.iter().map(|feature| feature.name().to_owned());
    let properties = requires.properties.iter().map(|property| property.name().to_owned());
    let subgroups = [
        (requires.subgroup_operations != 0).then(|| format!("subgroup operations {:#x}", requires.subgroup_operations)),
        requires.subgroup_size.map(|size| format!("subgroup size {size}")),
        (requires.stage_flags != 0).then(|| format!("stage flags {:#x}", requires.stage_flags)),
        (requires.subgroup_stages != 0).then(|| format!("subgroup stages {:#x}", requires.subgroup_stages)),
        (requires.subgroup_size_stages != 0)
            .then(|| format!("subgroup size stages {:#x}", requires.subgroup_size_stages)),
    ];
    let limits = requires.limits.iter().map(|LimitNeed { limit, value, per_threads, .. }| {
        let per_threads = per_threads.map(|threads| format!(" for every {threads} threads")).unwrap_or_default();
        format!("{} of {value}{per_threads}", limit.name())
    });
    let shapes = requires.matrix_shapes.iter().map(|shape| {
        format!(
            "matrices of {}x{}x{} {} with {} sums",
            shape.m,
            shape.n,
            shape.k,
            shape.factors.name(),
            shape.sums.name()
        )
    });
    features
        .chain(requires.extensions.iter().cloned())
        .chain(properties)
        .chain(subgroups.into_iter().flatten())
        .chain(limits)
        .chain(shapes)
        .collect()
}
