//! The table in which each option is declared.
//!
//! One row gives an option its field, its setter in [`Build`](crate::Build) and [`Override`](crate::Override), its key
//! in the manifest, its flag with its help, and its part of the cache key. To add an option, give it a field in the
//! core's `Options` or in `SourceOptions`, a row here, and a line in `docs/settings.md`. Only `constants`, which maps
//! names to typed values, is written out in `options.rs`, and the options with values of their own in `fixed.rs`.

/// Hands the table to the macro `$consumer`. A row has these columns:
///
/// | Section | Columns |
/// |---|---|
/// | `group` | For the two sections after it: the heading in `--help`; the type whose fields they set; the methods of `Values` that set and hash those |
/// | `singles` | The setter and its type; the field that it sets; the key; the flag; the name of its value; its help |
/// | `lists` | The setter and its parameter; the field of `Override`, its element and its syntax; the field that takes the values, if they go there as they are; then the same four, where a flag may also have a letter |
/// | `switches` | The setter, which is also the field of `Settings`; the key, which is also the flag; its help |
///
/// Of a single option the last value wins, and a list collects its values. A flag without a value stands for `true`,
/// or for `false` if it starts with `no-`. A switch holds for the whole build, and cannot stand in an override.
macro_rules! option_table {
    ($consumer:ident) => {
        $consumer! {
            group "Translation" for m2v_core::Options: apply, hash;
            singles {
                /// Sets the API that takes the modules. The default is Vulkan.
                target($crate::Api) => api, "target", "target" Some("API"),
                    "The API that takes the modules [default: vulkan]";
                /// Sets the oldest Vulkan that must accept the modules. The default is 1.2.
                vulkan($crate::VulkanVersion) => vulkan, "vulkan", "vulkan" Some("VERSION"),
                    "The oldest Vulkan that must accept the modules [default: 1.2]";
                /// Sets the form of SIMD operations. The default is both.
                simd($crate::Simd) => simd, "simd", "simd" Some("FORM"),
                    "The form of SIMD-group operations [default: both]";
                /// Adds a form of kernels that multiply matrices of halves or bfloats, which uses the device's matrix units.
                matrix_units(bool) => matrix_units, "matrix-units", "matrix-units" None,
                    "Add a form that multiplies halves and bfloats on the device's matrix units";
                /// Adds a byte offset per buffer to the push constants, for hosts that bind slices.
                buffer_offsets(bool) => buffer_offsets, "buffer-offsets", "buffer-offsets" None,
                    "Add a byte offset per buffer to the push constants";
                /// Sets whether clip-space y is negated, so that an ordinary viewport gives Metal's picture. It is by default.
                flip_y(bool) => flip_y, "flip-y", "no-flip-y" None,
                    "Leave clip-space y as the shader computes it";
                /// Sets the pipeline's `tessellationPartitionMode`. The default is Metal's, a power of two.
                tessellation_partition($crate::Partition) => partition, "tessellation-partition", "tessellation-partition" Some("MODE"),
                    "The pipeline's tessellationPartitionMode [default: pow2]";
                /// Sets the pipeline's `tessellationOutputWindingOrder`. The default is Metal's, clockwise.
                tessellation_winding($crate::Winding) => winding, "tessellation-winding", "tessellation-winding" Some("ORDER"),
                    "The pipeline's tessellationOutputWindingOrder [default: clockwise]";
                /// Sets whether functions are drawn in multiview passes. By default each one's code decides.
                multiview(bool) => multiview, "multiview", "multiview" Some("BOOL"),
                    "Whether functions are drawn in multiview passes [default: each one's code decides]";
                /// Sets the layout of cooperative tensors that kernels count on. By default each one's code must show it.
                tensor_layout($crate::TensorLayout) => tensor_layout, "tensor-layout", "tensor-layout" Some("GPU"),
                    "The layout of cooperative tensors that kernels count on [default: each one's code must show it]";
                /// Sets whether a kernel for wgpu takes its grid as immediates, rather than in a uniform buffer. It does by default.
                immediates(bool) => immediates, "immediates", "no-immediates" None,
                    "For wgpu, take the grid in a uniform buffer rather than as immediates";
                /// Sets whether modules for wgpu may need any of its features. They may by default.
                wgpu_features(bool) => wgpu_features, "wgpu-features", "no-wgpu-features" None,
                    "For wgpu, need none of its features, and refuse a function that must";
                /// For wgpu, makes every storage buffer writable if one is, so that one buffer can be bound to several.
                in_place(bool) => in_place, "in-place", "in-place" None,
                    "For wgpu, let one buffer be bound as both an input and an output";
                /// Gives the modules names and source lines, for debuggers such as RenderDoc.
                debug_info(bool) => debug_info, "debug-info", "debug-info" None,
                    "Give the modules names and source lines, for debuggers";
                /// Forces a slower way of lowering, to diagnose the translator or a driver.
                tier($crate::Tier) => tier, "tier", "tier" Some("NAME"),
                    "Force a slower way of lowering, to diagnose the translator or a driver";
            }
            lists {
                /// Adds a device feature that the modules must do without.
                without($crate::Feature) in without: $crate::Feature as some_of => without, "without", "without" "FEATURE",
                    "Do without a device feature, such as shaderInt64 (repeatable)";
                /// Adds a promise about the host, without which some functions are refused.
                assume($crate::Assumption) in assume: $crate::Assumption as some_of => assume, "assume", "assume" "FACT",
                    "Promise a fact about the host that a refusal names (repeatable)";
                /// Adds a library whose visible or exported functions can be put in tables, or called by name.
                link(impl Into<PathBuf>) in link: PathBuf as paths, "link", "link" "FILE",
                    "Link this library's visible or exported functions, for tables and calls by name (repeatable)";
                /// Links only the functions that match one of the globs given this way. Each must match some function.
                link_function(impl Into<String>) in link_functions: String as strings, "link-functions", "link-function" "GLOB",
                    "Link only the functions that match (repeatable)";
                /// Adds an input of fragment functions, by name or key, that a mesh function gives once for each primitive.
                per_primitive(impl Into<String>) in per_primitive: String as strings => per_primitive, "per-primitive", "per-primitive" "VARYING",
                    "A fragment input that a mesh function gives once for each primitive (repeatable)";
            }
            group "Metal source" for $crate::settings::SourceOptions: apply_to_source, hash_source;
            singles {
                /// Sets the version of the language that source is written in. The default is 3.2.
                std($crate::MetalVersion) => version, "std", "std" Some("VERSION"),
                    "The version of the language [default: 3.2]";
                /// Sets whether source is compiled with fast maths. It is by default, as with Apple's compiler.
                fast_math(bool) => fast_math, "fast-math", "no-fast-math" None,
                    "Keep the order of floating-point operations, and allow for NaN and infinity";
            }
            lists {
                /// Adds a directory in which the includes of source are sought.
                include_dir(impl Into<PathBuf>) in include_dirs: PathBuf as paths => include_dirs, "include-dirs", "include-dir" or 'I' "DIR",
                    "Seek includes in this directory (repeatable)";
                /// Defines a macro for source, as `NAME` or `NAME=VALUE`.
                define(impl Into<String>) in defines: String as strings => defines, "defines", "define" or 'D' "NAME[=VALUE]",
                    "Define a macro (repeatable)";
                /// Adds a file that is included before each source file.
                prefix_header(impl Into<PathBuf>) in prefix_headers: PathBuf as paths => prefix_headers, "prefix-headers", "prefix-header" "FILE",
                    "Include this file first (repeatable)";
            }
            switches {
                /// Sets whether a search takes `.metal` files. By default it does if the package enables the feature `msl`.
                msl, "msl", "Take a package's .metal files, even if it does not enable m2v-build's feature `msl`";
                /// Also gives each module to `spirv-val`, which must then be on `PATH`.
                spirv_val, "spirv-val", "Also give each module to spirv-val, which must be on PATH";
                /// Keeps `unsafe` out of the generated Rust even above 1 MiB of SPIR-V, at some cost in compile time.
                forbid_unsafe, "forbid-unsafe", "Keep `unsafe` out of the generated Rust at any size";
                /// Derives `bytemuck::Pod` and `Zeroable` for the generated structs.
                bytemuck, "bytemuck", "Derive bytemuck::Pod for the generated structs";
            }
        }
    };
}
pub(crate) use option_table;

/// Defines the setters of the translation options, for a type whose `options()` gives an `Override`.
macro_rules! option_setters {
    (
        $(
            group $heading:literal for $options:ty: $apply:ident, $hash:ident;
            singles { $($(#[$doc:meta])* $setter:ident($kind:ty) => $field:ident, $key:literal, $flag:literal $value:expr, $help:literal;)* }
            lists { $(
                $(#[$list_doc:meta])* $adder:ident($parameter:ty) in $list:ident: $element:ty as $syntax:ident $(=> $target:ident)?,
                $list_key:literal, $list_flag:literal $(or $letter:literal)? $list_value:literal, $list_help:literal;
            )* }
        )*
        switches $switches:tt
    ) => {
        $($($(#[$doc])*
        pub fn $setter(&mut self, value: $kind) -> &mut Self {
            self.options().values.$field = Some(value);
            self
        })*)*

        $($($(#[$list_doc])*
        pub fn $adder(&mut self, value: $parameter) -> &mut Self {
            self.options().values.$list.push(value.into());
            self
        })*)*

        /// Folds in a function constant, given by name or by index.
        pub fn constant(&mut self, name_or_index: impl ToString, value: impl Into<$crate::Value>) -> &mut Self {
            self.options().constants.push($crate::settings::constant(name_or_index, value));
            self
        }

        /// Fixes the threads per threadgroup in the modules. A kernel for wgpu needs it.
        pub fn threadgroup(&mut self, size: [u32; 3]) -> &mut Self {
            self.options().fixed.threadgroup = Some(size);
            self
        }

        /// Fixes the length of the argument `threadgroup(index)`. wgpu needs each one.
        pub fn threadgroup_memory(&mut self, index: u32, bytes: u32) -> &mut Self {
            self.options().fixed.threadgroup_memory.push((index, bytes));
            self
        }

        /// Fixes the format of a writable texture, given by name or by index. wgpu needs each one.
        pub fn texture_format(&mut self, name_or_index: impl ToString, format: $crate::TextureFormat) -> &mut Self {
            self.options().fixed.texture_formats.push((name_or_index.to_string(), format));
            self
        }

        /// For wgpu, sets how a vertex function's output is interpolated, where the build's fragment functions do not
        /// tell.
        pub fn interpolation(&mut self, varying: impl Into<String>, mode: $crate::Interpolation) -> &mut Self {
            self.options().fixed.interpolation.push((varying.into(), mode));
            self
        }
    };
}
pub(crate) use option_setters;

/// Defines the setters of the switches, for a type that has `settings`.
macro_rules! switch_setters {
    (
        $(group $heading:literal for $options:ty: $apply:ident, $hash:ident; singles $singles:tt lists $lists:tt)*
        switches { $($(#[$doc:meta])* $switch:ident, $key:literal, $help:literal;)* }
    ) => {
        $($(#[$doc])*
        pub fn $switch(&mut self, on: bool) -> &mut Self {
            self.settings.switches.$switch = Some(on);
            self
        })*
    };
}
pub(crate) use switch_setters;
