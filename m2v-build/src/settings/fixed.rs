//! The options that fix in a module what Metal lets a host choose later. A variant can have them too.

use m2v_core::Options;
use m2v_core::reflect::{Interpolation, TextureFormat};

use super::{Spelling, Syntax};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::output::Hasher;

/// One of these options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FixedOption {
    Threadgroup,
    ThreadgroupMemory,
    TextureFormat,
    Interpolation,
}

impl FixedOption {
    pub(super) const fn spelling(self) -> Spelling {
        let (key, flag, value_name, help) = match self {
            Self::Threadgroup => {
                ("threadgroup", "threadgroup", "X,Y,Z", "Fix the threads per threadgroup, as wgpu needs")
            }
            Self::ThreadgroupMemory => (
                "threadgroup-memory",
                "threadgroup-memory",
                "INDEX=BYTES",
                "Fix the length of a threadgroup argument, as wgpu needs (repeatable)",
            ),
            Self::TextureFormat => (
                "texture-formats",
                "texture-format",
                "NAME=FORMAT",
                "Fix the format of a writable texture, such as rgba8unorm, as wgpu needs (repeatable)",
            ),
            Self::Interpolation => (
                "interpolation",
                "interpolation",
                "VARYING=MODE",
                "For wgpu, how a vertex output is interpolated, such as flat [default: as the build's fragment \
                 functions read it] (repeatable)",
            ),
        };
        let syntax = Syntax::Fixed(self);
        Spelling { key, flag, letter: None, value_name: Some(value_name), help, heading: "Translation", syntax }
    }
}

/// The values that an override or a variant gives to these options.
#[derive(Clone, Debug, Default)]
pub struct Fixed {
    pub(crate) threadgroup: Option<[u32; 3]>,
    pub(crate) threadgroup_memory: Vec<(u32, u32)>,
    pub(crate) texture_formats: Vec<(String, TextureFormat)>,
    pub(crate) interpolation: Vec<(String, Interpolation)>,
}

impl Fixed {
    /// Adds a value as the option's flag spells it.
    pub fn add(&mut self, option: FixedOption, text: &str) -> Result<(), Diagnostic> {
        let wrong = || {
            let Spelling { key, value_name, .. } = option.spelling();
            Diagnostic::options(format!("expected {} for `{key}`, found `{text}`", value_name.unwrap_or_default()))
        };
        let number = |text: &str| text.trim().parse::<u32>().map_err(|_| wrong());
        let assignment = || text.rsplit_once('=').map(|(name, value)| (name.trim(), value.trim())).ok_or_else(wrong);
        match option {
            FixedOption::Threadgroup => {
                let mut size = [1; 3];
                for (axis, threads) in text.split(',').enumerate() {
                    *size.get_mut(axis).ok_or_else(wrong)? = number(threads)?;
                }
                self.threadgroup = Some(size);
            }
            FixedOption::ThreadgroupMemory => {
                let (index, bytes) = assignment()?;
                self.threadgroup_memory.push((number(index)?, number(bytes)?));
            }
            FixedOption::TextureFormat => {
                let (name, format) = assignment()?;
                let known: Vec<&str> = TextureFormat::ALL.iter().map(|format| format.name()).collect();
                let unknown = || unknown(format, "the format of a writable texture", &known);
                self.texture_formats.push((name.to_owned(), TextureFormat::from_name(format).ok_or_else(unknown)?));
            }
            FixedOption::Interpolation => {
                let (name, mode) = assignment()?;
                let known: Vec<&str> = Interpolation::ALL.iter().map(|mode| mode.name()).collect();
                let unknown = || unknown(mode, "a way to interpolate", &known);
                self.interpolation.push((name.to_owned(), Interpolation::from_name(mode).ok_or_else(unknown)?));
            }
        }
        Ok(())
    }

    pub(super) fn apply(&self, options: &mut Options) {
        options.threadgroup = self.threadgroup.or(options.threadgroup);
        options.threadgroup_memory.extend_from_slice(&self.threadgroup_memory);
        options.texture_formats.extend_from_slice(&self.texture_formats);
        options.interpolation.extend_from_slice(&self.interpolation);
    }

    /// Hashes each field of `options` that these set.
    pub(super) fn hash(options: &Options, hasher: &mut Hasher) {
        if let Some([x, y, z]) = options.threadgroup {
            hasher.text("threadgroup").number(x.into()).number(y.into()).number(z.into());
        }
        for &(index, bytes) in &options.threadgroup_memory {
            hasher.text("memory").number(index.into()).number(bytes.into());
        }
        for (name, format) in &options.texture_formats {
            hasher.text("format").text(name).text(format.name());
        }
        for (name, mode) in &options.interpolation {
            hasher.text("interpolation").text(name).text(mode.name());
        }
    }
}

fn unknown(given: &str, wanted: &str, known: &[&str]) -> Diagnostic {
    let all = || format!("expected one of `{}`", known.join("`, `"));
    Diagnostic::options(format!("`{given}` is not {wanted}")).with_help(suggestion(given, known).unwrap_or_else(all))
}
