//! Takes shaders from generated code.
//!
//! A generated module depends on no crate, so it has types of its own. These macros read them by their fields' names.

/// Lets the library take the shaders, constants and bindings of a generated module. Write it once for each.
///
/// ```ignore
/// mod shaders {
///     include!(concat!(env!("OUT_DIR"), "/metal2vulkan.rs"));
/// }
/// m2v_host::adopt!(shaders);
/// ```
///
/// The module must be in your own crate, and be written by the same version of the tools. For another crate's, see
/// [`describe!`](crate::describe).
#[macro_export]
macro_rules! adopt {
    ($($module:ident)::+) => {
        const _: () = {
            use $($module)::+ as m2v_adopted;

            impl $crate::Source for &'static m2v_adopted::Shader {
                fn address(&self) -> usize {
                    ::core::ptr::from_ref::<m2v_adopted::Shader>(self).addr()
                }

                fn shader(&self) -> $crate::Shader {
                    $crate::describe!($($module)::+, *self)
                }
            }

            impl<C: Into<m2v_adopted::Specialization>> $crate::Takes<C> for &'static m2v_adopted::Shader {
                fn put(constants: C, _: &$crate::Shader, values: &mut $crate::Values) -> $crate::Result<()> {
                    let given: m2v_adopted::Specialization = constants.into();
                    for entry in given.entries() {
                        values.set_bytes(entry.constant_id, &given.data()[entry.offset as usize..][..entry.size]);
                    }
                    Ok(())
                }
            }

            $crate::adopt!(@takes $crate::Specialization);
            $crate::adopt!(@takes &$crate::Specialization);

            impl $crate::Index for m2v_adopted::Variable {
                fn key(&self) -> $crate::Key<'_> {
                    $crate::Key::Slot($crate::Slot::Attribute(self.location))
                }
            }

            impl $crate::Index for m2v_adopted::Binding {
                fn key(&self) -> $crate::Key<'_> {
                    let slot = self.slot.and_then(|index| match self.handle {
                        None | Some(m2v_adopted::Handle::AccelerationStructure { .. }) => Some($crate::Slot::Buffer(index)),
                        Some(m2v_adopted::Handle::Texture(_)) => Some($crate::Slot::Texture(index)),
                        Some(m2v_adopted::Handle::Sampler { .. }) => Some($crate::Slot::Sampler(index)),
                        Some(_) => None,
                    });
                    slot.map_or($crate::Key::Name(self.name), $crate::Key::Slot)
                }
            }
        };
    };
    (@takes $constants:ty) => {
        impl $crate::Takes<$constants> for &'static m2v_adopted::Shader {
            fn put(constants: $constants, shader: &$crate::Shader, values: &mut $crate::Values) -> $crate::Result<()> {
                <$crate::Shader as $crate::Takes<$constants>>::put(constants, shader, values)
            }
        }
    };
}

/// Makes a [`Shader`](crate::Shader) of one shader of any generated module, even another crate's.
///
/// ```ignore
/// let blur = m2v_host::describe!(filters::shaders, &filters::shaders::blur::horizontal::SHADER);
/// ```
///
/// Keep the result: each has pipelines of its own.
#[macro_export]
macro_rules! describe {
    // The caller's path and expression stay out of the block below, whose items would hide theirs.
    ($($module:ident)::+, $shader:expr) => {{
        use $($module)::+ as m2v_generated;
        let shader: &m2v_generated::Shader = $shader;
        $crate::describe!(@fields shader)
    }};
    (@fields $shader:ident) => {{
        use $crate::description as d;
        use m2v_generated as m;

        fn scalar(scalar: m::Scalar) -> d::Scalar {
            d::Scalar::from_name(scalar.0).expect("the tools have one version")
        }

        fn variables(variables: &[m::Variable]) -> Vec<d::Variable> {
            let variable = |&m::Variable { name, location, component, scalar: of_type, components, .. }| {
                d::Variable { name: name.into(), key: None, location, component, scalar: scalar(of_type), components }
            };
            variables.iter().map(variable).collect()
        }

        fn holds(binding: &m::Binding) -> d::Holds {
            let m::Binding { size, element_size, alignment, offset_at, .. } = *binding;
            match binding.handle {
                None => d::Holds::Buffer(d::BufferType { size, element_size, alignment, offset_at }),
                Some(m::Handle::Texture(m::Texture { view_type, multisampled, depth, scalar: texel, format, .. })) => {
                    d::Holds::Texture(d::TextureType { view_type, multisampled, depth, scalar: scalar(texel), format })
                }
                Some(m::Handle::Sampler { compares }) => d::Holds::Sampler { compares },
                Some(m::Handle::StaticSampler(state)) => d::Holds::StaticSampler($crate::sampler_state!(state)),
                Some(m::Handle::Attachment { scalar: texel, .. }) => d::Holds::Attachment(scalar(texel)),
                Some(m::Handle::AccelerationStructure { .. }) => d::Holds::AccelerationStructure,
                Some(m::Handle::Heap | m::Handle::PrimitiveData) => d::Holds::Heap,
                #[allow(unreachable_patterns)]
                Some(_) => unreachable!("the tools have one version"),
            }
        }

        fn binding(binding: &m::Binding) -> d::Binding {
            d::Binding {
                name: binding.name.into(),
                slot: binding.slot.and_then(|index| d::Slot::of_index(index, &holds(binding))),
                set: binding.set,
                binding: binding.binding,
                descriptor_type: binding.descriptor_type.0,
                count: binding.count,
                written: binding.written,
                optional: binding.optional,
                needed_if: binding.needed_if.iter().map(|case| case.to_vec()).collect(),
                holds: holds(binding),
            }
        }

        fn state(state: &m::PipelineState) -> d::State {
            match *state {
                m::PipelineState::AmplificationCount => d::State::AmplificationCount,
                m::PipelineState::ImageblockRow => d::State::ImageblockRow,
                m::PipelineState::LayerCount => d::State::LayerCount,
                m::PipelineState::ViewportCount => d::State::ViewportCount,
                m::PipelineState::Attribute(index) => d::State::Attribute(index),
                m::PipelineState::TextureLacksAlpha(index) => d::State::TextureLacksAlpha(index),
                _ => unreachable!("a shader lists no other"),
            }
        }

        fn requirements(requires: &m::Requirements) -> d::Requirements {
            let limit = |&m::LimitNeed { limit, value, per_threads, .. }| {
                d::LimitNeed { limit: limit.0.into(), value, per_threads }
            };
            let shape = |&m::MatrixShape { m, n, k, factors, sums, .. }| d::MatrixShape { m, n, k, factors, sums };
            d::Requirements {
                features: requires.features.iter().map(|feature| feature.0.into()).collect(),
                extensions: requires.extensions.iter().map(|name| name.to_string_lossy().into()).collect(),
                properties: requires.properties.iter().map(|property| property.0.into()).collect(),
                subgroup_operations: requires.subgroup_operations,
                subgroup_size: requires.subgroup_size,
                stage_flags: requires.stage_flags,
                subgroup_stages: requires.subgroup_stages,
                subgroup_size_stages: requires.subgroup_size_stages,
                limits: requires.limits.iter().map(limit).collect(),
                matrix_shapes: requires.matrix_shapes.iter().map(shape).collect(),
            }
        }

        fn form(shader: &m::Shader) -> d::Form {
            let constant = |&m::Constant { name, index, scalar: of_type, components, required, .. }| {
                d::Constant { name: name.into(), index, scalar: scalar(of_type), components, required }
            };
            let layout = |&m::WgpuLayout { access, min_size, format, .. }| d::WgpuLayout { access, min_size, format };
            d::Form {
                words: shader.spirv.into(),
                bindings: shader.bindings.iter().map(binding).collect(),
                address_table: shader.address_table.map(|table| match table {
                    m::AddressTable::Ids => d::AddressTable::Ids,
                    _ => d::AddressTable::Addresses,
                }),
                push_constant_size: shader.push_constant_size,
                constants: shader.constants.iter().map(constant).collect(),
                state: shader.state.iter().map(state).collect(),
                threadgroups: shader.kernel.map(|kernel| d::Threadgroups {
                    max_threads: kernel.max_threads,
                    fixed_size: kernel.threadgroup,
                    fixed_lengths: kernel.fixed_lengths.to_vec(),
                    whole_groups: kernel.whole_groups,
                    thread_multiple: kernel.thread_multiple,
                    arguments: kernel.threadgroup_arguments.iter().map(|argument| argument.1).collect(),
                    shared_bytes: kernel.shared_bytes,
                    shared_bytes_per_thread: kernel.shared_bytes_per_thread,
                    shared_bytes_per_pixel: kernel.shared_bytes_per_pixel,
                    has_stage_in: kernel.has_stage_in,
                }),
                graphics: shader.graphics.map(|graphics| d::Graphics {
                    attributes: variables(graphics.attributes),
                    varyings: variables(graphics.varyings),
                    targets: variables(graphics.targets),
                    rasterizes: graphics.rasterizes,
                    input_components: graphics.input_components,
                    output_components: graphics.output_components,
                }),
                requires: requirements(&shader.requires),
                wgpu: shader.wgpu.map(|needs| d::Wgpu {
                    features: needs.features.to_vec(),
                    limits: needs.limits.to_vec(),
                    overrides: needs.overrides.to_vec(),
                    layouts: needs.layouts.iter().map(layout).collect(),
                }),
            }
        }

        let shader = $shader;
        let stage = d::Stage::from_raw(shader.stage.0).expect("the tools have one version");
        $crate::Shader::new(shader.name, stage, shader.forms().map(form).collect())
    }};
}

/// Copies a sampler's state from a struct with the same fields.
#[doc(hidden)]
#[macro_export]
macro_rules! sampler_state {
    ($state:ident) => {
        $crate::description::SamplerState {
            mag_filter: $state.mag_filter,
            min_filter: $state.min_filter,
            mipmap_mode: $state.mipmap_mode,
            address_modes: $state.address_modes,
            mip_lod_bias: $state.mip_lod_bias,
            max_anisotropy: $state.max_anisotropy,
            compare_op: $state.compare_op,
            min_lod: $state.min_lod,
            max_lod: $state.max_lod,
            border_color: $state.border_color,
            unnormalized_coordinates: $state.unnormalized_coordinates,
            reduction_mode: $state.reduction_mode,
        }
    };
}
