//! Function constants and the pipeline's state, and their checks against a shader.

use crate::description::{Binding, Constant, Form, Scalar, Slot, State};
use crate::error::{Error, ErrorKind, Result};
use crate::numbers::*;
use crate::shader::{Shader, Takes};

/// Metal's `MTLFunctionConstantValues`, and what else a pipeline's stage may have to be told.
///
/// It suits any shader. Constants that a shader lacks, or that were folded into it, are ignored. A value that is set
/// again replaces the earlier one.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Specialization {
    constants: Vec<(ConstantName, ConstantValue)>,
    state: Values,
}

/// A function constant's index, or its name in Metal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ConstantName {
    Index(u32),
    Name(String),
}

impl From<u32> for ConstantName {
    fn from(index: u32) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for ConstantName {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

/// A `bool`, a number, an array of those for a vector, or an `Option` of either, where `None` leaves it undefined.
///
/// An integer suits any constant whose range holds it. A float suits a `float`, `half` or `bfloat`.
#[derive(Clone, Debug, PartialEq)]
pub struct ConstantValue(Option<Vec<Number>>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Number {
    Bool(bool),
    Integer(i128),
    Float(f64),
}

macro_rules! constant_values {
    ($($variant:ident: $($type:ty)*;)*) => {$($(
        impl From<$type> for ConstantValue {
            fn from(value: $type) -> Self {
                [value].into()
            }
        }

        impl<const N: usize> From<[$type; N]> for ConstantValue {
            fn from(values: [$type; N]) -> Self {
                Self(Some(values.map(|value| Number::$variant(value.into())).to_vec()))
            }
        }
    )*)*};
}
constant_values!(Bool: bool; Integer: i8 u8 i16 u16 i32 u32 i64 u64; Float: f32 f64;);

impl<T: Into<Self>> From<Option<T>> for ConstantValue {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(None), Into::into)
    }
}

impl Number {
    /// As the specialization constant of this type holds it, if it fits.
    fn bits(self, scalar: Scalar) -> Option<u64> {
        use Scalar::*;
        let range = match (self, scalar) {
            (Self::Bool(value), Bool) => return Some(value.into()),
            (Self::Float(value), F16 | BF16 | F32) => return Some((value as f32).to_bits().into()),
            (Self::Integer(value), F16 | BF16 | F32) => return Some((value as f32).to_bits().into()),
            (_, Bool) => 0..2,
            (_, I8) => -(1 << 7)..1 << 7,
            (_, U8) => 0..1 << 8,
            (_, I16) => -(1 << 15)..1 << 15,
            (_, U16) => 0..1 << 16,
            (_, I32) => -(1 << 31)..1 << 31,
            (_, U32) => 0..1 << 32,
            (_, I64) => -(1 << 63)..1 << 63,
            (_, U64) => 0..1 << 64,
            _ => return None,
        };
        match self {
            Self::Integer(value) if range.contains(&value) => Some(value as u64),
            _ => None,
        }
    }
}

/// An `MTLTessellationFactorStepFunction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FactorStep {
    Constant,
    PerPatch,
    PerInstance,
    PerPatchAndPerInstance,
}

/// An `MTLStepFunction`: which element of its buffer an attribute takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Step {
    Constant = 0,
    PerInstance = 2,
    PerPatch = 3,
    ThreadPositionInGridX = 5,
    ThreadPositionInGridY = 6,
    ThreadPositionInGridXIndexed = 7,
    ThreadPositionInGridYIndexed = 8,
}

impl Specialization {
    /// Sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a function constant, by index or by name. The value is checked against the constant's type.
    pub fn constant(mut self, name_or_index: impl Into<ConstantName>, value: impl Into<ConstantValue>) -> Self {
        self.constants.push((name_or_index.into(), value.into()));
        self
    }

    /// The threadgroup of a mesh or object function. A kernel takes its own with each dispatch.
    pub fn threads_per_threadgroup(self, size: [u32; 3]) -> Self {
        self.words(THREADGROUP_SIZE_ID, &size)
    }

    /// Metal's `setThreadgroupMemoryLength`. An index past Metal's table belongs to no argument, and is ignored.
    pub fn threadgroup_length(self, index: u32, bytes: u32) -> Self {
        if index < BUFFER_SLOTS { self.words(THREADGROUP_LENGTH_ID + index, &[bytes]) } else { self }
    }

    /// Metal's `payloadMemoryLength`. Give the object and the mesh function the same.
    pub fn payload_length(self, bytes: u32) -> Self {
        self.words(PAYLOAD_LENGTH_ID, &[bytes])
    }

    /// Metal's `setVertexAmplificationCount`: the number of views, or of draws that stand for them.
    pub fn amplification_count(self, count: u32) -> Self {
        self.words(AMPLIFICATION_COUNT_ID, &[count])
    }

    /// For amplifying without multiview: the one `amplification_id` that the pipeline draws. Give it to every stage.
    pub fn amplification_id(self, id: u32) -> Self {
        self.words(AMPLIFICATION_DRAW_ID, &[id.saturating_add(1)])
    }

    /// Metal's `maxTessellationFactor` and `tessellationFactorStepFunction`, for the control stage.
    pub fn tessellation_factors(self, max: u32, step: FactorStep) -> Self {
        self.words(MAX_FACTOR_ID, &[max]).words(FACTOR_STEP_ID, &[step as u32])
    }

    /// The size of an index of a kernel's `stage_in`: 2, which is the default, or 4.
    pub fn index_bytes(self, bytes: u32) -> Self {
        self.words(INDEX_BYTES_ID, &[bytes])
    }

    /// Metal's `setImageblockWidth`, or the size of a tile. The default is the threadgroup's.
    pub fn imageblock_size(self, size: [u32; 2]) -> Self {
        self.words(IMAGEBLOCK_SIZE_ID, &size)
    }

    /// The pixels in a row of the buffer that holds the imageblock, or 0 for a kernel that is no tile function.
    pub fn imageblock_row(self, pixels: u32) -> Self {
        self.words(IMAGEBLOCK_ROW_ID, &[pixels])
    }

    /// The layers of the framebuffer, for a function that chooses one.
    pub fn layer_count(self, count: u32) -> Self {
        self.words(LAYER_COUNT_ID, &[count])
    }

    /// The pipeline's `viewportCount`, for a function that chooses a viewport.
    pub fn viewport_count(self, count: u32) -> Self {
        self.words(VIEWPORT_COUNT_ID, &[count])
    }

    /// Whether the format of `texture(index)` has no alpha. The compute encoder sees that for itself.
    pub fn texture_lacks_alpha(self, index: u32, lacks_alpha: bool) -> Self {
        if Slot::Texture(index).exists() { self.words(LACKS_ALPHA_ID + index, &[lacks_alpha.into()]) } else { self }
    }

    /// For wgpu, the layers of the view at `texture(index)`. A dispatch takes those of the whole texture by default.
    pub fn texture_layers(self, index: u32, layers: u32) -> Self {
        if Slot::Texture(index).exists() { self.words(TEXTURE_LAYERS_ID + index, &[layers]) } else { self }
    }

    /// Where `attribute(index)` of a kernel or a patch lies in its buffer. `format` is a `VkFormat`.
    pub fn attribute(self, index: u32, format: i32, offset: u32, stride: u32, step: Step) -> Self {
        let words = [format as u32, offset, stride, step as u32];
        if index < BUFFER_SLOTS { self.words(ATTRIBUTE_LAYOUT_ID + 4 * index, &words) } else { self }
    }

    fn words(mut self, first_id: u32, words: &[u32]) -> Self {
        self.state.set_words(first_id, words);
        self
    }

    pub(crate) fn put(&self, shader: &Shader, values: &mut Values) -> Result<()> {
        values.0.clone_from(&self.state.0);
        for constant in shader.constants() {
            let given = self.constants.iter().rev().find(|(name, _)| match name {
                ConstantName::Index(index) => *index == constant.index,
                ConstantName::Name(name) => *name == constant.name,
            });
            let Some((_, ConstantValue(Some(numbers)))) = given else { continue };
            if numbers.len() != constant.components as usize {
                return Err(wrong(constant));
            }
            for (number, id) in numbers.iter().zip(first_id(constant)..) {
                let bits = number.bits(constant.scalar).ok_or_else(|| wrong(constant))?;
                match width(constant) {
                    8 => values.set_bytes(id, &bits.to_ne_bytes()),
                    _ => values.set_words(id, &[bits as u32]),
                }
            }
            values.set_words(first_id(constant) + DEFINED_COMPONENT, &[1]);
        }
        Ok(())
    }
}

pub(crate) fn first_id(constant: &Constant) -> u32 {
    FIRST_CONSTANT_ID + (DEFINED_COMPONENT + 1) * constant.index
}

fn width(constant: &Constant) -> u32 {
    if matches!(constant.scalar, Scalar::I64 | Scalar::U64) { 8 } else { 4 }
}

fn wrong(&Constant { ref name, scalar, components, .. }: &Constant) -> Error {
    ErrorKind::WrongConstant { name: name.clone(), scalar, components }.into()
}

/// One specialization constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub id: u32,
    pub size: u32,
    pub bytes: [u8; 8],
}

/// Specialization constants, by rising id. Equal ones mean the same pipeline.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Values(pub(crate) Vec<Entry>);

impl Values {
    /// `value` has 4 or 8 bytes.
    pub fn set_bytes(&mut self, id: u32, value: &[u8]) {
        let mut entry = Entry { id, size: value.len() as u32, bytes: [0; 8] };
        entry.bytes[..value.len()].copy_from_slice(value);
        match self.0.binary_search_by_key(&id, |entry| entry.id) {
            Ok(position) => self.0[position] = entry,
            Err(position) => self.0.insert(position, entry),
        }
    }

    /// A shader's constants, checked.
    pub(crate) fn of<S: Takes<C>, C>(shader: &Shader, constants: C) -> Result<Self> {
        let mut values = Self::default();
        values.reset::<S, C>(shader, constants).map(|()| values)
    }

    /// The same, in the memory that this has.
    pub(crate) fn reset<S: Takes<C>, C>(&mut self, shader: &Shader, constants: C) -> Result<()> {
        self.0.clear();
        S::put(constants, shader, self)
            .and_then(|()| self.settle_constants(shader))
            .map_err(|error| error.of(shader.name()))
    }

    pub(crate) fn set_words(&mut self, first_id: u32, words: &[u32]) {
        for (position, word) in (0..).zip(words) {
            self.set_bytes(first_id + position, &word.to_ne_bytes());
        }
    }

    pub(crate) fn get(&self, id: u32) -> Option<&Entry> {
        self.0.binary_search_by_key(&id, |entry| entry.id).ok().map(|position| &self.0[position])
    }

    /// Zero if it is not set.
    pub(crate) fn word(&self, id: u32) -> u32 {
        self.get(id).map_or(0, |&Entry { bytes: [a, b, c, d, ..], .. }| u32::from_ne_bytes([a, b, c, d]))
    }

    pub(crate) fn threadgroup(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.word(THREADGROUP_SIZE_ID + axis))
    }

    /// Checks the function constants, and drops those that the shader lacks, which would make needless pipelines.
    fn settle_constants(&mut self, shader: &Shader) -> Result<()> {
        let constants = shader.constants();
        self.0.retain(|entry| {
            let index = || (entry.id - FIRST_CONSTANT_ID) / (DEFINED_COMPONENT + 1);
            !(FIRST_CONSTANT_ID..ATTRIBUTE_LAYOUT_ID).contains(&entry.id)
                || constants.binary_search_by_key(&index(), |constant| constant.index).is_ok()
        });
        for constant in constants {
            let first = first_id(constant);
            let fits = |component: u32| {
                let size = self.get(first + component).map(|entry| entry.size);
                size == (component < constant.components).then_some(width(constant))
            };
            match self.word(first + DEFINED_COMPONENT) {
                0 if constant.required => return Err(ErrorKind::MissingConstant(constant.name.clone()).into()),
                1.. if !(0..4).all(fits) => return Err(wrong(constant)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether a binding's argument is certain to exist. Constants that the form does not list are not known here.
    pub(crate) fn need(&self, binding: &Binding, form: &Form) -> bool {
        let holds = |literal: &i64| {
            let id = literal.unsigned_abs() as u32;
            let owns =
                |constant: &Constant| (first_id(constant)..=first_id(constant) + DEFINED_COMPONENT).contains(&id);
            form.constants.iter().any(owns) && (self.word(id) != 0) == (*literal > 0)
        };
        !binding.optional || binding.needed_if.iter().any(|case| case.iter().all(holds))
    }

    /// Checks that a form has been told all else that it needs.
    pub(crate) fn check_state(&self, form: &Form) -> Result<()> {
        let groups = form.threadgroups.iter();
        let lengths =
            groups.clone().flat_map(|it| it.arguments.iter().filter(|&&index| it.fixed_length(index).is_none()));
        let of_groups = groups.filter(|groups| groups.fixed_size.is_none()).map(|_| State::ThreadsPerThreadgroup);
        let of_groups = of_groups.chain(lengths.map(|&index| State::ThreadgroupLength(index)));
        let is_set = |state: &State| match *state {
            State::ThreadsPerThreadgroup => self.get(THREADGROUP_SIZE_ID).is_some(),
            State::ThreadgroupLength(index) => self.get(THREADGROUP_LENGTH_ID + index).is_some(),
            State::Attribute(index) => self.get(ATTRIBUTE_LAYOUT_ID + 4 * index).is_some(),
            State::TextureLacksAlpha(index) => self.get(LACKS_ALPHA_ID + index).is_some(),
            State::ImageblockRow if form.threadgroups.is_some() => self.get(IMAGEBLOCK_ROW_ID).is_some(),
            // A module takes a count of zero for one that was not given.
            State::ImageblockRow => self.word(IMAGEBLOCK_ROW_ID) != 0,
            State::AmplificationCount => self.word(AMPLIFICATION_COUNT_ID) != 0,
            State::LayerCount => self.word(LAYER_COUNT_ID) != 0,
            State::ViewportCount => self.word(VIEWPORT_COUNT_ID) != 0,
            State::TextureLayers(index) => self.get(TEXTURE_LAYERS_ID + index).is_some(),
            State::StageInRegion => true,
        };
        let unset = of_groups.chain(form.state.iter().copied()).find(|state| !is_set(state));
        unset.map_or(Ok(()), |state| Err(ErrorKind::MissingState(state).into()))
    }
}
