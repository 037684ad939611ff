//! Metal's argument table, and the checks of what it holds that are the same for every API.

use std::mem::discriminant;

use crate::bytes::Bytes;
use crate::description::{Binding, BufferType, Slot};
use crate::error::{Error, ErrorKind, Fault, Result, Suits};
use crate::numbers::BUFFER_SLOTS;
use crate::shader::Shader;

/// Says which argument is meant: Metal's index as a `u32`, the argument's name, or its generated `Binding`.
///
/// An index that the function does not use is ignored, as in Metal. A name must be one that it uses.
pub trait Index {
    #[doc(hidden)]
    fn key(&self) -> Key<'_>;
}

#[doc(hidden)]
pub enum Key<'a> {
    Index(u32),
    Name(&'a str),
    Slot(Slot),
}

impl Index for u32 {
    fn key(&self) -> Key<'_> {
        Key::Index(*self)
    }
}

impl Index for &str {
    fn key(&self) -> Key<'_> {
        Key::Name(self)
    }
}

/// What a slot holds. `R` is a resource of the API.
pub(crate) enum Value<'a, R> {
    Nil,
    Bytes(&'a [u8], Length),
    Resource(&'a R),
}

/// How the length of bytes must compare with the argument's type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Length {
    Exact,
    AtLeast,
}

#[derive(Clone)]
enum Stored<R> {
    Nil,
    Bytes(Length),
    Resource(R),
}

/// One stage's arguments. It keeps its memory when it is reset, so a dispatch allocates nothing.
#[derive(Clone)]
pub(crate) struct Table<R> {
    /// The stages that share it.
    shaders: Vec<Shader>,
    entries: Vec<(Slot, Stored<R>)>,
    /// For each `buffer(n)`.
    bytes: [Vec<u8>; BUFFER_SLOTS as usize],
    /// The first mistake of a setter, which is reported when the table is used.
    mistake: Option<ErrorKind>,
}

impl<R> Default for Table<R> {
    fn default() -> Self {
        Self { shaders: Vec::new(), entries: Vec::new(), bytes: Default::default(), mistake: None }
    }
}

impl<R> Table<R> {
    pub fn reset<'a>(&mut self, shaders: impl IntoIterator<Item = &'a Shader>) {
        self.shaders.clear();
        self.shaders.extend(shaders.into_iter().cloned());
        self.entries.clear();
        self.mistake = None;
    }

    /// The slot that a key means in one of the tables, such as `Slot::Buffer`.
    fn slot(&mut self, key: Key, table: fn(u32) -> Slot) -> Option<Slot> {
        let is_in_table = |slot: &Slot| discriminant(slot) == discriminant(&table(0));
        let found = match key {
            Key::Index(index) => {
                Some(table(index)).filter(|slot| slot.exists()).ok_or(ErrorKind::NoSuchSlot(table(index)))
            }
            Key::Slot(slot) => {
                Some(slot).filter(is_in_table).ok_or_else(|| ErrorKind::UnknownArgument(slot.to_string()))
            }
            Key::Name(name) => {
                let bindings = self.shaders.iter().flat_map(Shader::forms).flat_map(|form| &form.bindings);
                let mut slots = bindings.filter_map(|binding| slot_by_name(binding, name));
                slots.find(is_in_table).ok_or_else(|| ErrorKind::UnknownArgument(name.to_owned()))
            }
        };
        found.map_err(|mistake| self.fail(mistake)).ok()
    }

    fn fail(&mut self, mistake: ErrorKind) {
        self.mistake.get_or_insert(mistake);
    }

    /// `None` is nil.
    pub fn store(&mut self, slot: Slot, resource: Option<R>) {
        self.put(slot, resource.map_or(Stored::Nil, Stored::Resource));
    }

    fn put(&mut self, slot: Slot, stored: Stored<R>) {
        match self.entries.iter_mut().find(|entry| entry.0 == slot) {
            Some(entry) => entry.1 = stored,
            None if slot.exists() => self.entries.push((slot, stored)),
            None => self.fail(ErrorKind::NoSuchSlot(slot)),
        }
    }

    /// Sets neighbouring slots, from the key's on. `None` is nil.
    pub fn set(&mut self, key: Key, table: fn(u32) -> Slot, resources: impl IntoIterator<Item = Option<R>>) {
        let Some(first) = self.slot(key, table) else { return };
        for (element, resource) in (0..).zip(resources) {
            self.store(first.element(element), resource);
        }
    }

    pub fn set_bytes(&mut self, key: Key, value: &(impl Bytes + ?Sized), length: Length) {
        let Some(slot @ Slot::Buffer(index)) = self.slot(key, Slot::Buffer) else { return };
        let bytes = &mut self.bytes[index as usize];
        bytes.clear();
        value.append_to(bytes);
        self.put(slot, Stored::Bytes(length));
    }

    pub fn check_setters(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), |mistake| Err(mistake.into()))
    }

    pub fn get(&self, slot: Slot) -> Option<Value<'_, R>> {
        Some(match (&self.entries.iter().find(|entry| entry.0 == slot)?.1, slot) {
            (Stored::Resource(resource), _) => Value::Resource(resource),
            (Stored::Bytes(length), Slot::Buffer(index)) => Value::Bytes(&self.bytes[index as usize], *length),
            _ => Value::Nil,
        })
    }

    /// What an element of a binding gets. An argument that is not needed is nil unless it is set, and so are the unset
    /// elements of an array of which some are set.
    pub fn argument(&self, binding: &Binding, first: Slot, element: u32, is_needed: bool) -> Result<Value<'_, R>> {
        let is_partly_set = || (0..binding.count).any(|other| self.get(first.element(other)).is_some());
        match self.get(first.element(element)) {
            Some(value) => Ok(value),
            None if !is_needed || is_partly_set() => Ok(Value::Nil),
            None => Err(ErrorKind::MissingArgument { name: binding.name.clone(), slot: first }.into()),
        }
    }
}

/// The slot of the argument with this name, if the binding is that argument's.
fn slot_by_name(binding: &Binding, name: &str) -> Option<Slot> {
    let rest = binding.name.strip_prefix(name)?;
    // For wgpu, an array is a binding for each element that is used, such as `layers[2]`.
    let element = || rest.strip_prefix('[')?.strip_suffix(']')?.parse().ok();
    match binding.slot? {
        slot if rest.is_empty() => Some(slot),
        Slot::Texture(index) => index.checked_sub(element()?).map(Slot::Texture),
        Slot::Sampler(index) => index.checked_sub(element()?).map(Slot::Sampler),
        _ => None,
    }
}

/// Defines the setters that take no resource, for a type whose `table()` gives its [`Table`].
macro_rules! byte_setters {
    () => {
        /// Metal's `setBytes`. A single value must have exactly its size, and an array a whole number of elements.
        pub fn bytes(&mut self, index: impl $crate::Index, value: &(impl $crate::Bytes + ?Sized)) -> &mut Self {
            self.table().set_bytes(index.key(), value, $crate::table::Length::Exact);
            self
        }

        /// The same for more bytes than the argument's type has, as for a struct that ends in an open array.
        pub fn oversized_bytes(
            &mut self,
            index: impl $crate::Index,
            value: &(impl $crate::Bytes + ?Sized),
        ) -> &mut Self {
            self.table().set_bytes(index.key(), value, $crate::table::Length::AtLeast);
            self
        }

        /// Binds nil to `buffer(index)`. The function may compare it with null, but must not access it.
        pub fn nil_buffer(&mut self, index: impl $crate::Index) -> &mut Self {
            self.table().set(index.key(), $crate::Slot::Buffer, [None]);
            self
        }
    };
}
pub(crate) use byte_setters;

pub(crate) fn unsuitable(name: &str, slot: Slot, fault: Fault) -> Error {
    ErrorKind::WrongArgument { name: name.to_owned(), slot, fault }.into()
}

impl BufferType {
    pub(crate) fn check_bytes(&self, bytes: &[u8], length: Length, is_written: bool) -> Suits<()> {
        let given = bytes.len() as u64;
        let element = u64::from(self.element_size.max(1));
        match self.size.map(u64::from) {
            _ if is_written => Err(Fault::Written),
            Some(expected) if given < expected || given > expected && length == Length::Exact => {
                Err(Fault::Size { expected, given })
            }
            None if length == Length::Exact && !given.is_multiple_of(element) => {
                Err(Fault::PartialElement { element, given })
            }
            _ => Ok(()),
        }
    }

    /// Checks the bytes of a buffer that an argument gets: `length` of them, from `offset` on.
    pub(crate) fn check_range(&self, offset: u64, length: u64) -> Suits<()> {
        let alignment = u64::from(self.alignment.max(1));
        match self.size.map(u64::from) {
            _ if !offset.is_multiple_of(alignment) => Err(Fault::Misaligned { offset, alignment }),
            Some(expected) if length < expected => Err(Fault::Size { expected, given: length }),
            _ => Ok(()),
        }
    }
}
