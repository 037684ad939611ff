//! The options of a translation, as `table.rs` declares them: how they are stored, spelled, applied and hashed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use m2v_core::{ConstantKey, ConstantValue, Options};

use super::link::LinkedLibrary;
use super::{Fixed, FixedOption, Value, constant, constant_name, option_setters, option_table};
use crate::output::{Digest, Hasher};
use crate::{Interpolation, TextureFormat};

/// How the manifest and the command line spell an option.
pub struct Spelling {
    /// The key in the manifest.
    pub key: &'static str,
    /// The flag, without its dashes.
    pub flag: &'static str,
    /// The flag's short form.
    pub letter: Option<char>,
    /// `None` for a flag that takes no value.
    pub value_name: Option<&'static str>,
    /// For `--help`.
    pub help: &'static str,
    /// The section of `--help`.
    pub heading: &'static str,
    /// The values that it takes.
    pub syntax: Syntax,
}

/// The values that an option takes, and how one is stored.
#[derive(Clone, Copy)]
pub enum Syntax {
    /// One of the names that the first function lists. The second stores it. `true` and `false` are a boolean's.
    OneOf(fn() -> Vec<&'static str>, fn(&mut Override, &str)),
    /// Any number of such names.
    SomeOf(fn() -> Vec<&'static str>, fn(&mut Override, &str)),
    /// Any number of paths.
    Paths(fn(&mut Override, PathBuf)),
    /// Any number of strings.
    Strings(fn(&mut Override, &str)),
    /// Names with [`Value`]s, for [`Override::constant`].
    Constants,
    /// What [`Fixed::add`] takes.
    Fixed(FixedOption),
}

/// A setting of the whole build that is on or off.
pub struct Switch {
    /// The key in the manifest, and the flag without its dashes.
    pub key: &'static str,
    /// For `--help`.
    pub help: &'static str,
    /// Where it is stored.
    pub field: fn(&mut Switches) -> &mut Option<bool>,
}

/// Gives `bool` the items that the enums of `m2v-core` have, so that the table treats both alike.
trait Named: Sized + 'static {
    const ALL: &'static [Self];
    fn name(self) -> &'static str;
    fn from_name(name: &str) -> Option<Self>;
}

impl Named for bool {
    const ALL: &'static [Self] = &[true, false];

    fn name(self) -> &'static str {
        if self { "true" } else { "false" }
    }

    fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

/// The [`Syntax`] of a list of the table.
macro_rules! list_syntax {
    (some_of, $list:ident, $element:ty) => {
        Syntax::SomeOf(
            || <$element>::ALL.iter().map(|value| value.name()).collect(),
            |rule, name| rule.values.$list.push(<$element>::from_name(name).expect("the name was checked")),
        )
    };
    (paths, $list:ident, $element:ty) => {
        Syntax::Paths(|rule, path| rule.values.$list.push(path))
    };
    (strings, $list:ident, $element:ty) => {
        Syntax::Strings(|rule, text| rule.values.$list.push(text.to_owned()))
    };
}

/// An element of such a list, as text for the cache key.
macro_rules! element_text {
    (some_of, $value:ident) => {
        $value.name()
    };
    (paths, $value:ident) => {
        &$value.to_string_lossy()
    };
    (strings, $value:ident) => {
        $value
    };
}

/// `Some` of what it is given, or `None`.
macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

macro_rules! define_options {
    (
        $(
            group $heading:literal for $options:ty: $apply:ident, $hash:ident;
            singles { $($(#[$doc:meta])* $setter:ident($kind:ty) => $field:ident, $key:literal, $flag:literal $value:expr, $help:literal;)* }
            lists { $(
                $(#[$list_doc:meta])* $adder:ident($parameter:ty) in $list:ident: $element:ty as $syntax:ident $(=> $target:ident)?,
                $list_key:literal, $list_flag:literal $(or $letter:literal)? $list_value:literal, $list_help:literal;
            )* }
        )*
        switches { $($(#[$switch_doc:meta])* $switch:ident, $switch_key:literal, $switch_help:literal;)* }
    ) => {
        /// The values that one [`Override`] gives to the options of the table.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Values {
            $($(pub $field: Option<$kind>,)*)*
            $($(pub $list: Vec<$element>,)*)*
        }

        impl Values {$(
            pub(super) fn $apply(&self, options: &mut $options) {
                $(if let Some(value) = self.$field {
                    options.$field = value.into();
                })*
                $($(options.$target.extend_from_slice(&self.$list);)?)*
            }

            /// Hashes each field of `options` that the table sets, by the names of its values.
            pub(super) fn $hash(options: &$options, hasher: &mut Hasher) {
                $(hasher.text(Option::<$kind>::from(options.$field).map_or("", <$kind>::name));)*
                $($(
                    hasher.number(options.$target.len() as u64);
                    for value in &options.$target {
                        hasher.text(element_text!($syntax, value));
                    }
                )?)*
            }
        )*}

        /// Every option that can stand in an [`Override`].
        pub const OPTIONS: &[Spelling] = &[
            CONSTANTS,
            FixedOption::Threadgroup.spelling(),
            FixedOption::ThreadgroupMemory.spelling(),
            FixedOption::TextureFormat.spelling(),
            FixedOption::Interpolation.spelling(),
            $(
                $(Spelling {
                    key: $list_key,
                    flag: $list_flag,
                    letter: optional!($($letter)?),
                    value_name: Some($list_value),
                    help: $list_help,
                    heading: $heading,
                    syntax: list_syntax!($syntax, $list, $element),
                },)*
                $(Spelling {
                    key: $key,
                    flag: $flag,
                    letter: None,
                    value_name: $value,
                    help: $help,
                    heading: $heading,
                    syntax: Syntax::OneOf(
                        || <$kind>::ALL.iter().map(|value| value.name()).collect(),
                        |rule, name| rule.values.$field = <$kind>::from_name(name),
                    ),
                },)*
            )*
        ];

        /// The value of each switch, where it is given.
        #[derive(Clone, Debug, Default)]
        pub struct Switches {
            $(pub(crate) $switch: Option<bool>,)*
        }

        /// Every switch.
        pub const SWITCHES: &[Switch] =
            &[$(Switch { key: $switch_key, help: $switch_help, field: |switches| &mut switches.$switch },)*];
    };
}
option_table!(define_options);

const CONSTANTS: Spelling = Spelling {
    key: "constants",
    flag: "constant",
    letter: None,
    heading: "Translation",
    value_name: Some("NAME_OR_INDEX=VALUE"),
    help: "Fold in a function constant: true, -3, 0xff, 1.5, \"1,2,3\" or unset (repeatable)",
    syntax: Syntax::Constants,
};

/// Options for some files or functions, to pass to [`Build::with`](crate::Build::with).
///
/// ```
/// use m2v_build::Override;
///
/// let mut attention = Override::new();
/// attention.file("mlx.metallib").entry("sdpa_*").constant("has_mask", false);
/// attention.variant("causal", [("do_causal", true)]).variant("full", [("do_causal", false)]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Override {
    pub(super) file: Option<String>,
    pub(super) entry: Option<String>,
    pub(crate) values: Values,
    pub(crate) constants: Vec<(ConstantKey, ConstantValue)>,
    #[doc(hidden)]
    pub fixed: Fixed,
    /// [`Settings::read_links`](super::Settings::read_links) opens each path of `link`, and moves it here.
    pub(super) linked: Vec<Arc<LinkedLibrary>>,
    pub(super) variants: BTreeMap<String, Variant>,
}

/// What one [`Override`] gives to a variant.
#[derive(Clone, Debug, Default)]
pub(super) struct Variant {
    pub constants: Vec<(ConstantKey, ConstantValue)>,
    pub defines: Vec<String>,
    pub fixed: Fixed,
}

impl Override {
    /// An override that matches every function and changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies it only to the files that match a glob.
    pub fn file(&mut self, glob: impl Into<String>) -> &mut Self {
        self.file = Some(glob.into());
        self
    }

    /// Applies it only to the functions that match a glob.
    pub fn entry(&mut self, glob: impl Into<String>) -> &mut Self {
        self.entry = Some(glob.into());
        self
    }

    /// Adds a named variant with its own constants. A function with variants is translated once for each.
    pub fn variant<K: ToString, V: Into<Value>>(
        &mut self,
        name: impl Into<String>,
        constants: impl IntoIterator<Item = (K, V)>,
    ) -> &mut Self {
        let constants = constants.into_iter().map(|(key, value)| constant(key, value));
        self.variants.entry(name.into()).or_default().constants.extend(constants);
        self
    }

    /// Defines a macro, as `NAME` or `NAME=VALUE`, for one variant of functions from source. It adds the variant if
    /// that is new.
    pub fn variant_define(&mut self, variant: impl Into<String>, define: impl Into<String>) -> &mut Self {
        self.variants.entry(variant.into()).or_default().defines.push(define.into());
        self
    }

    /// Like [`threadgroup`](Self::threadgroup), for one variant. It adds the variant if that is new.
    pub fn variant_threadgroup(&mut self, variant: impl Into<String>, size: [u32; 3]) -> &mut Self {
        self.fixed_of(variant.into()).threadgroup = Some(size);
        self
    }

    /// Like [`threadgroup_memory`](Self::threadgroup_memory), for one variant.
    pub fn variant_threadgroup_memory(&mut self, variant: impl Into<String>, index: u32, bytes: u32) -> &mut Self {
        self.fixed_of(variant.into()).threadgroup_memory.push((index, bytes));
        self
    }

    /// Like [`texture_format`](Self::texture_format), for one variant.
    pub fn variant_texture_format(
        &mut self,
        variant: impl Into<String>,
        name_or_index: impl ToString,
        format: TextureFormat,
    ) -> &mut Self {
        self.fixed_of(variant.into()).texture_formats.push((name_or_index.to_string(), format));
        self
    }

    /// Like [`interpolation`](Self::interpolation), for one variant.
    pub fn variant_interpolation(
        &mut self,
        variant: impl Into<String>,
        varying: impl Into<String>,
        mode: Interpolation,
    ) -> &mut Self {
        self.fixed_of(variant.into()).interpolation.push((varying.into(), mode));
        self
    }

    pub(super) fn fixed_of(&mut self, variant: String) -> &mut Fixed {
        &mut self.variants.entry(variant).or_default().fixed
    }

    option_table!(option_setters);

    fn options(&mut self) -> &mut Self {
        self
    }

    pub(super) fn apply(&self, options: &mut Options) {
        self.values.apply(options);
        self.fixed.apply(options);
        options.constants.extend_from_slice(&self.constants);
    }
}

/// The part of a cache key that stands for the options. `linked` stands for the code of `options.linked`, which is
/// hashed once for each library. The locations are left out, since they are patched into a cached module.
pub(super) fn digest(options: &Options, linked: Digest) -> Digest {
    let mut hasher = Hasher::default();
    Values::hash(options, &mut hasher);
    Fixed::hash(options, &mut hasher);
    hasher.digest(linked);
    for (key, value) in &options.constants {
        hasher.text(&constant_name(key));
        hash_constant(value, &mut hasher);
    }
    hasher.finish()
}

fn hash_constant(value: &ConstantValue, hasher: &mut Hasher) {
    match value {
        ConstantValue::Bool(flag) => hasher.text("bool").text(flag.name()),
        ConstantValue::Integer(number) => hasher.text("integer").bytes(&number.to_le_bytes()),
        ConstantValue::Float(number) => hasher.text("float").number(number.to_bits()),
        ConstantValue::Vector(components) => {
            hasher.text("vector").number(components.len() as u64);
            for component in components {
                hash_constant(component, hasher);
            }
            hasher
        }
        ConstantValue::Unset => hasher.text("unset"),
        other => unreachable!("the settings give no {other:?}"),
    };
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet, HashSet};

    use super::*;
    use crate::settings::SourceOptions;

    fn options_of(rule: &Override) -> Options {
        let mut options = Options::default();
        rule.apply(&mut options);
        options
    }

    fn samples() -> Vec<Options> {
        rules().iter().map(options_of).collect()
    }

    /// An empty override, and those that give any one option any one value.
    fn rules() -> Vec<Override> {
        let mut rules = vec![Override::new()];
        let mut add = |set: &dyn Fn(&mut Override)| {
            let mut rule = Override::new();
            set(&mut rule);
            rules.push(rule);
        };
        for option in OPTIONS {
            match option.syntax {
                Syntax::OneOf(names, store) | Syntax::SomeOf(names, store) => {
                    for name in names() {
                        add(&|rule| store(rule, name));
                    }
                }
                Syntax::Strings(store) => {
                    for text in ["a", "b"] {
                        add(&|rule| store(rule, text));
                    }
                }
                Syntax::Paths(store) => add(&|rule| store(rule, "a".into())),
                Syntax::Fixed(option) => {
                    let texts = match option {
                        FixedOption::Threadgroup => ["1,2", "2,1", "1"],
                        FixedOption::ThreadgroupMemory => ["0=16", "0=32", "1=16"],
                        FixedOption::TextureFormat => ["a=r32float", "a=r32uint", "b=r32float"],
                        FixedOption::Interpolation => ["a=flat", "a=sample_perspective", "b=flat"],
                    };
                    for text in texts {
                        add(&|rule| rule.fixed.add(option, text).unwrap());
                    }
                }
                Syntax::Constants => {
                    for value in [true.into(), 1.into(), 1.0.into(), [1].into(), (-1.0).into(), Value::UNSET] {
                        add(&|rule| _ = rule.constant("a", value.clone()));
                        add(&|rule| _ = rule.constant("b", value.clone()));
                    }
                }
            }
        }
        rules
    }

    /// Each field with its value. `Options` is `non_exhaustive`, so outside the core only `Debug` lists them all.
    fn fields(options: &Options) -> BTreeMap<String, String> {
        let mut fields = BTreeMap::<String, String>::new();
        let mut name = String::new();
        for line in format!("{options:#?}").lines().filter_map(|line| line.strip_prefix("    ")) {
            if line.starts_with(char::is_alphabetic) {
                name = line.split_once(':').unwrap().0.to_owned();
            }
            *fields.entry(name.clone()).or_default() += line;
        }
        fields
    }

    #[test]
    fn options_that_differ_have_cache_keys_that_differ() {
        let samples = samples();
        for first in &samples {
            for second in &samples {
                let [first_key, second_key] = [first, second].map(|options| digest(options, Digest::default()));
                assert_eq!(first == second, first_key == second_key, "{first:?}\n{second:?}");
            }
        }
        let linked = [b"a", b"b"].map(|code| digest(&Options::default(), Digest::of(code)));
        assert_eq!(HashSet::from(linked).len(), 2);
    }

    #[test]
    fn options_of_source_that_differ_have_cache_keys_that_differ() {
        let samples: HashSet<_> = rules().iter().map(|rule| SourceOptions::of([rule])).collect();
        let keys: HashSet<_> = samples.iter().map(SourceOptions::digest).collect();
        // Each version, no fast maths, two macros, a directory and a header.
        assert_eq!([samples.len(), keys.len()], [crate::MetalVersion::ALL.len() + 5; 2]);
    }

    /// With the first test, this fails for a field of `Options` that the key leaves out.
    #[test]
    fn the_samples_vary_every_field_of_the_options() {
        let defaults = fields(&Options::default());
        let mut never_varied: BTreeSet<&str> = defaults.keys().map(String::as_str).collect();
        for sample in samples() {
            let sample = fields(&sample);
            never_varied.retain(|&name| sample[name] == defaults[name]);
        }
        // `digest` says how the first two are accounted for. The third follows from the source, which is in the key.
        assert_eq!(never_varied, BTreeSet::from(["linked", "locations", "source_map"]));
    }
}
