//! Takes shaders from `m2v-core`.

use m2v_core::contract::slot_of;
use m2v_core::reflect::{self, Handle, Reflection};
use m2v_core::{Part, Translation};

use crate::description::*;
use crate::shader::Shader;

impl From<&Translation> for Shader {
    fn from(translation: &Translation) -> Self {
        let parts = translation.parts();
        // The parts are in the order of what they ask of the device.
        let forms = parts.iter().rev().filter(|(part, _)| Part::is_form(*part));
        let forms = forms.map(|(_, shader)| Form::new(shader.words.clone(), &shader.reflection)).collect();
        let Reflection { entry, stage: of_stage, .. } = &translation.shader.reflection;
        Self::with_stages(entry, stage(*of_stage), forms, translation.before.iter().map(Self::from).collect())
    }
}

impl From<&m2v_core::Shader> for Shader {
    fn from(shader: &m2v_core::Shader) -> Self {
        Self::from_modules([(shader.words.clone(), &shader.reflection)])
    }
}

impl Shader {
    /// A function's modules with their reflection, as from the files that `convert` writes. The best form comes first.
    ///
    /// # Panics
    ///
    /// If there is no module.
    pub fn from_modules<'a>(modules: impl IntoIterator<Item = (Vec<u32>, &'a Reflection)>) -> Self {
        let (forms, reflections): (_, Vec<_>) =
            modules.into_iter().map(|(words, reflection)| (Form::new(words, reflection), reflection)).unzip();
        let first = reflections.first().expect("a shader needs a form");
        Self::new(&first.entry, stage(first.stage), forms)
    }
}

impl Form {
    fn new(words: Vec<u32>, reflection: &Reflection) -> Self {
        let constant = |&reflect::Constant { ref name, index, scalar: of_type, components, required, .. }| Constant {
            name: name.clone(),
            index,
            scalar: scalar(of_type),
            components,
            required,
        };
        Self {
            words: words.into(),
            bindings: reflection.bindings.iter().map(binding).collect(),
            address_table: reflection.address_table.map(|table| match table {
                reflect::AddressTable::Ids => AddressTable::Ids,
                _ => AddressTable::Addresses,
            }),
            push_constant_size: reflection.push_constant_size,
            constants: reflection.constants.iter().map(constant).collect(),
            state: state(reflection),
            threadgroups: reflection.kernel.as_ref().map(|kernel| Threadgroups {
                max_threads: kernel.max_threads,
                fixed_size: kernel.threadgroup,
                fixed_lengths: kernel
                    .threadgroup_arguments
                    .iter()
                    .filter_map(|it| Some((it.index, it.bytes?)))
                    .collect(),
                whole_groups: kernel.whole_groups,
                thread_multiple: kernel.thread_multiple,
                arguments: kernel.threadgroup_arguments.iter().map(|argument| argument.index).collect(),
                shared_bytes: kernel.shared_bytes,
                shared_bytes_per_thread: kernel.shared_bytes_per_thread,
                shared_bytes_per_pixel: reflection.imageblock.as_ref().map_or(0, |imageblock| imageblock.pixel.size),
                has_stage_in: reflection.stage_in.is_some(),
            }),
            graphics: reflection.graphics.as_ref().map(graphics),
            requires: requirements(&reflection.requires),
            wgpu: reflection.wgpu.as_ref().map(|needs| wgpu(needs, &reflection.bindings)),
        }
    }
}

fn stage(stage: reflect::Stage) -> Stage {
    match stage {
        reflect::Stage::Kernel => Stage::Kernel,
        reflect::Stage::Vertex => Stage::Vertex,
        reflect::Stage::Fragment => Stage::Fragment,
        reflect::Stage::Mesh => Stage::Mesh,
        reflect::Stage::Object => Stage::Object,
        reflect::Stage::TessellationControl => Stage::TessellationControl,
        reflect::Stage::TessellationEvaluation => Stage::TessellationEvaluation,
        other => unreachable!("no module has the stage {other:?}"),
    }
}

fn scalar(scalar: reflect::ScalarType) -> Scalar {
    Scalar::from_name(scalar.name()).expect("this crate pins the version of m2v-core")
}

fn binding(binding: &reflect::Binding) -> Binding {
    let buffer = binding.buffer.as_ref();
    let holds = match &binding.handle {
        None => Holds::Buffer(BufferType {
            size: buffer.and_then(|buffer| buffer.size),
            element_size: buffer.map_or(0, |buffer| buffer.element.size),
            alignment: buffer.and_then(|buffer| buffer.alignment).unwrap_or(1),
            offset_at: buffer.and_then(|buffer| buffer.offset_at),
        }),
        &Some(Handle::Texture(reflect::Texture { view, multisampled, depth, scalar: texel, format, .. })) => {
            Holds::Texture(TextureType { view_type: view.raw(), multisampled, depth, scalar: scalar(texel), format })
        }
        Some(Handle::Sampler(sampler)) => Holds::Sampler { compares: sampler.compares },
        Some(Handle::StaticSampler(state)) => Holds::StaticSampler(crate::sampler_state!(state)),
        Some(Handle::Attachment(attachment)) => Holds::Attachment(scalar(attachment.scalar)),
        Some(Handle::AccelerationStructure(_)) => Holds::AccelerationStructure,
        Some(Handle::Heap | Handle::PrimitiveData) => Holds::Heap,
        Some(other) => unreachable!("this crate pins the version of m2v-core, which has no {other:?}"),
    };
    Binding {
        name: binding.name.clone(),
        slot: binding.slot.and_then(|index| Slot::of_index(index, &holds)),
        set: binding.set,
        binding: binding.binding,
        descriptor_type: binding.descriptor.raw(),
        count: binding.count,
        written: binding.written,
        optional: binding.optional,
        needed_if: binding.needed_if.clone(),
        holds,
    }
}

fn state(reflection: &Reflection) -> Vec<State> {
    let graphics = reflection.graphics.as_ref();
    let single = [
        (State::AmplificationCount, graphics.is_some_and(|graphics| graphics.needs_amplification_count)),
        (State::ImageblockRow, reflection.imageblock.as_ref().is_some_and(|imageblock| imageblock.needs_row)),
        (State::LayerCount, graphics.is_some_and(|graphics| graphics.needs_layer_count)),
        (State::ViewportCount, graphics.is_some_and(|graphics| graphics.needs_viewport_count)),
    ];
    let mut state: Vec<State> =
        single.into_iter().filter_map(|(state, is_needed)| is_needed.then_some(state)).collect();
    let attributes = reflection.stage_in.iter().flat_map(|stage_in| &stage_in.attributes);
    state.extend(attributes.map(|attribute| State::Attribute(attribute.location)));
    for binding in &reflection.bindings {
        if let Some(Handle::Texture(reflect::Texture { needs_alpha_flag: true, .. })) = binding.handle
            && let Some(first) = binding.slot.or(slot_of(binding.binding).filter(|_| reflection.wgpu.is_none()))
        {
            state.extend((first..first + binding.count).map(State::TextureLacksAlpha));
        }
    }
    state
}

fn graphics(graphics: &reflect::Graphics) -> Graphics {
    let variable = |name: &str, location, of_type, components| Variable {
        name: name.to_owned(),
        key: None,
        location,
        component: 0,
        scalar: scalar(of_type),
        components,
    };
    let varying = |it: &reflect::Varying| Variable {
        key: Some(it.key.clone()),
        component: it.component,
        ..variable(&it.name, it.location, it.scalar, it.components)
    };
    let attribute = |it: &reflect::Attribute| variable(&it.name, it.location, it.scalar, it.components);
    let target = |it: &reflect::Target| variable(&it.name, it.location, it.scalar, it.components);
    Graphics {
        attributes: graphics.attributes.iter().map(attribute).collect(),
        varyings: graphics.varyings.iter().map(varying).collect(),
        targets: graphics.targets.iter().map(target).collect(),
        rasterizes: graphics.rasterizes,
        input_components: graphics.input_components,
        output_components: graphics.output_components,
    }
}

fn requirements(requires: &reflect::Requirements) -> Requirements {
    let limit = |&reflect::LimitNeed { limit, value, per_threads, .. }| LimitNeed {
        limit: limit.name().to_owned(),
        value,
        per_threads,
    };
    let shape = |&reflect::MatrixShape { m, n, k, factors, sums, .. }| MatrixShape {
        m,
        n,
        k,
        factors: factors.to_vulkan(),
        sums: sums.to_vulkan(),
    };
    Requirements {
        features: requires.features.iter().map(|feature| feature.name().to_owned()).collect(),
        extensions: requires.extensions.clone(),
        properties: requires.properties.iter().map(|property| property.name().to_owned()).collect(),
        subgroup_operations: requires.subgroup_operations,
        subgroup_size: requires.subgroup_size,
        stage_flags: requires.stage_flags,
        subgroup_stages: requires.subgroup_stages,
        subgroup_size_stages: requires.subgroup_size_stages,
        limits: requires.limits.iter().map(limit).collect(),
        matrix_shapes: requires.matrix_shapes.iter().map(shape).collect(),
    }
}

fn wgpu(needs: &reflect::Wgpu, bindings: &[reflect::Binding]) -> Wgpu {
    let layout = |binding: &reflect::Binding| WgpuLayout {
        access: binding.access.map(reflect::Access::name),
        min_size: binding.min_size,
        format: match &binding.handle {
            Some(Handle::Texture(texture)) => texture.storage_format.map(reflect::TextureFormat::name),
            _ => None,
        },
    };
    Wgpu {
        features: needs.features.iter().map(|feature| feature.name()).collect(),
        limits: needs.limits.iter().map(|need| (need.limit.name(), need.value)).collect(),
        overrides: needs.overrides.clone(),
        layouts: bindings.iter().map(layout).collect(),
    }
}
