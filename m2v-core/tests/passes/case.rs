//! One file of input and expected text.

use std::fmt;

use m2v_core::{
    Assumption, ConstantKey, ConstantValue, Error, Feature, Library, Observer, Options, Pass, Simd, TensorLayout, Tier,
    VulkanVersion,
};

/// Starts each heading of the expected text. That text is comments, so a case is still a `.ll` file.
const HEADING: &str = "; ---- ";

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Changed,
    Unchanged,
    Refused,
}

pub struct Case {
    pub source: String,
    pub expected: String,
    pub outcome: Outcome,
    options: Options,
}

/// What is wrong with a case, whatever its text says.
pub enum Fault {
    Failed(Error),
    Panicked,
    NotChanged,
    Changed,
    NotRefused,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Failed(error) => write!(out, "{error}"),
            Self::Panicked => out.write_str("the translator panicked"),
            Self::NotChanged => out.write_str("the pass changed nothing"),
            Self::Changed => out.write_str("the pass changed the function"),
            Self::NotRefused => out.write_str("the pass did not refuse the function"),
        }
    }
}

struct Verifying;

impl Observer for Verifying {
    fn verifies_passes(&self) -> bool {
        true
    }
}

impl Case {
    pub fn parse(file: &str) -> Self {
        let file = file.replace("\r\n", "\n");
        let (source, expected) = file.split_at(file.find(HEADING).unwrap_or(file.len()));
        let directive = |name| source.lines().find_map(|line| line.strip_prefix(name));
        let outcome = match directive("; expect: ") {
            None => Outcome::Changed,
            Some("unchanged") => Outcome::Unchanged,
            Some("refused") => Outcome::Refused,
            Some(other) => panic!("cannot expect `{other}`"),
        };
        let options = options(directive("; options: ").unwrap_or(""));
        Self { source: format!("{}\n\n", source.trim_end()), expected: expected.to_owned(), outcome, options }
    }

    /// The text that the case should end with. Unless it is refused, the function must also translate to the end.
    pub fn run(&self, pass: Pass) -> Result<String, Fault> {
        let library = Library::parse(self.source.as_bytes()).map_err(Fault::Failed)?;
        let text = match (library.print_pass(0, &self.options, pass), self.outcome) {
            (Err(error), Outcome::Refused) => return Ok(section("refused", &error.to_string())),
            (Ok(_), Outcome::Refused) => return Err(Fault::NotRefused),
            (text, _) => text.map_err(Fault::Failed)?,
        };
        let translation = library.translate_with(0, &self.options, &mut Verifying).map_err(Fault::Failed)?;
        if let Some(rejection) = translation.rejections.into_iter().next() {
            return Err(Fault::Failed(rejection));
        }
        match (text.before == text.after, self.outcome == Outcome::Unchanged) {
            (true, true) => Ok(section("before and after", &text.after)),
            (false, false) => Ok(section("before", &text.before) + &section("after", &text.after)),
            (true, false) => Err(Fault::NotChanged),
            (false, true) => Err(Fault::Changed),
        }
    }
}

fn section(heading: &str, text: &str) -> String {
    let comments: String = text.lines().flat_map(|line| ["; ", line, "\n"]).collect();
    format!("{HEADING}{heading}\n{comments}")
}

/// Reads words such as `simd=native`, `without=shaderFloat16`, `buffer-offsets` and `constant=NAME:3`.
pub fn options(words: &str) -> Options {
    let mut options = Options::default();
    for word in words.split_whitespace() {
        apply(&mut options, word).unwrap_or_else(|| panic!("there is no option `{word}`"));
    }
    options
}

fn apply(options: &mut Options, word: &str) -> Option<()> {
    match word.split_once('=').unwrap_or((word, "")) {
        ("simd", name) => options.simd = Simd::from_name(name)?,
        ("tier", name) => options.tier = Some(Tier::from_name(name)?),
        ("vulkan", name) => options.vulkan = VulkanVersion::from_name(name)?,
        ("without", name) => options.without.push(Feature::from_name(name)?),
        ("assume", name) => options.assume.push(Assumption::from_name(name)?),
        ("tensor-layout", name) => options.tensor_layout = Some(TensorLayout::from_name(name)?),
        ("target", name) => options.api = m2v_core::Api::from_name(name)?,
        ("threadgroup", threads) => options.threadgroup = Some([threads.parse().ok()?, 1, 1]),
        ("matrix-units", "") => options.matrix_units = true,
        ("buffer-offsets", "") => options.buffer_offsets = true,
        ("constant", setting) => {
            let (name, value) = setting.split_once(':')?;
            options.constants.push((ConstantKey::Name(name.to_owned()), ConstantValue::Integer(value.parse().ok()?)));
        }
        _ => return None,
    }
    Some(())
}
