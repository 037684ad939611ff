//! `repr(C)` structs in the layout that Metal gives the contents of buffers.

use std::collections::BTreeMap;

use m2v_core::reflect::{DataType, Field, Indirect, Reflection};

use super::identifiers::{Code, identifiers_by, member_identifiers};
use super::writer::{Writer, put};

/// Metal's scalars, as Rust types with their sizes. Rust has no stable 16-bit float, and a `bool`
/// that the device wrote need not be 0 or 1, so those are their bits.
const SCALARS: [(&str, &str, u32); 12] = [
    ("bool", "u8", 1),
    ("char", "i8", 1),
    ("uchar", "u8", 1),
    ("short", "i16", 2),
    ("ushort", "u16", 2),
    ("half", "u16", 2),
    ("bfloat", "u16", 2),
    ("int", "i32", 4),
    ("uint", "u32", 4),
    ("float", "f32", 4),
    ("long", "i64", 8),
    ("ulong", "u64", 8),
];

/// The names that the module's own code relies on.
const RESERVED: [&str; 10] = ["u8", "i8", "u16", "i16", "u32", "i32", "f32", "u64", "i64", "Default"];

/// A Rust type. Its size may be less than Metal's: a `float3` is 12 bytes and some padding.
struct RustType {
    name: String,
    /// An expression for the value whose bytes are all zero.
    zero: String,
    size: u32,
    align: u32,
}

impl RustType {
    fn scalar(name: &str, size: u32) -> Self {
        Self { name: name.to_owned(), zero: if name == "f32" { "0.0" } else { "0" }.to_owned(), size, align: size }
    }

    fn bytes(count: u32) -> Self {
        Self::scalar("u8", 1).array(count)
    }

    fn array(self, count: u32) -> Self {
        let name = format!("[{}; {count}]", self.name);
        let zero = format!("[{}; {count}]", self.zero);
        Self { name, zero, size: self.size.saturating_mul(count), align: self.align }
    }

    /// A scalar, vector or matrix of Metal. `whole` keeps the fourth lane that pads a vector of three.
    fn built_in(name: &str, whole: bool) -> Option<Self> {
        let unpacked = name.strip_prefix("packed_");
        let name = unpacked.unwrap_or(name);
        let (scalar, shape) = name.split_at(name.find(|letter: char| letter.is_ascii_digit()).unwrap_or(name.len()));
        let scalar = SCALARS.iter().find(|known| known.0 == scalar).map(|&(_, name, size)| Self::scalar(name, size))?;
        let count = |digit: u8| u32::from(digit - b'0');
        match *shape.as_bytes() {
            [] => Some(scalar),
            [b'3'] if whole && unpacked.is_none() => Some(scalar.array(4)),
            [lanes @ b'2'..=b'4'] => Some(scalar.array(count(lanes))),
            [columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
                Some(scalar.array(count(rows).next_power_of_two()).array(count(columns)))
            }
            _ => None,
        }
    }
}

/// A field of a generated struct.
struct Member {
    /// `None` for padding.
    name: Option<String>,
    doc: String,
    offset: u32,
    rust: RustType,
}

/// The structs that a library's buffers hold.
#[derive(Default)]
pub(super) struct Structs<'a> {
    /// By Metal's name. Separately compiled functions may give one name several layouts.
    layouts: BTreeMap<&'a str, Vec<(&'a DataType, String)>>,
}

impl<'a> Structs<'a> {
    pub fn of_modules(reflections: &[&'a Reflection]) -> Self {
        let mut bound = Vec::new();
        let mut pixels = Vec::new();
        for reflection in reflections {
            for binding in &reflection.bindings {
                if let Some(buffer) = &binding.buffer {
                    bound.push(&buffer.element);
                }
            }
            if let Some(imageblock) = &reflection.imageblock {
                pixels.push(&imageblock.pixel);
            }
        }
        Self::new(&bound, &pixels)
    }

    /// `bound` are the elements of buffer arguments. They choose their names before the `others`, and before
    /// the structs that pointers lead to, so that those never rename them.
    fn new(bound: &[&'a DataType], others: &[&'a DataType]) -> Self {
        let mut structs = Self::default();
        for element in bound {
            structs.add(element);
        }
        structs.name_the_new();
        for element in others {
            structs.add(element);
        }
        for element in bound {
            structs.add_pointees(element);
        }
        structs.name_the_new();
        structs
    }

    fn add(&mut self, layout: &'a DataType) {
        if !layout.fields.is_empty() && layout.size > 0 && self.name_of(layout).is_none() {
            self.layouts.entry(&layout.name).or_default().push((layout, String::new()));
            for field in &layout.fields {
                self.add(&field.element);
            }
        }
    }

    fn add_pointees(&mut self, layout: &'a DataType) {
        for field in &layout.fields {
            self.add_pointees(&field.element);
            if let Some(Indirect::Buffer(pointee)) = &field.holds {
                self.add(pointee);
                self.add_pointees(pointee);
            }
        }
    }

    /// Names the structs that have no name yet. Each is named by its key: its short name, a zero byte, and its
    /// layout. Only the short name is spelled, so two layouts of one name get the hashes of their keys.
    fn name_the_new(&mut self) {
        let mut taken = RESERVED.to_vec();
        let mut keys = Vec::new();
        let mut unnamed = Vec::new();
        for (layout, name) in self.layouts.values_mut().flatten() {
            if name.is_empty() {
                keys.push(format!("{}\0{}", short_name(&layout.name), fingerprint(layout)));
                unnamed.push(name);
            } else {
                taken.push(name.trim_start_matches("r#"));
            }
        }
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        let names = identifiers_by(&keys, &taken, |key| key.split_once('\0').map_or(key, |(name, _)| name));
        for (slot, name) in unnamed.into_iter().zip(names) {
            *slot = name;
        }
    }

    /// The Rust name of a struct.
    pub fn name_of(&self, layout: &DataType) -> Option<&str> {
        let known = self.layouts.get(layout.name.as_str())?.iter().find(|(known, _)| is_same(known, layout));
        known.map(|(_, name)| name.as_str())
    }

    pub fn write(&self, out: &mut Writer, derives_pod: bool) {
        if !self.layouts.is_empty() {
            out.doc("The structs that this library's buffers and imageblocks hold, in Metal's layout.");
            out.open("pub mod types");
            for (layout, name) in self.layouts.values().flatten() {
                self.write_struct(out, layout, name, derives_pod);
            }
            out.close("");
        }
    }

    fn write_struct(&self, out: &mut Writer, layout: &DataType, name: &str, derives_pod: bool) {
        let members = self.members(layout);
        let fields = member_identifiers(&members, |member| member.name.as_deref().unwrap_or("_padding"));
        let members = || members.iter().zip(&fields);
        out.doc(format_args!("Metal's {}.", Code(&layout.name)));
        out.paste("#[repr(C)]\n#[derive(Clone, Copy, Debug, PartialEq)]");
        if derives_pod {
            out.line("#[derive(::bytemuck::Pod, ::bytemuck::Zeroable)]");
        }
        out.open(format_args!("pub struct {name}"));
        for (member, field) in members() {
            put!(out, "/// {}", member.doc);
            put!(out, "pub {field}: {},", member.rust.name);
        }
        out.close("");
        out.open(format_args!("impl {name}"));
        out.doc("Every byte zero.");
        out.open("pub const ZERO: Self = Self");
        for (member, field) in members() {
            put!(out, "{field}: {},", member.rust.zero);
        }
        out.close(";");
        out.doc("Its bytes, as a shader reads them.");
        out.line("#[inline]");
        out.open(format_args!("pub fn to_bytes(&self) -> [u8; {}]", layout.size));
        put!(out, "let mut bytes = [0; {}];", layout.size);
        out.line("super::super::metal2vulkan::Plain::put(self, &mut bytes);");
        out.line("bytes");
        out.close("");
        out.close("");
        out.open(format_args!("impl super::super::metal2vulkan::Plain for {name}"));
        out.line("#[inline]");
        out.open("fn put(&self, bytes: &mut [u8])");
        for (member, field) in members() {
            put!(out, "self.{field}.put(&mut bytes[{}..]);", member.offset);
        }
        out.close("");
        out.close("");
        put!(out, "impl Default for {name} {{ fn default() -> Self {{ Self::ZERO }} }}");
        out.open("const _: () =");
        put!(out, "assert!(::core::mem::size_of::<{name}>() == {});", layout.size);
        for (member, field) in members().filter(|(member, _)| member.name.is_some()) {
            put!(out, "assert!(::core::mem::offset_of!({name}, {field}) == {});", member.offset);
        }
        out.close(";");
    }

    /// Members that cover every byte of the struct, each aligned as Rust wants.
    fn members(&self, layout: &DataType) -> Vec<Member> {
        let mut fields: Vec<&Field> = layout.fields.iter().filter(|field| field.offset < layout.size).collect();
        fields.sort_by_key(|field| field.offset);
        let pad = |members: &mut Vec<Member>, from: u32, to: u32| {
            if from < to {
                let rust = RustType::bytes(to - from);
                members.push(Member { name: None, doc: "Padding.".to_owned(), offset: from, rust });
            }
        };
        // Fields that share an offset are a union or bit fields.
        let groups: Vec<&[&Field]> = fields.chunk_by(|first, second| first.offset == second.offset).collect();
        let mut members = Vec::new();
        let mut end = 0;
        for (position, &group) in groups.iter().enumerate() {
            let field = group[0];
            let offset = field.offset;
            let room = groups.get(position + 1).map_or(layout.size, |next| next[0].offset) - offset;
            let fits = |rust: &RustType| {
                rust.size <= room && offset.is_multiple_of(rust.align) && layout.size.is_multiple_of(rust.align)
            };
            // Unions, bit fields, misaligned fields and types without a layout are left to the user, as bytes.
            let rust = self
                .field_type(field)
                .filter(|rust| group.len() == 1 && fits(rust))
                .unwrap_or_else(|| RustType::bytes(room));
            let doc = group.iter().map(|field| Code(&declaration(field)).to_string()).collect::<Vec<_>>().join(" or ");
            let doc = doc + field.holds.as_ref().map_or("", contents);
            pad(&mut members, end, offset);
            end = offset + rust.size;
            members.push(Member { name: Some(field.name.clone()), doc, offset, rust });
        }
        pad(&mut members, end, layout.size);
        members
    }

    fn field_type(&self, field: &Field) -> Option<RustType> {
        let element = &field.element;
        let one = match self.name_of(element) {
            _ if field.indirect => RustType::scalar("u64", 8),
            Some(name) => {
                let align = self.members(element).iter().map(|member| member.rust.align).max()?;
                RustType { name: name.to_owned(), zero: format!("{name}::ZERO"), size: element.size, align }
            }
            None => {
                let whole =
                    RustType::built_in(&element.name, true).filter(|whole| [0, whole.size].contains(&element.size))?;
                if field.array_length.is_some() { whole } else { RustType::built_in(&element.name, false)? }
            }
        };
        Some(match field.array_length {
            Some(length) => one.array(length),
            None => one,
        })
    }
}

/// Whether two structs have the same bytes. What their pointers lead to may be described in one and not the other.
fn is_same(left: &DataType, right: &DataType) -> bool {
    left.name == right.name
        && left.size == right.size
        && left.fields.len() == right.fields.len()
        && left.fields.iter().zip(&right.fields).all(|(left, right)| is_same_field(left, right))
}

fn is_same_field(left: &Field, right: &Field) -> bool {
    left.name == right.name
        && left.offset == right.offset
        && left.array_length == right.array_length
        && left.indirect == right.indirect
        && is_same(&left.element, &right.element)
}

/// Its hash tells structs of one name apart. Users' code spells that hash, so this text must never change.
fn fingerprint(DataType { name, size, fields, .. }: &DataType) -> String {
    let field = |Field { name, offset, array_length, indirect, element, .. }: &Field| {
        format!(
            "Field {{ name: {name:?}, offset: {offset}, array_length: {array_length:?}, indirect: {indirect}, element: {} }}",
            fingerprint(element)
        )
    };
    let fields: Vec<String> = fields.iter().map(field).collect();
    format!("DataType {{ name: {name:?}, size: {size}, fields: [{}] }}", fields.join(", "))
}

/// The end of the comment on a field of an argument buffer.
fn contents(holds: &Indirect) -> &'static str {
    match holds {
        Indirect::Buffer(_) => ": a `VkDeviceAddress`, or 0 for nil.",
        Indirect::Texture(_) => {
            ": an index into the heap's sampled images or uniform texel buffers, or 0 for nil. Set bit 32 if the format has no alpha."
        }
        Indirect::WritableTexture(_) => {
            ": an index into the heap's storage images or storage texel buffers, or 0 for nil. Set bit 32 if the format has no alpha."
        }
        Indirect::Sampler => ": an index into the heap's samplers.",
        Indirect::AccelerationStructure(_) => ": the address of a top-level acceleration structure, or 0 for nil.",
        _ => "",
    }
}

/// `GEMMParams` for `mlx::steel::GEMMParams`, and `Pair_a_b` for `Pair<a::b>`.
fn short_name(name: &str) -> String {
    let (path, arguments) = name.split_at(name.find('<').unwrap_or(name.len()));
    let last = path.rsplit("::").next().into_iter();
    let arguments = arguments.split(['<', '>', ',', ' ', ':']).filter(|word| !word.is_empty());
    last.chain(arguments).collect::<Vec<_>>().join("_")
}

fn declaration(field: &Field) -> String {
    let length = field.array_length.map(|length| format!("[{length}]")).unwrap_or_default();
    let is_pointer = field.indirect && matches!(field.holds, None | Some(Indirect::Buffer(_)));
    format!("{}{} {}{length}", field.element.name, if is_pointer { "*" } else { "" }, field.name)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The Rust fields of a struct whose Metal fields have a type, size, offset and array length.
    fn rust_fields(size: u32, fields: &[(&str, u32, u32, Option<u32>)]) -> Vec<String> {
        let field = |&(name, size, offset, length): &(&str, u32, u32, Option<u32>)| {
            let element = json!({"name": name, "size": size});
            json!({"name": "f", "offset": offset, "array_length": length, "indirect": false, "element": element})
        };
        let layout = json!({"name": "S", "size": size, "fields": fields.iter().map(field).collect::<Vec<_>>()});
        let layout: DataType = serde_json::from_value(layout).unwrap();
        let members = Structs::new(&[&layout], &[]).members(&layout);
        assert_eq!(members.iter().map(|member| member.rust.size).sum::<u32>(), size);
        members.into_iter().map(|member| member.name.map_or("pad ", |_| "").to_owned() + &member.rust.name).collect()
    }

    #[test]
    fn vectors_of_three_keep_metals_stride() {
        let fields = [
            ("float3", 16, 0, None),
            ("float3", 16, 16, Some(2)),
            ("float2x3", 32, 48, None),
            ("packed_half3", 6, 80, None),
        ];
        let expected = ["[f32; 3]", "pad [u8; 4]", "[[f32; 4]; 2]", "[[f32; 4]; 2]", "[u16; 3]", "pad [u8; 10]"];
        assert_eq!(rust_fields(96, &fields), expected);
    }

    #[test]
    fn what_rust_cannot_lay_out_is_bytes() {
        let fields = [
            ("bool", 1, 0, None),
            ("int", 4, 1, None),
            ("Mode", 3, 5, None),
            ("int", 4, 8, None),
            ("float", 4, 8, None),
        ];
        assert_eq!(rust_fields(12, &fields), ["u8", "[u8; 4]", "[u8; 3]", "[u8; 4]"]);
    }

    /// A struct of one field, which points to `pointee` if that is given.
    fn holding(name: &str, field: &str, pointee: Option<Value>) -> Value {
        let holds = pointee.map(|mut pointee| {
            pointee["kind"] = "buffer".into();
            pointee
        });
        let element = json!({"name": "T", "size": 8});
        let field = json!({"name": field, "offset": 0, "array_length": null, "indirect": true, "holds": holds, "element": element});
        json!({"name": name, "size": 8, "fields": [field]})
    }

    fn names(bound: &[Value]) -> Vec<String> {
        let bound: Vec<DataType> = bound.iter().map(|layout| serde_json::from_value(layout.clone()).unwrap()).collect();
        let structs = Structs::new(&bound.iter().collect::<Vec<_>>(), &[]);
        structs.layouts.into_values().flatten().map(|(_, name)| name).collect()
    }

    #[test]
    fn structs_of_one_name_keep_their_hashes() {
        assert_eq!(names(&[holding("S", "a", None), holding("S", "b", None)]), ["S_36d8095eedc0", "S_546628d49445"]);
    }

    #[test]
    fn pointers_bring_their_structs_and_rename_nothing() {
        let leaf = holding("Leaf", "a", None);
        let namesake = holding("n::Root", "b", None);
        let bound = [holding("Root", "a", None), holding("Root", "a", Some(holding("Node", "a", Some(leaf))))];
        assert_eq!(names(&bound), ["Leaf", "Node", "Root"]);
        assert_eq!(names(&[holding("Root", "a", Some(namesake))]), ["Root", "Root_"]);
    }

    #[test]
    fn names_lose_their_namespaces() {
        assert_eq!(short_name("mlx::steel::GEMMParams"), "GEMMParams");
        assert_eq!(short_name("n::Pair<a::b, 3>"), "Pair_a_b_3");
    }
}
