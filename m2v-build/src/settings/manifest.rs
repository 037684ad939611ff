//! Reads `[package.metadata.metal2vulkan]`.

use m2v_core::ConstantValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Fixed, FixedOption, OPTIONS, Override, Pair, SWITCHES, Settings, Syntax, TABLE, Value};
use crate::diagnostic::{Diagnostic, suggestion};

/// The keys that select files and functions and relate them. The table of options has the rest.
const PACKAGE_KEYS: &[&str] = &[
    "dirs",
    "files",
    "include",
    "exclude",
    "entries",
    "exclude-entries",
    "cache-dir",
    "varyings",
    "pairs",
    "overrides",
];
const OVERRIDE_KEYS: &[&str] = &["file", "entry", "variants"];

/// The keys of the options, after `others`.
fn with_option_keys(others: &[&'static str]) -> Vec<&'static str> {
    let mut keys = others.to_vec();
    for option in OPTIONS {
        keys.push(option.key);
    }
    keys
}

/// Every key that can stand at the top of our table.
fn top_level_keys() -> Vec<&'static str> {
    let mut keys = PACKAGE_KEYS.to_vec();
    for switch in SWITCHES {
        keys.push(switch.key);
    }
    with_option_keys(&keys)
}

/// What a `Cargo.toml` says about shaders.
#[derive(Debug)]
pub(crate) struct Manifest {
    pub settings: Settings,
    /// Whether the package may be published, and so must hold its own inputs.
    pub publishable: bool,
    /// The line of a `[workspace.metadata.metal2vulkan]`, which is not read.
    pub workspace_table: Option<u32>,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let document = DeTable::parse(text).map_err(|error| {
            Diagnostic::options(error.message()).at_line(line_of(text, error.span().unwrap_or_default().start))
        })?;
        let field = |section: &str, name: &str| document.get_ref().get(section)?.get_ref().get(name);
        let table = |section| field(section, "metadata")?.get_ref().get("metal2vulkan");
        check_table_names(text, document.get_ref(), &mut Vec::new())?;
        let settings =
            table("package").map(|value| Item { text, key: "metal2vulkan", value }.settings()).transpose()?;
        Ok(Self {
            settings: settings.unwrap_or_default(),
            publishable: field("package", "publish").and_then(|value| value.get_ref().as_bool()) != Some(false),
            workspace_table: table("workspace").map(|value| line_of(text, value.span().start)),
        })
    }
}

/// Cargo lets any table stand under `metadata`, so a slip in the name of ours would lose every setting unseen.
/// A table is taken for such a slip if its name is near ours and it has one of our keys. `path` leads to `table`.
fn check_table_names<'t>(text: &str, table: &'t DeTable, path: &mut Vec<&'t str>) -> Result<(), Diagnostic> {
    const NAMES: [&str; 3] = ["metal2vulkan", "cargo-metal2vulkan", "m2v-build"];
    for (key, value) in table {
        let Some(inner) = value.get_ref().as_table() else { continue };
        let name: &str = key.get_ref();
        path.push(name);
        let is_ours = matches!(path[..], ["package" | "workspace", "metadata", "metal2vulkan"]);
        let is_near = name == "m2v" || suggestion(name, &NAMES).is_some();
        let is_setting = |key: &str| top_level_keys().contains(&key);
        if !is_ours && is_near && inner.keys().any(|key| is_setting(key.get_ref())) {
            let error = Diagnostic::options(format!("the settings in [{}] would not be read", path.join(".")));
            return Err(error.at_line(line_of(text, key.span().start)).with_help(format!("did you mean {TABLE}?")));
        }
        if !is_ours && path.len() < 3 {
            check_table_names(text, inner, path)?;
        }
        path.pop();
    }
    Ok(())
}

fn line_of(text: &str, offset: usize) -> u32 {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32 + 1
}

/// A value, and the key under which it stands.
#[derive(Clone, Copy)]
struct Item<'a> {
    text: &'a str,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Item<'a> {
    fn settings(self) -> Result<Settings, Diagnostic> {
        let mut settings = Settings::default();
        let mut options = Override::new();
        for item in self.table()? {
            match item.key {
                "dirs" | "files" => settings.paths.extend(item.strings()?.into_iter().map(Into::into)),
                "include" => settings.include = item.strings()?,
                "exclude" => settings.exclude = item.strings()?,
                "entries" => settings.entries = item.strings()?,
                "exclude-entries" => settings.exclude_entries = item.strings()?,
                "cache-dir" => settings.cache_dir = Some(item.string()?.into()),
                "varyings" => {
                    for pin in item.table()? {
                        settings.varyings.push(pin.varying()?);
                    }
                }
                "pairs" => settings.pairs = item.each(Self::pair)?,
                "overrides" => settings.overrides = item.each(Self::rule)?,
                key => match SWITCHES.iter().find(|switch| switch.key == key) {
                    Some(switch) => *(switch.field)(&mut settings.switches) = Some(item.boolean()?),
                    None => item.option(&mut options, &top_level_keys())?,
                },
            }
        }
        settings.overrides.insert(0, options);
        Ok(settings)
    }

    fn varying(self) -> Result<(String, u32), Diagnostic> {
        Ok((self.key.to_owned(), self.number("a location, from 0,")?))
    }

    fn number(self, wanted: &str) -> Result<u32, Diagnostic> {
        let digits = self.value.get_ref().as_integer();
        let number = digits.and_then(|digits| u32::from_str_radix(digits.as_str(), digits.radix()).ok());
        number.ok_or_else(|| self.expected(wanted))
    }

    fn pair(self) -> Result<Pair, Diagnostic> {
        let wrong = || self.error("each of `pairs` is `[\"VERTEX\", \"FRAGMENT\"]`".to_owned());
        let [vertex, fragment] = self.strings().ok().and_then(|names| names.try_into().ok()).ok_or_else(wrong)?;
        Ok(Pair { vertex, fragment })
    }

    fn rule(self) -> Result<Override, Diagnostic> {
        let mut rule = Override::new();
        for item in self.table()? {
            match item.key {
                "file" => rule.file = Some(item.string()?.to_owned()),
                "entry" => rule.entry = Some(item.string()?.to_owned()),
                "variants" => {
                    for variant in item.table()? {
                        variant.variant(&mut rule)?;
                    }
                }
                _ => item.option(&mut rule, &with_option_keys(OVERRIDE_KEYS))?,
            }
        }
        Ok(rule)
    }

    /// A variant holds constants and [`Fixed`] options. Its `defines` is a constant too, unless it holds macros, and so
    /// is its `interpolation`, unless that is a table.
    fn variant(self, rule: &mut Override) -> Result<(), Diagnostic> {
        let mut constants = Vec::new();
        for item in self.table()? {
            if let Some(Syntax::Fixed(option)) =
                OPTIONS.iter().find(|option| option.key == item.key).map(|it| it.syntax)
                && (option != FixedOption::Interpolation || item.table().is_ok())
            {
                item.fixed(option, rule.fixed_of(self.key.to_owned()))?;
                continue;
            }
            match item.strings() {
                Ok(defines) if item.key == "defines" && (defines.is_empty() || item.constant().is_err()) => {
                    for define in defines {
                        rule.variant_define(self.key, define);
                    }
                }
                _ => constants.push((item.key, item.constant()?)),
            }
        }
        rule.variant(self.key, constants);
        Ok(())
    }

    /// Reads a translation option, in a table that takes the `known` keys.
    fn option(self, options: &mut Override, known: &[&str]) -> Result<(), Diagnostic> {
        let Some(option) = OPTIONS.iter().find(|option| option.key == self.key) else {
            return Err(self.unknown(format!("unknown key `{}` in {TABLE}", self.key), self.key, known));
        };
        match option.syntax {
            Syntax::OneOf(names, set) => set(options, self.one_of(&names())?),
            Syntax::SomeOf(names, add) => {
                for element in self.array()? {
                    add(options, element.one_of(&names())?);
                }
            }
            Syntax::Paths(add) => {
                for path in self.strings()? {
                    add(options, path.into());
                }
            }
            Syntax::Strings(add) => {
                for text in self.strings()? {
                    add(options, &text);
                }
            }
            Syntax::Constants => {
                for item in self.table()? {
                    options.constant(item.key, item.constant()?);
                }
            }
            Syntax::Fixed(option) => self.fixed(option, &mut options.fixed)?,
        }
        Ok(())
    }

    fn fixed(self, option: FixedOption, fixed: &mut Fixed) -> Result<(), Diagnostic> {
        let mut add = |item: Self, text: String| {
            fixed.add(option, &text).map_err(|error| error.at_line(line_of(self.text, item.value.span().start)))
        };
        if option == FixedOption::Threadgroup {
            return add(self, self.each(|item| Ok(item.number("numbers of threads")?.to_string()))?.join(","));
        }
        for item in self.table()? {
            let value = match option {
                FixedOption::ThreadgroupMemory => item.number("a number of bytes")?.to_string(),
                _ => item.string()?.to_owned(),
            };
            add(item, format!("{}={value}", item.key))?;
        }
        Ok(())
    }

    fn constant(self) -> Result<Value, Diagnostic> {
        match self.value.get_ref() {
            DeValue::String(text) if text == "unset" => Ok(Value::UNSET),
            DeValue::Array(_) => Ok(Value::vector(self.each(Self::scalar)?)),
            _ => self.scalar(),
        }
    }

    fn scalar(self) -> Result<Value, Diagnostic> {
        let value = match self.value.get_ref() {
            DeValue::Boolean(flag) => Some(ConstantValue::Bool(*flag)),
            DeValue::Integer(digits) => {
                i128::from_str_radix(digits.as_str(), digits.radix()).ok().map(ConstantValue::Integer)
            }
            DeValue::Float(digits) => digits.as_str().parse().ok().map(ConstantValue::Float),
            // TOML's integers end at 2^63, so larger ones are written as strings.
            DeValue::String(digits) => digits.parse::<u64>().ok().map(|number| ConstantValue::Integer(number.into())),
            _ => None,
        };
        value.map(Value).ok_or_else(|| self.expected("a boolean, a number, an array of those, or \"unset\""))
    }

    fn one_of(self, names: &[&str]) -> Result<&'a str, Diagnostic> {
        if names == ["true", "false"] {
            return Ok(if self.boolean()? { "true" } else { "false" });
        }
        match self.string()? {
            given if names.contains(&given) => Ok(given),
            given => Err(self.unknown(format!("`{given}` is not a value of `{}`", self.key), given, names)),
        }
    }

    fn table(self) -> Result<Vec<Self>, Diagnostic> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(table.iter().map(|(key, value)| Self { key: key.get_ref(), value, ..self }).collect())
    }

    fn array(self) -> Result<Vec<Self>, Diagnostic> {
        let array = self.value.get_ref().as_array().ok_or_else(|| self.expected("an array"))?;
        Ok(array.iter().map(|value| Self { value, ..self }).collect())
    }

    /// Reads each element of an array.
    fn each<T>(self, read: fn(Self) -> Result<T, Diagnostic>) -> Result<Vec<T>, Diagnostic> {
        let mut values = Vec::new();
        for element in self.array()? {
            values.push(read(element)?);
        }
        Ok(values)
    }

    fn strings(self) -> Result<Vec<String>, Diagnostic> {
        self.each(|item| item.string().map(str::to_owned))
    }

    fn string(self) -> Result<&'a str, Diagnostic> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("a string"))
    }

    fn boolean(self) -> Result<bool, Diagnostic> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("`true` or `false`"))
    }

    fn expected(self, wanted: &str) -> Diagnostic {
        self.error(format!("expected {wanted} for `{}`, found {}", self.key, self.value.get_ref().type_str()))
    }

    fn unknown(self, message: String, given: &str, known: &[&str]) -> Diagnostic {
        let all = || format!("expected one of `{}`", known.join("`, `"));
        self.error(message).with_help(suggestion(given, known).unwrap_or_else(all))
    }

    fn error(self, message: String) -> Diagnostic {
        Diagnostic::options(message).at_line(line_of(self.text, self.value.span().start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Api, Feature, Interpolation, TextureFormat, VulkanVersion};

    fn parse(table: &str) -> Result<Settings, Diagnostic> {
        let text = format!("\u{feff}[package]\r\n[package.metadata.metal2vulkan]\r\n{table}");
        let manifest = Manifest::parse(&text);
        manifest.map(|manifest| manifest.settings).map_err(|error| error.in_file("Cargo.toml"))
    }

    #[test]
    fn the_table_and_the_builder_agree() {
        let table = r#"
            vulkan = "1.1"
            without = ["shaderInt64"]
            constants = { 3 = -1_000, big = "18446744073709551615", off = "unset", size = [0x10, 2], x = 1.5e1 }
            [[package.metadata.metal2vulkan.overrides]]
            entry = "a*"
            flip-y = false
            std = "2.4"
            fast-math = false
            include-dirs = ["inc"]
            defines = ["A=1"]
            prefix-headers = ["first.h"]
            variants.fast = { rough = true, defines = ["FAST"] }
            variants.old = { defines = [1, 2], interpolation = 1 }
            target = "wgpu"
            threadgroup = [8, 4]
            threadgroup-memory = { 1 = 0x100 }
            texture-formats = { out = "rgba8unorm" }
            interpolation = { tint = "flat" }
            variants.wide = { threadgroup = [64, 1, 2], threadgroup-memory = { 0 = 16 }, texture-formats = { 2 = "r32uint" } }
        "#;
        let mut base = Override::new();
        base.vulkan(VulkanVersion::V1_1).without(Feature::ShaderInt64).constant(3, -1000).constant("big", u64::MAX);
        base.constant("off", Value::UNSET).constant("size", [16, 2]).constant("x", 15.0);
        let mut rule = Override::new();
        rule.entry("a*").flip_y(false).variant("fast", [("rough", true)]).variant_define("fast", "FAST");
        rule.std(crate::MetalVersion::V2_4).fast_math(false).include_dir("inc").define("A=1").prefix_header("first.h");
        rule.variant("old", [("defines", [1, 2])]).variant("old", [("interpolation", 1)]);
        rule.target(Api::Wgpu).threadgroup([8, 4, 1]).threadgroup_memory(1, 256);
        rule.texture_format("out", TextureFormat::Rgba8Unorm).interpolation("tint", Interpolation::Flat);
        rule.variant_threadgroup("wide", [64, 1, 2]).variant_threadgroup_memory("wide", 0, 16);
        rule.variant_texture_format("wide", 2, TextureFormat::R32Uint);
        assert_eq!(format!("{:?}", parse(table).unwrap().overrides), format!("{:?}", [base, rule]));
    }

    #[test]
    fn every_listed_key_is_read() {
        let tables = top_level_keys().into_iter().map(|key| format!("{key} = 1"));
        for table in tables.chain(OVERRIDE_KEYS.iter().map(|key| format!("overrides = [{{ {key} = 1 }}]"))) {
            assert!(parse(&table).unwrap_err().to_string().starts_with("expected "), "{table}");
        }
    }

    #[test]
    fn mistakes_name_the_line_and_the_fix() {
        let cases = [
            (
                "\nflip_y = true",
                "unknown key `flip_y` in [package.metadata.metal2vulkan]\n  --> Cargo.toml:4\n   = help: did you mean `flip-y`?",
            ),
            (
                "simd = 'wide'",
                "`wide` is not a value of `simd`\n  --> Cargo.toml:3\n   = help: expected one of `native`, `emulated`, `both`",
            ),
            ("threadgroup = [1, 2, 3, 4]", "expected X,Y,Z for `threadgroup`, found `1,2,3,4`\n  --> Cargo.toml:3"),
            (
                "texture-formats = { out = 'rgba8unrom' }",
                "`rgba8unrom` is not the format of a writable texture\n  --> Cargo.toml:3\n   = help: did you mean `rgba8unorm`?",
            ),
            ("vulkan = 1.2", "expected a string for `vulkan`, found float\n  --> Cargo.toml:3"),
        ];
        for (table, message) in cases {
            assert_eq!(parse(table).unwrap_err().to_string(), message);
        }
    }
}
