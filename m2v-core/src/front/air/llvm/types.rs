//! LLVM's types, laid out by AIR's data layout.

use super::invalid;
use crate::error::{Error, Result};
use crate::front::air::limits::{self, Budget};
use crate::ir::{Map, Member, Scalar, Space, Table, Tuples, Type, id};

id!(TypeId);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeKind {
    Void,
    Int(u64),
    Half,
    BFloat,
    Float,
    Double,
    /// An opaque pointer has no pointee.
    Pointer {
        space: u64,
        pointee: Option<TypeId>,
    },
    Vector {
        lanes: u64,
        element: TypeId,
    },
    Array {
        length: u64,
        element: TypeId,
    },
    Struct {
        packed: bool,
        fields: Vec<TypeId>,
    },
    Function {
        result: TypeId,
        params: Vec<TypeId>,
        variadic: bool,
    },
    /// A struct without a body.
    Opaque,
    /// A type that no shader holds a value of, by its LLVM name.
    Other(&'static str),
}

#[derive(Clone, Copy)]
pub(crate) struct TypeLayout {
    /// The distance between array elements.
    pub size: u64,
    pub align: u32,
    /// The number of scalars and vectors inside.
    members: u64,
}

/// A field or element of a type.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub ty: TypeId,
    pub offset: u64,
    /// The number of scalars and vectors before it.
    position: u64,
}

/// Types may refer to later ones, so all but the kind is worked out on first use.
struct Entry {
    kind: TypeKind,
    layout: Progress,
    fields: Vec<Part>,
    value: Option<Result<Type>>,
}

/// How far the layout of a type has been worked out.
enum Progress {
    Waiting,
    Started,
    Done(Result<TypeLayout>),
}

#[derive(Default)]
pub(crate) struct Types {
    entries: Table<TypeId, Entry>,
    interned: Map<TypeKind, TypeId>,
}

impl Types {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Adds a type that is distinct from all others.
    pub fn push(&mut self, kind: TypeKind) -> TypeId {
        self.entries.push(Entry { kind, layout: Progress::Waiting, fields: Vec::new(), value: None })
    }

    pub fn intern(&mut self, kind: TypeKind) -> TypeId {
        if let Some(&id) = self.interned.get(&kind) {
            return id;
        }
        let id = self.push(kind.clone());
        self.interned.insert(kind, id);
        id
    }

    /// Gives a named type its body, before any layout is asked for.
    pub fn define(&mut self, id: TypeId, kind: TypeKind) {
        self.entries[id].kind = kind;
    }

    #[inline]
    pub fn kind(&self, id: TypeId) -> &TypeKind {
        &self.entries[id].kind
    }

    /// The parameters and result of a function type.
    pub fn signature(&self, id: TypeId) -> Result<(&[TypeId], TypeId)> {
        match self.kind(id) {
            TypeKind::Function { result, params, variadic: false } => Ok((params, *result)),
            TypeKind::Function { .. } => Err(Error::unsupported("a variadic function")),
            _ => Err(invalid("a function does not have a function type")),
        }
    }

    #[inline]
    pub fn layout(&mut self, id: TypeId) -> Result<TypeLayout> {
        self.nested_layout(id, 0)
    }

    fn nested_layout(&mut self, id: TypeId, depth: u64) -> Result<TypeLayout> {
        match &self.entries[id].layout {
            Progress::Done(layout) => layout.clone(),
            Progress::Started => Err(invalid("a type contains itself")),
            Progress::Waiting => {
                limits::NESTING.check(depth)?;
                self.entries[id].layout = Progress::Started;
                let layout = self.lay_out(id, depth + 1);
                self.entries[id].layout = Progress::Done(layout.clone());
                layout
            }
        }
    }

    fn lay_out(&mut self, id: TypeId, depth: u64) -> Result<TypeLayout> {
        let (bytes, align, members) = match *self.kind(id) {
            TypeKind::Array { length, element } => {
                let element = self.nested_layout(element, depth)?;
                (element.size.saturating_mul(length), element.align.into(), element.members.saturating_mul(length))
            }
            TypeKind::Struct { packed, ref fields } => {
                let mut end = 0_u64;
                let mut align = 1;
                let mut position = 0;
                for ty in fields.clone() {
                    let field = self.nested_layout(ty, depth)?;
                    let field_align = if packed { 1 } else { field.align.into() };
                    let offset = end.next_multiple_of(field_align);
                    self.entries[id].fields.push(Part { ty, offset, position });
                    (end, align, position) = (offset + field.size, field_align.max(align), position + field.members);
                    limits::TYPE_BYTES.check(end)?;
                }
                (end, align, position)
            }
            TypeKind::Vector { lanes, element } => {
                let bytes = self.scalar_bits(element)?.saturating_mul(lanes).div_ceil(8);
                limits::VARIABLE_BYTES.check(bytes)?;
                (bytes.max(1), bytes.next_power_of_two(), 1)
            }
            _ => {
                let bytes = self.scalar_bits(id)?.div_ceil(8);
                (bytes, bytes.min(8).next_power_of_two(), 1)
            }
        };
        limits::TYPE_BYTES.check(bytes)?;
        Ok(TypeLayout { size: bytes.next_multiple_of(align), align: align as u32, members })
    }

    pub fn scalar_bits(&self, id: TypeId) -> Result<u64> {
        match *self.kind(id) {
            TypeKind::Int(bits @ 1..) => Ok(bits),
            TypeKind::Half | TypeKind::BFloat => Ok(16),
            TypeKind::Float => Ok(32),
            TypeKind::Double | TypeKind::Pointer { .. } => Ok(64),
            TypeKind::Other(name) => Err(unsupported_type(name)),
            _ => Err(invalid("a type without a size is used as data")),
        }
    }

    /// Empty for all but structs and, for their parameters, functions.
    pub fn fields(&self, id: TypeId) -> &[TypeId] {
        match self.kind(id) {
            TypeKind::Struct { fields, .. } | TypeKind::Function { params: fields, .. } => fields,
            _ => &[],
        }
    }

    /// The number of direct fields, elements or lanes.
    pub fn part_count(&self, id: TypeId) -> Option<u64> {
        match *self.kind(id) {
            TypeKind::Struct { ref fields, .. } => Some(fields.len() as u64),
            TypeKind::Array { length, .. } | TypeKind::Vector { lanes: length, .. } => Some(length),
            _ => None,
        }
    }

    /// The element type of an array or vector.
    #[inline]
    pub fn element(&self, id: TypeId) -> Option<TypeId> {
        match *self.kind(id) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(element),
            _ => None,
        }
    }

    pub fn part(&mut self, id: TypeId, index: u64) -> Result<Part> {
        self.layout(id)?;
        if self.part_count(id).is_none_or(|count| index >= count) {
            return Err(invalid("an index lies outside its struct or array"));
        }
        match self.element(id) {
            Some(ty) => self.layout(ty).map(|element| Part {
                ty,
                offset: element.size * index,
                position: element.members * index,
            }),
            None => Ok(self.entries[id].fields[index as usize]),
        }
    }

    /// Where the indices of `extractvalue` lead: the position in the flattened tuple, and the type.
    pub fn member(&mut self, mut ty: TypeId, indices: &[u64]) -> Result<(u32, TypeId)> {
        limits::MEMBERS.check(self.layout(ty)?.members)?;
        let mut position = 0;
        for &index in indices {
            if matches!(self.kind(ty), TypeKind::Vector { .. }) {
                return Err(invalid("a lane of a vector is used as a member"));
            }
            let part = self.part(ty, index)?;
            (position, ty) = (position + part.position, part.ty);
        }
        Ok((position as u32, ty))
    }

    #[inline]
    pub(super) fn value_type(&mut self, id: TypeId, tuples: &mut Tuples, budget: &mut Budget) -> Result<Type> {
        match &self.entries[id].value {
            Some(Ok(ty)) => Ok(*ty),
            Some(Err(error)) => Err(error.clone()),
            None => {
                let ty = match self.kind(id) {
                    TypeKind::Void => Ok(Type::Void),
                    TypeKind::Array { .. } | TypeKind::Struct { .. } => self.tuple(id, tuples, budget),
                    _ => self.leaf(id),
                };
                self.entries[id].value.insert(ty).clone()
            }
        }
    }

    fn tuple(&mut self, id: TypeId, tuples: &mut Tuples, budget: &mut Budget) -> Result<Type> {
        let layout = self.layout(id)?;
        limits::MEMBERS.check(layout.members)?;
        limits::VARIABLE_BYTES.check(layout.size)?;
        let mut members = Vec::new();
        let mut pending = vec![(id, 0)];
        while let Some((id, offset)) = pending.pop() {
            if !matches!(self.kind(id), TypeKind::Array { .. } | TypeKind::Struct { .. }) {
                members.push(Member { offset: offset as u32, ty: self.leaf(id)? });
            } else if self.layout(id)?.members > 0 {
                let count = self.part_count(id).unwrap_or(0);
                budget.spend::<Part>(count as usize)?;
                for index in (0..count).rev() {
                    let part = self.part(id, index)?;
                    pending.push((part.ty, offset + part.offset));
                }
            }
        }
        tuples.intern(members).map(Type::Tuple)
    }

    fn leaf(&self, id: TypeId) -> Result<Type> {
        match *self.kind(id) {
            TypeKind::Vector { lanes: lanes @ 1..=64, element } => Ok(Type::Vector(self.scalar(element)?, lanes as u8)),
            TypeKind::Vector { lanes, .. } => Err(Error::unsupported(format!("a vector of {lanes} lanes"))),
            _ => self.scalar(id).map(Type::Scalar),
        }
    }

    fn scalar(&self, id: TypeId) -> Result<Scalar> {
        match *self.kind(id) {
            TypeKind::Int(bits @ 1..=64) => Ok(Scalar::Int(bits as u8)),
            TypeKind::Half => Ok(Scalar::Half),
            TypeKind::BFloat => Ok(Scalar::BFloat),
            TypeKind::Float => Ok(Scalar::Float),
            TypeKind::Pointer { space, .. } => address_space(space).map(Scalar::Pointer),
            TypeKind::Int(bits) => Err(unsupported_type(&format!("i{bits}"))),
            TypeKind::Double => Err(unsupported_type("double")),
            TypeKind::Other(name) => Err(unsupported_type(name)),
            _ => Err(invalid("a value has a type that no value can have")),
        }
    }
}

pub(super) fn address_space(number: u64) -> Result<Space> {
    u8::try_from(number).map(Space).map_err(|_| Error::unsupported(format!("address space {number}")))
}

fn unsupported_type(name: &str) -> Error {
    Error::unsupported(format!("the type `{name}`"))
}
